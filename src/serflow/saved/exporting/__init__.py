"""A saved model as one ONNX file, from samples to calibrated probabilities."""

import json
from pathlib import Path

from serflow.audio import SAMPLE_RATE
from serflow.common.errors import SerflowError
from serflow.common.files import replacing
from serflow.estimators.fitted import Fitted
from serflow.estimators.kernel_classifier import KernelClassifier
from serflow.saved.card import Card
from serflow.tasks import task_named


def export(fitted: Fitted, card: Card, path: Path) -> None:
    if reason := _obstacle(fitted):
        raise SerflowError(
            f"The model {card.model} cannot be exported, since {reason}. Only Whisper encoders with the kernel "
            "classifier can, such as general or whisper-small. `mlflow models serve` serves any model."
        )
    if path.suffix.lower() != ".onnx" or path.is_dir():
        raise SerflowError(f"Give the name of a file that ends in .onnx, and not {path}.")
    from serflow.saved.exporting.graph import whole_graph

    graph = whole_graph(fitted, card.trim_db)
    facts = {"emotions": card.emotions, "thresholds": fitted.decider.thresholds, "credits": card.credits}
    for key, value in (facts | {"sample_rate": SAMPLE_RATE}).items():
        graph.metadata_props.add(key=key, value=json.dumps(value))
    with replacing(path) as draft:
        draft.write_bytes(graph.SerializeToString())


def _obstacle(fitted: Fitted) -> str | None:
    if not isinstance(fitted.scorer, KernelClassifier):
        return "it has no kernel classifier"
    if not task_named(fitted.decider.task).has_classes:
        return "it gives rated numbers, and not probabilities"
    if others := [name for name, encoder in fitted.estimator.encoders.items() if encoder.family != "whisper"]:
        return f"{others[0]} is not a Whisper encoder"
    return "it reduces noise first" if any(one.denoising for one in fitted.estimator.features.values()) else None
