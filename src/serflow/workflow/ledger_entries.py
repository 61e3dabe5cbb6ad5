"""Describing planned runs for the ledger that MLflow is filled from."""

import itertools
from pathlib import Path

from serflow.common.digests import digest
from serflow.corpora.noises.conditions import has_noise
from serflow.estimators.run_files import SUMMARY
from serflow.evaluation.design import Design
from serflow.workflow.run_jobs import RunJobs
from serflow.workflow.run_params import data_params, fold_params, model_params
from serflow.workflow.tracking.ledger import Entry


def describe_runs(design: Design, runs: list[RunJobs], results: Path, *, synthetic: bool) -> dict[str, Entry]:
    """A run's name begins with what tells it from the runs beside it, since MLflow's table cuts names short."""
    experiment, thresholds = design.experiment, {model.estimator.name: model.threshold for model in design.models}
    config, shared = experiment.model_dump(by_alias=True, exclude_unset=True), data_params(design, results)
    if len(config["corpus"]) == 1:
        (config["corpus"],) = config["corpus"]
    entries: dict[str, Entry] = {}
    for jobs in runs:
        run, first, search = jobs.run, jobs.jobs[0], jobs.search
        estimator, fold = run.estimator, run.fold
        own = model_params(estimator, experiment)
        tested = list(itertools.chain(*jobs.evaluation.args.evaluation.tests.values())) if jobs.evaluation else []
        model = f"{run.condition}, {estimator.name}"
        split = f"{fold.division.name} by {fold.full_unit}, {model}"
        place = f"{fold.division.confined_to} fold {fold.number} seed {fold.seed}".strip()
        # Runs share a parent only if they could be folds of one evaluation.
        recipe = digest(own, estimator.digest, run.task, first.args.data.utterances, first.code_digest)
        data = digest(recipe, run.condition)
        series = digest(data, split, first.args.data.digest, fold.settings.model_dump())
        scoring = {"threshold": thresholds[estimator.name], "test_conditions": experiment.test_conditions}
        entry: Entry = {
            "name": f"{place}, {split}",
            "parents": [(recipe, estimator.name), (data, model), (series, split)],
            "training": f"{first.folder}/{SUMMARY}",
            "evaluation": jobs.evaluation.output if jobs.evaluation else None,
            "trials": search.args.trials if search else None,
            "task": run.task,
            "scoring": scoring
            | ({"noise": experiment.noise.model_dump(exclude_none=True)} if has_noise(tested) else {}),
            "params": fold_params(run, experiment, tested) | own | shared,
            "tags": {"serflow.code": first.code_digest, "serflow.synthetic": str(synthetic).lower()},
            "config": config,
        }
        if jobs.final_model:
            entry |= {
                "name": f"final model, {model}",
                "parents": entry["parents"][:2],
                "final_model": jobs.final_model.output,
            }
        entries[first.digest] = entry
    return entries
