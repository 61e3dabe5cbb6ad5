from typing import Any

import numpy as np
import torch

from serflow.devices import prepare_device
from serflow.explanations import attribute, branch_values, measure_values, scores_of
from serflow.features.tables import read_columns
from serflow.files import write_json
from serflow.labels import combinations
from serflow.models.fusion import Fusion
from serflow.run_files import WEIGHTS
from serflow.settings.data import WindowSettings
from serflow.splits.folds import TEST, Divider
from serflow.training.examples import Examples
from serflow.training.saving import load_model
from serflow.windows import regular_windows
from serflow.workflow.folds import read_fold, shards_of
from serflow.workflow.job import Job, run_job


def main(job: Job) -> None:
    args, fold, device = job.args, read_fold(job.args["fold"]), prepare_device("cpu", job.threads)
    model = load_model((job.results / args["training"]).with_name(WEIGHTS), device).eval().requires_grad_(False)
    tables = {level: job.table(path) for level, path in args["side"]["clips"].items()}
    clips = (
        Divider(job.table(args["utterances"]), tables, fold).select(list(tables), TEST).sample(frac=1, random_state=0)
    )
    # Each label in turn.
    turns = clips.groupby(combinations(clips["labels"])).cumcount()
    clips = clips.loc[turns.sort_values(kind="stable").index[: args["clips"]]].reset_index(drop=True)
    shards, network = shards_of(job, args["side"]), model.network
    examples = Examples.read(clips, shards, model.spec.emotions, device)
    if args["windows"]:
        windows = regular_windows(clips, WindowSettings(**args["windows"]))
        examples = examples.windows(windows.groupby("row", as_index=False).quantile(interpolation="lower"), model.spec)
    each = [
        {name: steps.values[None] for name, steps in model.scaled(examples.inputs(np.array([row]))).items()}
        for row in range(len(clips))
    ]
    sureness, answers = torch.cat([scores_of(network, inputs) for inputs in each]).max(dim=1)

    found: dict[str, Any] = {"attributions": {}, "measures": {}, "branches": {}}
    for feature, layout in args["layouts"].items():
        if layout in ("sequence", "frames"):
            maps = [attribute(network, inputs, feature, answers[[row]])[0] for row, inputs in enumerate(each)]
            row = int(sureness.argmax())
            example = {"clip": clips["clip"][row], "emotion": model.spec.emotions[answers[row]]}
            example |= {"input": each[row][feature][0].tolist(), "evidence": maps[row].tolist()}
            by_row = shares(torch.stack([evidence.abs().sum(dim=0) for evidence in maps]))
            found["attributions"][feature] = {"by_row": by_row, "example": example}
    if isinstance(network, Fusion):
        together = {name: torch.cat([inputs[name] for inputs in each]) for name in each[0]}
        for feature in (feature for feature, layout in args["layouts"].items() if layout == "windows"):
            values = shares(measure_values(network, together, feature, answers))
            found["measures"] |= dict(zip(read_columns(shards[feature][0]), values, strict=True))
        if len(network.branches) > 1:
            found["branches"] = dict(
                zip(network.branches, shares(branch_values(network, together, answers)), strict=True)
            )
    evaluation = {**args["identity"], "division": fold.division.name, "unit": fold.unit}
    write_json(job.target, {"model": args["identity"]["model"], "evaluation": evaluation, "clips": len(clips), **found})


def shares(values: torch.Tensor) -> list[float]:
    """Each column's part of the absolute values."""
    return (values.abs().sum(dim=0) / values.abs().sum().clamp_min(1e-12)).tolist()


if __name__ == "__main__":
    run_job(main)
