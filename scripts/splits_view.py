from collections.abc import Callable

import pandas as pd

from serflow.counts import count_training, count_windows
from serflow.files import write_table, writing_table
from serflow.jobs.arguments import read_fold, windows_of
from serflow.jobs.job import Job
from serflow.jobs.views import run_view
from serflow.splits.folds import TEST, TRAIN, VALIDATION, Divider
from serflow.splits.listing import check_training_side, list_sides
from serflow.spreadsheets import write_csv
from serflow.store.view_files import TRAINING_COUNTS, WINDOW_COUNTS


def main(job: Job) -> None:
    with writing_table(job.target) as append:
        list_folds(job, append)


def list_folds(job: Job, append: Callable[[pd.DataFrame], None]) -> None:
    args, windows, utterances = job.args, windows_of(job), job.table(job.args["utterances"])
    clips = {level: job.table(path) for level, path in args["clips"].items()}
    window_counts = []
    first_sides: dict[str, pd.DataFrame] = {}
    for fold in map(read_fold, args["folds"]):
        divider = Divider(utterances, clips, fold)
        for condition, levels in args["conditions"].items():
            identity = {"condition": condition, **fold.columns}
            if levels["trained"]:
                fitted = divider.select(levels["trained"], *args["fitted_on"])
                check_training_side(fitted, args["emotions"], fold)
                first_sides.setdefault(condition, fitted)
                if windows and windows.balance:
                    sides = {role: divider.select(levels["trained"], role) for role in (TRAIN, VALIDATION, TEST)}
                    window_counts.append(count_windows(sides, windows).assign(**identity))
            for rows in list_sides(divider, **levels):
                append(pd.DataFrame(identity, rows.index).join(rows))
    if window_counts:
        write_csv(job.target.with_name(WINDOW_COUNTS), pd.concat(window_counts))
    write_table(job.target.with_name(TRAINING_COUNTS), count_training(first_sides, windows))


if __name__ == "__main__":
    run_view(main)
