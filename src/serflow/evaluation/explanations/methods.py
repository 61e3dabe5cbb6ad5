"""What a model's answer rests on, with Captum. Evidence is measured against the training set's mean input."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from captum.attr import IntegratedGradients, ShapleyValues, ShapleyValueSampling
from torch import Tensor

from serflow.estimators.networks.fusion import Fusion
from serflow.estimators.networks.network import Network, Steps

PATH_STEPS = 32
PERMUTATIONS = 32
Inputs = Mapping[str, Tensor]
"""Scaled features by name, each of shape (examples, steps, columns)."""


def scores_of(network: Network, inputs: Inputs) -> Tensor:
    steps = {name: Steps(one.flatten(0, 1), np.full(len(one), one.shape[1])) for name, one in inputs.items()}
    return network(steps)


def attribute(network: Network, inputs: Inputs, feature: str, answers: Tensor) -> Tensor:
    """Integrated gradients of each example's answer: the part of its score that each step and column accounts for."""
    varying = _varying(network, inputs, feature)
    return IntegratedGradients(varying).attribute(
        inputs[feature], target=answers, n_steps=PATH_STEPS, internal_batch_size=8 * len(answers)
    )


@torch.no_grad()
def measure_values(network: Network, inputs: Inputs, feature: str, answers: Tensor) -> Tensor:
    """Shapley values of a feature set with one step, of shape (examples, columns), from sampled orders."""
    torch.manual_seed(0)
    sampling = ShapleyValueSampling(_varying(network, inputs, feature))
    return sampling.attribute(inputs[feature], target=answers, n_samples=PERMUTATIONS)[:, 0]


@torch.no_grad()
def branch_values(network: Fusion, inputs: Inputs, answers: Tensor) -> Tensor:
    """Exact Shapley values of shape (examples, branches). A branch left out gives its mean over the examples."""
    vectors = list(network.vectors(inputs).values())
    joined = torch.cat(vectors, dim=1)
    widths = torch.tensor([vector.shape[1] for vector in vectors])
    branch_of = torch.repeat_interleave(widths)[None]
    values = ShapleyValues(network.head).attribute(
        joined, joined.mean(dim=0, keepdim=True), answers, feature_mask=branch_of
    )
    return values[:, widths.cumsum(0) - 1]


def _varying(network: Network, inputs: Inputs, feature: str) -> Callable[[Tensor], Tensor]:
    """The scores as a function of one feature set. A fusion's other branches are computed once."""
    if not isinstance(network, Fusion):
        return lambda values: scores_of(network, {feature: values})
    with torch.no_grad():
        fixed = network.vectors(inputs)

    def scores(values: Tensor) -> Tensor:
        repeated = {name: vector.repeat(len(values) // len(vector), 1) for name, vector in fixed.items()}
        return network.head(torch.cat(list((repeated | network.vectors({feature: values})).values()), dim=1))

    return scores
