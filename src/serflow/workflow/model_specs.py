"""A model's part of a job: its settings, and nothing that belongs to another model."""

from typing import Any

from serflow.errors import SerflowError
from serflow.features import FEATURE_SETS
from serflow.models import FUSION, MODELS
from serflow.settings.config import Experiment
from serflow.windows import to_samples
from serflow.workflow.sources import LabelledCorpus


def features_of(model: str) -> list[str]:
    return list(dict.fromkeys(MODELS[part].feature for part in model.split("+")))


def code_of(model: str) -> list[str]:
    parts = [MODELS[part] for part in model.split("+")]
    return [part.network for part in parts] + [FUSION] * parts[0].is_branch


def describe_model(model: str, experiment: Experiment, corpus: LabelledCorpus) -> dict[str, Any]:
    """A `ModelSpec`'s fields, but for the columns, which the feature tables tell."""
    networks = experiment.networks.model_dump(by_alias=True)
    parts = {name: MODELS[name] for name in model.split("+")}
    if model in MODELS and not MODELS[model].is_branch:
        network, settings = MODELS[model].network, networks[model]
    else:
        branches = {
            name: {"network": part.network, "feature": part.feature, "settings": networks[name]}
            for name, part in parts.items()
        }
        network, settings = FUSION, {"branches": branches}
        if len(branches) > 1:
            settings["fusion"] = networks["fusion"]
        if corpus.multilabel:
            settings["focal"] = networks["focal"]
    windowed = [feature for feature in features_of(model) if FEATURE_SETS[feature].layout != "sequence"]
    return {
        "network": network,
        "settings": settings,
        "emotions": corpus.emotions,
        "multilabel": corpus.multilabel,
        "windows": {feature: _window_steps(feature, experiment) for feature in windowed},
    }


def _window_steps(feature: str, experiment: Experiment) -> tuple[int, int]:
    if FEATURE_SETS[feature].layout == "windows":
        return 1, 1
    hop = getattr(experiment.features, feature).hop_length
    step, length = to_samples(experiment.windows.step), to_samples(experiment.windows.seconds)
    if step % hop or length % hop:
        raise SerflowError(
            f"windows.step and windows.seconds must be whole numbers of {feature}'s hop of {hop} samples."
        )
    return step // hop, length // hop
