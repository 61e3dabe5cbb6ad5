"""A model's answers on a test side, under each way of scoring."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from serflow.decisions import decide
from serflow.metrics.scorings import HEADLINE, SHIFTED_WINDOW, TUNED, WINDOW
from serflow.models.recogniser import Recogniser
from serflow.settings.data import WindowSettings
from serflow.training.examples import Examples
from serflow.training.inference import score
from serflow.windows import regular_windows, shifted_windows

CLIP_COLUMNS = ["clip", "utterance", "speaker", "noise", "snr", "bandwidth", "labels"]


@dataclass(frozen=True)
class Predictor:
    """Computes in float32, whatever training used."""

    model: Recogniser
    windows: WindowSettings | None = None
    threshold: float | None = None
    """For several labels per clip."""

    def clip_probabilities(self, clips: pd.DataFrame, examples: Examples) -> np.ndarray:
        """A clip's are the mean over its windows, which do not depend on its labels."""
        if not self.windows:
            return self._probabilities(examples)
        windows = regular_windows(clips, self.windows)
        return _mean_by_clip(windows, self._probabilities(examples.windows(windows, self.model.spec)))

    def predict(
        self,
        clips: pd.DataFrame,
        examples: Examples,
        *,
        tuned_thresholds: np.ndarray | None = None,
        shifts: Mapping[str, int] | None = None,
    ) -> pd.DataFrame:
        """A row per clip or window and `scoring`, with `predicted` and `p_<emotion>`."""
        described, tables = clips[CLIP_COLUMNS], []
        if self.windows:
            selections = {WINDOW: regular_windows(clips, self.windows)}
            if shifts is not None:
                selections[SHIFTED_WINDOW] = shifted_windows(clips, shifts, self.windows)
            distinct = pd.concat(selections.values()).drop_duplicates(ignore_index=True)
            scored = self._probabilities(examples.windows(distinct, self.model.spec))
            for scoring, windows in selections.items():
                found = scored[windows.merge(distinct.reset_index(), how="left")["index"]]
                rows = described.iloc[windows["row"]].assign(start=windows["position"].to_numpy() * self.windows.step)
                tables.append(self._answers(scoring, rows, found, self.threshold))
                if scoring == WINDOW:
                    probabilities = _mean_by_clip(windows, found)
        else:
            probabilities = self._probabilities(examples)
        if tuned_thresholds is not None:
            tables.insert(0, self._answers(TUNED, described, probabilities, tuned_thresholds))
        return pd.concat(
            [self._answers(HEADLINE, described, probabilities, self.threshold), *tables], ignore_index=True
        )

    def _probabilities(self, examples: Examples) -> np.ndarray:
        return self.model.network.probabilities(score(self.model, examples)).cpu().numpy()

    def _answers(
        self, scoring: str, rows: pd.DataFrame, probabilities: np.ndarray, thresholds: float | np.ndarray | None
    ) -> pd.DataFrame:
        emotions = self.model.spec.emotions
        predicted = [list(itertools.compress(emotions, chosen)) for chosen in decide(probabilities, thresholds)]
        columns = {f"p_{emotion}": probabilities[:, index] for index, emotion in enumerate(emotions)}
        return rows.assign(scoring=scoring, predicted=predicted, **columns)


def _mean_by_clip(windows: pd.DataFrame, probabilities: np.ndarray) -> np.ndarray:
    return pd.DataFrame(probabilities).groupby(windows["row"].to_numpy()).mean().to_numpy()
