from collections.abc import Iterator

import pandas as pd

from serflow.files import write_table
from serflow.splits.folds import TEST, TRAIN, VALIDATION, Divider
from serflow.workflow.folds import fold_columns, read_fold
from serflow.workflow.job import Job, run_job


def main(job: Job) -> None:
    write_table(job.target, pd.concat(sides(job)))


def sides(job: Job) -> Iterator[pd.DataFrame]:
    utterances = job.table(job.args["utterances"])
    clips = {level: job.table(path) for level, path in job.args["clips"].items()}
    for described in job.args["folds"]:
        fold = read_fold(described)
        divider = Divider(utterances, clips, fold)
        for condition, levels in job.args["conditions"].items():
            parts = [(None, divider.select(levels["trained"], TRAIN, VALIDATION))]
            parts += [(tested, divider.select(pooled, TEST)) for tested, pooled in levels["tested"].items()]
            for tested, rows in parts:
                identity = {"condition": condition, "test_condition": tested, **fold_columns(fold)}
                front = pd.DataFrame(identity, index=rows.index).astype({"test_condition": "str"})
                yield front.join(rows[["role", "clip", "utterance", "speaker"]])


if __name__ == "__main__":
    run_job(main)
