"""The settings that one run uses, as MLflow's params."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from serflow.corpora.corpus import TRAIN
from serflow.corpora.noises.conditions import MULTI, has_noise
from serflow.estimators.estimator import Estimator
from serflow.evaluation.design import Design
from serflow.evaluation.runs import Run
from serflow.evaluation.settings import Experiment
from serflow.evaluation.splits.folds import FINAL, SETTINGS_USED

_STALLING = ("patience", "decay", "decay_patience")
"""They wait for the validation loss, which a training that anneals does not."""


def data_params(design: Design, results: Path) -> dict[str, str]:
    """Those that all of an experiment's runs share. A corpus's reader has no use for most keys of `corpus`."""
    experiment = design.experiment
    used = experiment.model_dump(include={"corpus", "extra_corpus", "test_corpus", "emotions"}, exclude_defaults=True)
    if len(used["corpus"]) == 1:
        (used["corpus"],) = used["corpus"]
        if any(column.startswith("share_") for column in pq.read_schema(results / design.corpus.labels).names):
            used["corpus"]["agreement"] = experiment.corpus[0].agreement
    return _flatten(used | {"screening": experiment.screening.model_dump() if design.hears else None})


def model_params(estimator: Estimator, experiment: Experiment) -> dict[str, str]:
    """What a search chooses is given as its range."""
    features = {
        name: {**one.settings, "denoising": one.denoising, "transcription": one.transcription}
        for name, one in estimator.features.items()
    }
    for name, encoder in estimator.encoders.items():
        if name in features and encoder.family != "whisper":
            features[name].pop("padded", None)
    windows = estimator.windows and estimator.windows.model_dump()
    params = _flatten({**estimator.params, "windows": windows, "features": features})
    searched = estimator.searchable if experiment.search else []
    params = {name: value for name, value in params.items() if name.rpartition(".")[2] not in searched}
    if experiment.search and searched:
        params |= _flatten({"search": experiment.search.model_dump(include={"trials", *searched})})
    for group in [name.removesuffix("anneal") for name in params if name.endswith(".anneal")]:
        if params[f"{group}anneal"] == "True":
            params = {name: value for name, value in params.items() if name.removeprefix(group) not in _STALLING}
    return params


def fold_params(run: Run, experiment: Experiment, tested: Iterable[str]) -> dict[str, str]:
    """Its training noise and its split. `tested` are the levels of its tests."""
    fold, estimator = run.fold, run.estimator
    splitting = set(SETTINGS_USED[fold.division.scheme])
    if not (estimator.learns and estimator.trained_on == "train"):
        splitting -= {"validation_share"}
    if fold.settings.unseen_noises and has_noise([*run.levels, *tested]):
        splitting |= {"unseen_noises"}
    idle = {"snrs": MULTI not in run.condition.split("+"), "test_share": fold.stretch(TRAIN) == "whole"}
    noise = experiment.noise.model_dump(exclude={key for key in idle if idle[key]}) if has_noise(run.levels) else None
    place = fold.columns | ({"fold": None} if fold.division == FINAL else {})
    return _flatten({**run.identity, **place, "noise": noise, "splitting": fold.settings.model_dump(include=splitting)})


def _flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in settings.items():
        if value is not None:
            # The keys of these two are the user's own words, which MLflow may refuse in a name.
            nested = isinstance(value, dict) and key not in ("rename", "only")
            flat |= _flatten(value, f"{prefix}{key}.") if nested else {prefix + key: str(value)}
    return flat
