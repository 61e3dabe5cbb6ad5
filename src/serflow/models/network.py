"""What a network is given, and what it provides."""

from typing import NamedTuple

import numpy as np
from torch import Tensor, nn


class Steps(NamedTuple):
    """One feature set for a batch of examples, laid end to end without padding."""

    values: Tensor
    """Shape (sum of lengths, columns)."""
    lengths: np.ndarray
    """On the host, so that using them never waits for the device."""


class Network(nn.Module):
    """Built from a `ModelSpec`. `forward` takes `Steps` by feature name and gives scores (examples, emotions)."""

    piece_steps: int | None = None
    """On a CPU, batches are worked through in pieces of about this many steps, so that they stay in the cache.

    Only for networks whose examples do not affect each other.
    """

    def loss(self, scores: Tensor, targets: Tensor) -> Tensor:
        """Shape (examples,), for 0/1 targets of the scores' shape."""
        raise NotImplementedError

    def probabilities(self, scores: Tensor) -> Tensor:
        raise NotImplementedError


class Branch(nn.Module):
    """Built from its settings and a window's steps and columns. Maps (examples, steps, columns) to a vector each."""

    width: int
