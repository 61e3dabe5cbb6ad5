"""What a kernel classifier on Whisper does with a clip, as one graph."""

import onnx
import torch
from torch import Tensor, nn

from serflow.audio import SAMPLE_RATE
from serflow.audio.speech.detector import detector_graph
from serflow.estimators.fitted import Fitted
from serflow.estimators.kernel_classifier import KernelClassifier, slices_of
from serflow.features.encoders.checkpoints import Checkpoint
from serflow.features.encoders.engines import int8_graph
from serflow.features.encoders.pieces import MAX_SAMPLES, levelled
from serflow.saved.exporting import speech
from serflow.saved.exporting.splicing import Call, spliced
from serflow.tasks import task_named


def whole_graph(fitted: Fitted, trim_db: float | None) -> onnx.ModelProto:
    module, parts = _Whole(fitted, trim_db), {speech.DETECTOR: detector_graph()}
    for number, name in enumerate(module.classifier.scaling.means):
        encoder, padded = fitted.estimator.encoders[name], fitted.estimator.features[name].settings["padded"]
        parts[f"Encoder{number}"] = int8_graph(Checkpoint.open(encoder.folder), encoder.layers, padded=padded)
    return spliced(module, torch.arange(SAMPLE_RATE).sin(), parts, ("samples", "probabilities"))


class _Whole(nn.Module):
    def __init__(self, fitted: Fitted, trim_db: float | None) -> None:
        super().__init__()
        assert isinstance(fitted.scorer, KernelClassifier)
        self.classifier, self._calibration, self._trim_db = fitted.scorer, fitted.decider.calibration, trim_db
        self.landmarks = nn.Buffer(torch.tensor(self.classifier.landmarks))

    def forward(self, samples: Tensor) -> Tensor:
        """All 0 where there is no speech."""
        sound, found = speech.speech_only(speech.sounding_part(samples, self._trim_db) if self._trim_db else samples)
        piece, scaling, parts = levelled(sound[:MAX_SAMPLES]), self.classifier.scaling, []
        for number, (name, mean) in enumerate(scaling.means.items()):
            means = Call.apply(f"Encoder{number}", torch.zeros(1, len(mean)), piece)
            parts.append((means[0] - torch.tensor(mean)) / torch.tensor(scaling.units[name]))
        logits = self._scores(torch.cat(parts)) * torch.tensor(self._calibration.scale)
        activate = task_named(self._calibration.task).activate
        return (activate((logits + torch.tensor(self._calibration.bias))[None])[0] * found).reshape(
            len(self.classifier.bias)
        )

    def _scores(self, vector: Tensor) -> Tensor:
        settings, scores = self.classifier.spec.settings, torch.tensor(self.classifier.bias)
        for columns, coefficients in zip(slices_of(settings["widths"]), self.classifier.coefficients, strict=True):
            own, landmarks = vector[columns], self.landmarks[:, columns].float()
            distances = (landmarks**2).sum(dim=1) - 2 * (landmarks @ own) + (own**2).sum()
            scores = scores + torch.exp(-settings["gamma"] * distances) @ torch.tensor(coefficients)
        return scores
