"""An experiment's data, made in this process as the workflow's jobs would make it."""

import functools
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from serflow.audio.shards import Shard
from serflow.clips import Stretch, unmixed_clips
from serflow.common.checksums import seal
from serflow.common.files import write_table
from serflow.common.threads import usable_cores
from serflow.corpora.loading import Sources
from serflow.corpora.noises.recordings import prepare
from serflow.corpora.utterances import utterances_of
from serflow.estimators.estimator import Estimator
from serflow.evaluation.dataset import Dataset
from serflow.evaluation.design import Design
from serflow.evaluation.material import Material


class Preparation:
    """Screening and features are kept in the store of the results folder. The rest is quick, and stays in memory."""

    def __init__(self, design: Design, sources: Sources, device: str) -> None:
        self._root, self._results, self._device = design.corpus.root, sources.results, device
        self._material = material = Material(design, sources, {}, device)
        recordings = material.recordings.drop_duplicates("audio_key")
        for path, keys in self._absent(material.screening_shards):
            rows = recordings[recordings["audio_key"].isin(keys)]
            write_table(path, material.screening.examine(rows, self._root, self._results, usable_cores()))
            seal(path)
        labels = pd.read_parquet(self._results / design.corpus.labels).join(material.recordings["audio_key"])
        shards = [self._results / shard.path for shard in material.screening_shards]
        self.utterances = utterances_of(labels, shards, self._root, design.experiment.screening)
        self._clips = functools.cache(self._mix)

    def dataset(self, estimator: Estimator) -> Dataset:
        return Dataset(self.utterances, self._clips, functools.cache(functools.partial(self._shards, estimator)))

    @functools.cached_property
    def _noises(self) -> pd.DataFrame:
        return prepare(*self._material.noises)

    def _mix(self, level: str) -> pd.DataFrame:
        mixing = self._material.mixing(level)
        return mixing.clips(self.utterances, self._noises) if mixing else unmixed_clips(self.utterances, level)

    def _shards(self, estimator: Estimator, name: str, level: str, stretch: Stretch) -> list[Path]:
        extraction = self._material.extraction(estimator, name, level, stretch)
        shards = self._material.feature_shards(extraction, name, level)
        for path, keys in self._absent(shards):
            extraction.write_shard(
                path,
                keys,
                clips=self._clips(level),
                utterances=self.utterances,
                noises=self._noises if extraction.mixing else None,
                root=self._root,
                device=self._device,
            )
            seal(path)
        return [self._results / shard.path for shard in shards]

    def _absent(self, shards: Sequence[Shard]) -> list[tuple[Path, list[str]]]:
        return [(self._results / path, keys) for path, keys in shards if not (self._results / path).exists()]
