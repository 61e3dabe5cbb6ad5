import pandas as pd

from serflow.counts import count_training, count_windows
from serflow.files import write_table
from serflow.settings.data import WindowSettings
from serflow.splits.checks import check_test_side, check_training_side
from serflow.splits.folds import TEST, TRAIN, VALIDATION, Divider
from serflow.spreadsheets import write_csv
from serflow.workflow.folds import fold_columns, read_fold
from serflow.workflow.job import Job, run_job


def main(job: Job) -> None:
    windows = job.args["windows"] and WindowSettings(**job.args["windows"])
    splits, counts, trained = [], [], pd.DataFrame(index=pd.Index([], name="label", dtype="str"))
    utterances = job.table(job.args["utterances"])
    clips = {level: job.table(path) for level, path in job.args["clips"].items()}
    for described in job.args["folds"]:
        fold = read_fold(described)
        divider = Divider(utterances, clips, fold)
        for condition, levels in job.args["conditions"].items():
            identity = {"condition": condition, **fold_columns(fold)}
            parts = {None: divider.select(levels["trained"], TRAIN, VALIDATION)} if levels["trained"] else {}
            for side in parts.values():
                check_training_side(side[side["role"].isin(job.args["fitted_on"])], job.args["emotions"], fold)
                if described is job.args["folds"][0]:
                    own = count_training(side[side["role"].isin(job.args["fitted_on"])], condition, windows)
                    trained = trained.join(own.drop(columns=trained.columns, errors="ignore"), how="outer")
            parts |= {tested: divider.select(pooled, TEST) for tested, pooled in levels["tested"].items()}
            for tested, rows in parts.items():
                check_test_side(rows, str(tested), fold)
                front = pd.DataFrame({**identity, "test_condition": tested}, rows.index).astype(
                    {"test_condition": "str"}
                )
                splits.append(front.join(rows[["role", "clip", "utterance", "speaker"]]))
            if windows and windows.balance:
                sides = {role: divider.select(levels["trained"], role) for role in (TRAIN, VALIDATION, TEST)}
                counts.append(count_windows(sides, windows).assign(**identity))
    if counts:
        write_csv(job.target.with_name("windows.csv"), pd.concat(counts))
    write_table(job.target.with_name("training_counts.parquet"), trained.reset_index())
    write_table(job.target, pd.concat(splits))


if __name__ == "__main__":
    run_job(main)
