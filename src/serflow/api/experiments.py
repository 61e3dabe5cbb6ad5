"""Evaluating and fitting models in this process, with the answers that the workflow gives."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from serflow.api.arguments import NAME, Corpus, Place, configured
from serflow.api.model import Model
from serflow.api.study import Study
from serflow.common.errors import SerflowError
from serflow.common.progress import progress
from serflow.estimators.scorings import headline_predictions
from serflow.evaluation.fold_sets import FoldSets
from serflow.evaluation.metrics.tidy import tabulate
from serflow.report.closing import closing_summary
from serflow.report.design_facts import design_facts
from serflow.report.facts import Facts
from serflow.report.findings import Findings
from serflow.report.notes import evaluation_notes
from serflow.report.summary import main_table


@dataclass(frozen=True, repr=False)
class Result:
    """`predictions` and `metrics` are as predictions.parquet and metrics.csv. It prints as its `summary`."""

    predictions: pd.DataFrame
    metrics: pd.DataFrame
    table: pd.DataFrame
    summary: str

    def __repr__(self) -> str:
        return self.summary


def evaluate(corpus: Corpus, models: Place | list[Place], **settings: Any) -> Result:
    """Train and test one model or several in each fold, by default on speakers that they have not heard.

    `corpus` is a DataFrame with a table's columns, the path of a table or of folders named by emotion, or what the
    configuration's `corpus` takes. Keyword arguments are an experiment's keys, as in `division="loso"`, and `data`,
    `device` and `results`. With `results`, features are kept in that folder and shared with the workflow.
    """
    with configured(corpus, models, settings) as config:
        study = Study(config)
        planned = [(model, one) for model in study.design.models for one in study.design.evaluations(model)]
        # As the workflow does, so that nothing is trained before an impossible fold is found.
        FoldSets.of([one for _, one in planned]).divide(study.data.dataset(planned[0][0].estimator), lambda rows: None)
        scored = [study.test(*pair) for pair in progress("folds", len(planned), "fold", planned)]
    predictions, task = pd.concat([one.predictions for one in scored], ignore_index=True), study.design.task
    metrics = tabulate(predictions, pd.DataFrame([row for one in scored for row in one.overlaps]), task)
    facts = Facts(experiment=NAME, **design_facts(study.design))
    findings = Findings(metrics, headline_predictions(predictions), study.data.utterances, facts)
    summary = closing_summary(findings, evaluation_notes(findings)).rstrip()
    return Result(findings.predictions, metrics, main_table(findings), summary)


def fit(corpus: Corpus, model: Place, **settings: Any) -> Model:
    """Train one model on all of a corpus, as `final_model: true` does. It has `predict(audio)` and `save(folder)`.

    The arguments are those of `evaluate`.
    """
    if settings.get("test_corpus") is not None:
        raise SerflowError("fit trains on all that it is given. To test on another corpus, use serflow.evaluate.")
    with configured(corpus, model, settings) as config:
        study = Study(config)
        if not all(one.estimator.learns for one in study.design.models):
            raise SerflowError(f"{model} is trained already. Open it with serflow.load, and use its adapt().")
        chosen, run = study.final_run()
        return study.saved(chosen, run, study.train(chosen, run)[0], scores=[])
