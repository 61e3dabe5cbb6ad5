"""One feature set's values for a list of clips, ready to be read in any order."""

import os
import tempfile
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from serflow.audio import Floats
from serflow.devices import send
from serflow.features.tables import read_columns, read_steps, read_values
from serflow.models.network import Steps

MEMORY_BYTES = 128 * 2**20
"""More than this is kept in a file, unless it fits `GPU_SHARE` of a GPU's free memory."""
GPU_SHARE = 0.1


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

        blocks = (block for shard, mask in zip(shards, wanted, strict=True) for block in read_values(shard, mask))
        total = int(self.steps.sum())
        room = GPU_SHARE * torch.cuda.mem_get_info()[0] if device.type == "cuda" else MEMORY_BYTES
        self.values: _InMemory | _InFile
        if 4 * total * self.width <= room:
            self.values = _InMemory(blocks, (total, self.width), device)
        else:
            self.values = _InFile(blocks, self.width, device, shards[0].parent)

    def read(self, first: np.ndarray, lengths: np.ndarray) -> Steps:
        return Steps(self.values.read(first, lengths), lengths)


class _InMemory:
    def __init__(self, blocks: Iterable[Floats], shape: tuple[int, int], device: torch.device) -> None:
        self._values = torch.empty(shape, device=device)
        filled = 0
        for block in blocks:
            self._values[filled : filled + len(block)] = torch.from_numpy(block)
            filled += len(block)

    def read(self, first: np.ndarray, lengths: np.ndarray) -> torch.Tensor:
        rows = np.repeat(first - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
        return self._values.index_select(0, send(rows, self._values.device))

    def expect(self, first: np.ndarray, lengths: np.ndarray) -> None:
        pass


class _InFile:
    """A flat copy in a nameless file, which vanishes with the process however that ends.

    Parquet cannot give single windows quickly, and a mapped file would count towards the job's memory.
    """

    def __init__(self, blocks: Iterable[Floats], width: int, device: torch.device, folder: Path) -> None:
        self._width, self._device = width, device
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._file.writelines(block.data for block in blocks)
        self._file.flush()

    def read(self, first: np.ndarray, lengths: np.ndarray) -> torch.Tensor:
        values = np.empty((lengths.sum(), self._width), np.float32)
        ends = np.cumsum(lengths).tolist()
        for step, length, end in zip(first.tolist(), lengths.tolist(), ends, strict=True):
            os.preadv(self._file.fileno(), [values[end - length : end].data], 4 * self._width * step)
        return send(values, self._device)

    def expect(self, first: np.ndarray, lengths: np.ndarray) -> None:
        """Have the kernel fetch these steps from the disk while the model works."""
        if hasattr(os, "posix_fadvise"):
            size = 4 * self._width
            for step, length in zip(first.tolist(), lengths.tolist(), strict=True):
                os.posix_fadvise(self._file.fileno(), size * step, size * length, os.POSIX_FADV_WILLNEED)
