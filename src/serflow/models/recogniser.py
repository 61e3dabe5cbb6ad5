"""A network together with the scaling of its inputs, which is saved among its weights."""

import pkgutil
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from serflow.models.network import Network, Steps
from serflow.models.spec import ModelSpec


class Scaler(nn.Module):
    """Standardises each column. A missing value becomes the training mean."""

    mean: Tensor
    std: Tensor

    def __init__(self, columns: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(columns))
        self.register_buffer("std", torch.ones(columns))

    def forward(self, steps: Steps) -> Steps:
        return Steps((steps.values - self.mean).div_(self.std).nan_to_num_(0), steps.lengths)


class Recogniser(nn.Module):
    def __init__(self, spec: ModelSpec) -> None:
        super().__init__()
        self.spec = spec
        self.scalers = nn.ModuleDict({feature: Scaler(width) for feature, width in spec.columns.items()})
        self.network: Network = pkgutil.resolve_name(spec.network)(spec)

    def scaled(self, inputs: Mapping[str, Steps]) -> dict[str, Steps]:
        return {feature: scaler(inputs[feature]) for feature, scaler in self.scalers.items()}

    def forward(self, inputs: Mapping[str, Steps]) -> Tensor:
        return self.network(self.scaled(inputs))
