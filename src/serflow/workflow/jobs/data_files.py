"""How a job is told where its data is."""

import functools
from pathlib import Path

import pandas as pd

from serflow.clips import unmixed_clips
from serflow.common.specs import Spec, Unkeyed
from serflow.evaluation.dataset import Dataset


class DataFiles(Spec):
    """A `Dataset` in the store, with the features of one set of a fold."""

    utterances: str
    clips: dict[str, str | None]
    """By level. Clips without noise need no table of their own."""
    features: dict[str, dict[str, str]] = {}  # noqa: RUF012
    """The identity of each table, by name and level."""
    shards: Unkeyed[dict[str, dict[str, list[str]]]] = {}  # noqa: RUF012
    """Unkeyed, since which shard holds a clip depends on what was run before."""

    def open(self, results: Path) -> Dataset:
        utterances = pd.read_parquet(results / self.utterances)

        @functools.cache
        def clips(level: str) -> pd.DataFrame:
            return pd.read_parquet(results / path) if (path := self.clips[level]) else unmixed_clips(utterances, level)

        return Dataset(utterances, clips, lambda name, level, _: [results / one for one in self.shards[name][level]])
