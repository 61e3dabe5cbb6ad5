"""One feature set's values for a list of clips, ready to be read in any order."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from serflow.devices import send
from serflow.features.tables import read_columns, read_steps, read_values
from serflow.models.network import Steps


class FeatureStore:
    def __init__(self, shards: Sequence[Path], clips: pd.Series, device: torch.device) -> None:
        """Only `clips` are read, so nothing else in the shards can reach a model."""
        listings = [read_steps(shard) for shard in shards]
        wanted = [listing["clip"].isin(clips).to_numpy() for listing in listings]
        stored = pd.concat([listing[mask] for listing, mask in zip(listings, wanted, strict=True)])
        stored["first"] = stored["steps"].astype(np.int64).cumsum() - stored["steps"]
        ordered = stored.set_index("clip").loc[clips]
        self.first: np.ndarray = ordered["first"].to_numpy(np.int64)
        self.steps: np.ndarray = ordered["steps"].to_numpy(np.int64)
        self.width = len(read_columns(shards[0]))

        self._values = torch.empty(int(self.steps.sum()), self.width, device=device)
        filled = 0
        for shard, mask in zip(shards, wanted, strict=True):
            for block in read_values(shard, mask):
                self._values[filled : filled + len(block)] = torch.from_numpy(block)
                filled += len(block)

    def read(self, first: np.ndarray, lengths: np.ndarray) -> Steps:
        rows = np.repeat(first - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
        return Steps(self._values.index_select(0, send(rows, self._values.device)), lengths)
