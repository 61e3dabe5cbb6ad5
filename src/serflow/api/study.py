"""One experiment, run in this process with the answers that the workflow gives."""

import shutil
import sys
import tempfile
import weakref
from pathlib import Path
from typing import Any

from serflow.api.arguments import NAME, scratch
from serflow.api.model import Model as UsableModel
from serflow.api.preparation import Preparation
from serflow.common.devices import choose_device
from serflow.common.errors import SerflowError
from serflow.corpora.corpus import TRAIN
from serflow.corpora.loading import Sources
from serflow.estimators.estimator import Estimator, Learnt
from serflow.estimators.fitted import Fitted
from serflow.evaluation.counts import count_kept
from serflow.evaluation.design import Design, Model
from serflow.evaluation.final_model import FinalModel
from serflow.evaluation.runs import ROLES, Evaluation, Run, Scored
from serflow.evaluation.search import Search
from serflow.evaluation.splits.listing import check_training_set
from serflow.workflow.config import Config
from serflow.workflow.store.version import claim_store

ONLY_IN_THE_WORKFLOW = ("explain", "report", "final_model")


class Study:
    def __init__(self, config: Config) -> None:
        experiment, self._device = config.experiments[NAME], config.device
        if asked := [key for key in ONLY_IN_THE_WORKFLOW if key in experiment.model_fields_set]:
            raise SerflowError(f"{asked[0]} is a setting of the workflow. In Python, serflow.fit makes a final model.")
        sources = Sources(Path(config.data).expanduser().absolute(), Path(config.results).expanduser().absolute())
        claim_store(sources.results)
        self.design = Design(experiment, sources)
        print(self.design.corpus.overview, file=sys.stderr)
        self.design.models  # noqa: B018 - a wrong model is refused before any audio is read
        self.data = Preparation(self.design, sources, self._device)
        if self.data.utterances["dropped"].count() > len(self.data.utterances) - self.design.corpus.size:
            print(count_kept(self.data.utterances), file=sys.stderr)

    def _device_for(self, estimator: Estimator) -> str:
        return choose_device(self._device if estimator.gains_from_gpu else "cpu")

    def train(self, model: Model, run: Run) -> tuple[Fitted, Learnt]:
        estimator, data = run.estimator, self.data.dataset(run.estimator)
        # Features first, since they may use every core.
        data.files(estimator.features, run.levels, run.fold.stretch(TRAIN))
        training_set = run.training_set(data, self._device_for(estimator))
        with tempfile.TemporaryDirectory(dir=scratch().name) as folder:
            choice = {}
            if (settings := self.design.experiment.search) and estimator.searchable:
                choice = Search(run=run, settings=settings, threshold=model.threshold).choose(
                    training_set, Path(folder)
                )
            return run.fit(training_set, Path(folder), choice)

    def test(self, model: Model, evaluation: Evaluation) -> Scored:
        run, estimator = evaluation.run, model.estimator
        device = self._device_for(estimator)
        past = None if estimator.learns else estimator.past
        fitted = Fitted.load(estimator, past.folder, device) if past else self.train(model, run)[0]
        return evaluation.evaluate(fitted, self.data.dataset(estimator), device)

    def final_run(self, unit: str | None = None) -> tuple[Model, Run]:
        design, (chosen, *others) = self.design, self.design.models
        if others or len(design.experiment.conditions) > 1 or len(design.experiment.seeds) > 1:
            raise SerflowError("fit makes one model, so give it one name, condition, seed and value of denoise.")
        run = design.final_run(chosen, unit)
        divider = self.data.dataset(run.estimator).divider(run.fold, design.task)
        check_training_set(divider.select(run.levels, *ROLES[run.estimator.trained_on]), run.emotions, run.fold)
        return chosen, run

    def saved(self, model: Model, run: Run, fitted: Fitted, scores: list[dict[str, Any]]) -> UsableModel:
        """In a folder that lasts as long as it does."""
        folder = Path(tempfile.mkdtemp(dir=scratch().name))
        FinalModel.of(self.design, model, run).write(folder, fitted, self.data.utterances, scores)
        saved = UsableModel(folder, self._device)
        weakref.finalize(saved, shutil.rmtree, folder, ignore_errors=True)
        return saved
