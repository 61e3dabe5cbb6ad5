"""A model's answers for some clips, under each way of scoring."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from serflow.metrics.scorings import HEADLINE, SHIFTED_WINDOW, TUNED, WINDOW
from serflow.models.recogniser import Recogniser
from serflow.predictions.decisions import Decider, decide
from serflow.settings.data import WindowSettings
from serflow.training.examples import Examples
from serflow.training.inference import score
from serflow.windows import regular_windows, shifted_windows

CLIP_COLUMNS = ["clip", "utterance", "speaker", "group", "noise", "snr", "bandwidth", "labels"]


def clip_probabilities(
    model: Recogniser, windows: WindowSettings | None, clips: pd.DataFrame, examples: Examples
) -> np.ndarray:
    """Before calibration. A clip's are the mean over its windows, which do not depend on its labels."""
    if not windows:
        return _probabilities(model, examples)
    selection = regular_windows(clips, windows)
    return _mean_by_clip(selection, _probabilities(model, examples.windows(selection, model.spec)))


@dataclass(frozen=True)
class Predictor:
    model: Recogniser
    windows: WindowSettings | None
    decider: Decider

    def answer(self, clips: pd.DataFrame, examples: Examples) -> dict[str, Any]:
        """The columns `predicted` and `p_<emotion>`."""
        probabilities = clip_probabilities(self.model, self.windows, clips, examples)
        return self._columns(probabilities, self.decider.thresholds)

    def score(
        self, clips: pd.DataFrame, examples: Examples, *, shifts: Mapping[str, int] | None = None
    ) -> pd.DataFrame:
        """A row per clip or window and `scoring`, with the same columns and any `threshold_<emotion>`."""
        described, tables, thresholds = clips[CLIP_COLUMNS], [], self.decider.thresholds
        if self.windows:
            selections = {WINDOW: regular_windows(clips, self.windows)}
            if shifts is not None:
                selections[SHIFTED_WINDOW] = shifted_windows(clips, shifts, self.windows)
            distinct = pd.concat(selections.values()).drop_duplicates(ignore_index=True)
            scored = _probabilities(self.model, examples.windows(distinct, self.model.spec))
            for scoring, windows in selections.items():
                found = scored[windows.merge(distinct.reset_index(), how="left")["index"]]
                rows = described.iloc[windows["row"]].assign(start=windows["position"].to_numpy() * self.windows.step)
                tables.append(self._scored(scoring, rows, found, thresholds))
                if scoring == WINDOW:
                    probabilities = _mean_by_clip(windows, found)
        else:
            probabilities = _probabilities(self.model, examples)
        if self.decider.tuned:
            tables.insert(0, self._scored(TUNED, described, probabilities, self.decider.tuned))
        return pd.concat([self._scored(HEADLINE, described, probabilities, thresholds), *tables], ignore_index=True)

    def _scored(
        self, scoring: str, rows: pd.DataFrame, raw: np.ndarray, thresholds: Sequence[float] | None
    ) -> pd.DataFrame:
        used = {
            f"threshold_{emotion}": value
            for emotion, value in zip(self.decider.emotions, thresholds or (), strict=False)
        }
        return rows.assign(scoring=scoring, **self._columns(raw, thresholds), **used)

    def _columns(self, raw: np.ndarray, thresholds: Sequence[float] | None) -> dict[str, Any]:
        emotions, probabilities = self.decider.emotions, self.decider.probabilities(raw)
        predicted = [list(itertools.compress(emotions, chosen)) for chosen in decide(probabilities, thresholds)]
        return {"predicted": predicted} | {
            f"p_{emotion}": probabilities[:, index] for index, emotion in enumerate(emotions)
        }


def _probabilities(model: Recogniser, examples: Examples) -> np.ndarray:
    return model.network.probabilities(score(model, examples)).cpu().numpy()


def _mean_by_clip(windows: pd.DataFrame, probabilities: np.ndarray) -> np.ndarray:
    return pd.DataFrame(probabilities).groupby(windows["row"].to_numpy()).mean().to_numpy()
