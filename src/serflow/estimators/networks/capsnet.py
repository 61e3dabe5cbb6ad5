"""A-CapsNet (Applied Sciences 2022, doi:10.3390/app122412983): three convolutions, then dynamic routing."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from serflow.common.errors import SerflowError
from serflow.common.pytorch import send
from serflow.estimators.networks import winograd
from serflow.estimators.networks.network import FixedShapes, Steps
from serflow.estimators.networks.spec import ModelSpec
from serflow.estimators.settings import CapsNetSettings

FIELD = 18
"""How many frames, and how many features, one primary capsule sees."""
STRIDE = 4

LENGTH_SPAN = 6
"""For a rated number, the standard deviations that a capsule's lengths from 0 to 1 stand for."""


class CapsNet(FixedShapes):
    """A batch's clips are convolved as one long strip, and capsules that straddle two clips are ignored.

    So no work goes into padding, and a clip's scores do not depend on its neighbours.
    """

    piece_steps = 2000

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.settings = settings = CapsNetSettings(
            **{key: value for key, value in spec.settings.items() if key != "targets"}
        )
        ((self.feature, columns),) = spec.columns.items()
        if columns < FIELD:
            raise SerflowError(f"a-capsnet needs {FIELD} features per frame: raise n_mfcc to {FIELD - 1} or more.")
        rows = (columns - FIELD) // STRIDE + 1
        # Unpadded pooling never reaches the features after these (the last 3 of 21), so they are not convolved.
        self.columns_seen = FIELD + STRIDE * (rows - 1)
        self.convolutions = nn.Sequential(
            nn.Conv2d(1, settings.channels, 3),
            nn.LeakyReLU(settings.leaky_slope, inplace=True),
            nn.AvgPool2d(2),
            nn.Conv2d(settings.channels, settings.channels, 3),
            nn.LeakyReLU(settings.leaky_slope, inplace=True),
            nn.AvgPool2d(2),
            nn.Conv2d(settings.channels, settings.channels, 3),
            nn.LeakyReLU(settings.leaky_slope, inplace=True),
        ).to(memory_format=torch.channels_last)
        self.votes = nn.Linear(settings.channels * rows, len(spec.emotions) * settings.capsule_width, bias=False)
        # As TensorFlow, which the paper used, starts them. It learns faster than from PyTorch's start.
        for weights in self.parameters():
            initialise = nn.init.xavier_uniform_ if weights.dim() > 1 else nn.init.zeros_
            initialise(weights)

    def arrange(self, inputs: Mapping[str, Steps]) -> dict[str, Tensor]:
        values, lengths = inputs[self.feature]
        frame_of_step, clip_of_capsule = (send(index, values.device.type) for index in _lay_out(lengths))
        members = clip_of_capsule == torch.arange(len(lengths), device=values.device)[:, None]
        return {"strip": values[frame_of_step, : self.columns_seen], "members": members}

    def score(self, arranged: Mapping[str, Tensor]) -> Tensor:
        """The length of each class capsule."""
        votes = self.votes(self._primary_capsules(arranged["strip"])).unflatten(1, (-1, self.settings.capsule_width))
        with torch.autocast(votes.device.type, enabled=False):
            return self._route(votes.float(), arranged["members"].float())

    def _primary_capsules(self, strip: Tensor) -> Tensor:
        # The last two steps would reach no capsule.
        maps = self.convolutions[6:](self._second_block(self._first_block(strip[:-2])))
        return maps[0].permute(2, 1, 0).flatten(1)

    def _second_block(self, maps: Tensor) -> Tensor:
        """From (features, steps, channels) to (1, channels, features, steps). It is most of the network's work."""
        if not winograd.suits(maps):
            return self.convolutions[3:6](maps.permute(2, 0, 1)[None])
        convolution, activation = self.convolutions[3], self.convolutions[4]
        assert isinstance(convolution, nn.Conv2d)
        even, odd = map(activation, winograd.convolve(convolution, maps))
        return ((even + odd).unflatten(0, (-1, 2)).sum(dim=1) / 4)[None].permute(0, 3, 1, 2)

    def _first_block(self, strip: Tensor) -> Tensor:
        """The first convolution, activation and pooling, as (features, steps, channels).

        A GPU convolves one channel slowly, so the patches are multiplied instead. They are grouped by their corner of
        the pooling window, which makes the pooling a sum.
        """
        convolution, activation = self.convolutions[0], self.convolutions[1]
        assert isinstance(convolution, nn.Conv2d)
        assert convolution.bias is not None
        patches = strip.T.unfold(0, 3, 1).unfold(1, 3, 1).flatten(2)
        corners = patches.unflatten(1, (-1, 2)).unflatten(0, (-1, 2)).permute(1, 3, 0, 2, 4).flatten(0, 1)
        # A 1 meets the bias, and the rest rounds the nine values up to a size that is multiplied quickly.
        weights = torch.column_stack([convolution.weight.flatten(1), convolution.bias])
        products = functional.linear(functional.pad(corners, (0, 7), value=1), functional.pad(weights / 4, (0, 6)))
        return activation(products).sum(dim=0, dtype=products.dtype)

    def _route(self, votes: Tensor, members: Tensor) -> Tensor:
        """`votes` is (capsules, emotions, width), and `members` (clips, capsules) says whose each capsule is."""
        logits = votes.new_zeros(*votes.shape[:2], 1)
        for iteration in range(1, self.settings.routing_iterations + 1):
            weighted = logits.softmax(dim=1) * votes
            classes = squash((members @ weighted.flatten(1)).unflatten(1, votes.shape[1:]))
            if iteration < self.settings.routing_iterations:
                agreement = votes * (members.T @ classes.flatten(1)).view_as(votes)
                logits = logits + agreement.sum(dim=2, keepdim=True)
        return torch.linalg.vector_norm(classes, dim=2)

    def loss(self, scores: Tensor, targets: Tensor) -> Tensor:
        if not self.task.has_classes:
            return super().loss(LENGTH_SPAN * (scores - 0.5), targets)
        present = (1 - self.settings.margin - scores).relu().square()
        absent = (scores - self.settings.margin).relu().square()
        return torch.lerp(self.settings.absent_weight * absent, present, targets).sum(dim=1)

    def probabilities(self, scores: Tensor) -> Tensor:
        return self.task.normalised(scores)


def squash(vectors: Tensor) -> Tensor:
    length = torch.linalg.vector_norm(vectors, dim=-1, keepdim=True)
    return vectors * (length / (1 + length * length))


def _lay_out(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the strip: the input frame at each step, and the clip of each primary capsule (-1 for none).

    A clip shorter than a capsule's field repeats its last frame.
    """
    capsules = (np.maximum(lengths, FIELD) - FIELD) // STRIDE + 1
    slots = capsules + FIELD // STRIDE
    # Few distinct strip lengths, because each new one makes the backend plan its convolutions again.
    grain = 2 ** max(3, int(slots.sum()).bit_length() - 5)
    slots[-1] += -slots.sum() % grain
    clip = np.repeat(np.arange(len(lengths)), slots)
    slot = np.arange(len(clip)) - (np.cumsum(slots) - slots)[clip]
    frames = np.minimum(STRIDE * slot[:, None] + np.arange(STRIDE), lengths[clip, None] - 1)
    frames += (np.cumsum(lengths) - lengths)[clip, None]
    return frames.ravel(), np.where(slot < capsules[clip], clip, -1)[: -(FIELD // STRIDE)]
