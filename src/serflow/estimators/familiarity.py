"""Whether a clip is like those that a model was trained on.

The training clips' features vary mostly in a few directions. A clip is unfamiliar if it lies further from those than
nearly all the clips of held-out training speakers do.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import safetensors.numpy

from serflow.audio import Floats, spectra
from serflow.common.array_files import write_arrays
from serflow.corpora.sentences import TEXT
from serflow.estimators.estimator import Clips, inner_folds
from serflow.estimators.run_files import FAMILIARITY

if TYPE_CHECKING:
    from serflow.estimators.examples import Examples

DIRECTIONS, MAX_CLIPS = 16, 1000
CLIPS_PER_DIRECTION = 8
"""With as many directions as clips, the directions would give the clips' features away."""
USUAL_SHARE = 0.05
"""Of a new speaker's clips that are called unfamiliar though they are recorded as the training clips were."""
FRAME, BANDS, LETTERS = 400, 40, 251


class Region(NamedTuple):
    """Where the clips of one training lie."""

    mean: Floats
    unit: Floats
    directions: Floats
    reach: np.ndarray

    @classmethod
    def around(cls, vectors: Floats) -> Region:
        known = np.isfinite(vectors)
        mean = np.where(known, vectors, 0).sum(axis=0) / known.sum(axis=0).clip(1)
        centred = np.where(known, vectors - mean, 0).astype(np.float32)
        unit = np.where((spread := centred.std(axis=0)) > 1e-6 * abs(mean), spread, 1)
        centred /= unit
        mixtures = np.linalg.eigh(centred @ centred.T)[1][:, ::-1]
        directions = mixtures[:, : min(DIRECTIONS, len(vectors) // CLIPS_PER_DIRECTION, len(mean) // 2)].T @ centred
        directions /= np.linalg.norm(directions, axis=1, keepdims=True).clip(1e-20)
        return cls(mean.astype(np.float32), unit, directions.astype(np.float16), np.ones(1, np.float32))

    def distances(self, vectors: Floats) -> Floats:
        """Against its reach."""
        centred, directions = np.nan_to_num((vectors - self.mean) / self.unit), self.directions.astype(np.float32)
        return np.asarray(np.linalg.norm(centred - centred @ directions.T @ directions, axis=1) / self.reach)


@dataclass(frozen=True)
class Familiarity:
    regions: list[Region]
    """An adapted model has one more than the model that it came from."""

    @classmethod
    def fit(cls, clips: Clips, columns: dict[str, int], seed: int) -> Self:
        """Of the first so many `columns` of each feature set."""
        rows = np.sort(np.random.default_rng(seed).permutation(len(clips.table))[:MAX_CLIPS])
        table, vectors = clips.table.iloc[rows].reset_index(drop=True), _summaries(clips.examples, rows, columns)
        people = table["speaker"].fillna(table["utterance"])
        groups = people if people.nunique() > 1 else table["utterance"]
        held_out = [
            Region.around(np.delete(vectors, held, axis=0)).distances(vectors[held])
            for held in inner_folds(groups, clips.examples.truth[rows], seed)
        ]
        reach = np.quantile(np.concatenate(held_out), [1 - USUAL_SHARE]).clip(1e-6).astype(np.float32)
        return cls([Region.around(vectors)._replace(reach=reach)])

    def distances(self, examples: Examples, columns: dict[str, int]) -> Floats:
        """Over 1 for an unfamiliar clip."""
        vectors = _summaries(examples, np.arange(len(examples)), columns)
        return np.array([region.distances(vectors) for region in self.regions]).min(axis=0)

    def save(self, folder: Path) -> None:
        arrays = {
            f"{number}.{name}": values
            for number, region in enumerate(self.regions)
            for name, values in region._asdict().items()
        }
        write_arrays(folder / FAMILIARITY, arrays)

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = safetensors.numpy.load_file(folder / FAMILIARITY)
        count = max(1, len(arrays) // len(Region._fields))
        return cls([Region(*(arrays[f"{number}.{name}"] for name in Region._fields)) for number in range(count)])


def _summaries(examples: Examples, rows: np.ndarray, columns: dict[str, int]) -> Floats:
    """Each clip's mean over its steps. For a waveform that is its spectrum, and for a text its letters' shares."""

    def mean_of(name: str, row: int) -> Floats:
        steps = examples.array(name, np.array([row]))[0][:, : columns[name]]
        if name == "samples":
            frames = spectra.centred_frames(steps[:, 0] / steps.std().clip(1e-10), FRAME, FRAME)
            steps = spectra.MelBands(FRAME, spectra.mel_filters(FRAME, BANDS, "htk")).levels(frames)
            steps = steps[steps.max(axis=1) >= np.median(steps.max(axis=1))]
        if name == TEXT:
            return (np.bincount(steps[:, 0].astype(int) % LETTERS, minlength=LETTERS) / len(steps)).astype(np.float32)
        known = np.isfinite(steps)
        return np.where(known.any(axis=0), np.where(known, steps, 0).sum(axis=0) / known.sum(axis=0).clip(1), np.nan)

    return np.array([np.concatenate([mean_of(name, row) for name in sorted(columns)]) for row in rows], np.float32)
