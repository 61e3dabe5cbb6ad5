"""What a model is shown: the features and targets of some clips, in batches."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from serflow.devices import send
from serflow.labels import indicators
from serflow.models.network import Steps
from serflow.training.store import FeatureStore


class Examples:
    def __init__(
        self,
        clips: pd.DataFrame,
        shards: Mapping[str, Sequence[Path]],
        emotions: Sequence[str],
        device: torch.device,
    ) -> None:
        """`shards` holds the Parquet files of each feature set."""
        self.device = device
        self.stores = {feature: FeatureStore(paths, clips["clip"], device) for feature, paths in shards.items()}
        self.truth = indicators(clips["labels"], emotions)

    def __len__(self) -> int:
        return len(self.truth)

    def inputs(self, chosen: np.ndarray) -> dict[str, Steps]:
        return {name: store.read(store.first[chosen], store.steps[chosen]) for name, store in self.stores.items()}

    def targets(self, chosen: np.ndarray) -> torch.Tensor:
        return send(self.truth[chosen].astype(np.float32), self.device)

    def in_order(self, batch_size: int) -> Iterator[np.ndarray]:
        yield from np.split(np.arange(len(self)), range(batch_size, len(self), batch_size))

    def pieces(self, batch: np.ndarray, steps: int | None) -> list[np.ndarray]:
        """`batch` cut into runs of about `steps` steps on a CPU; whole elsewhere."""
        if steps is None or self.device.type != "cpu":
            return [batch]
        ends = np.cumsum(sum(store.steps[batch] for store in self.stores.values()))
        return np.split(batch, np.flatnonzero(np.diff(ends // steps)) + 1)
