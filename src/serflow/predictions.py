"""From a model's scores to a table of answers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from serflow.models.recogniser import Recogniser
from serflow.training.examples import Examples
from serflow.training.inference import score

CLIP_COLUMNS = ["clip", "utterance", "speaker", "noise", "snr", "bandwidth", "labels"]


def predict(model: Recogniser, clips: pd.DataFrame, examples: Examples) -> pd.DataFrame:
    """A row per clip, with `predicted` and `p_<emotion>`. Computed in float32, whatever training used."""
    probabilities = model.network.probabilities(score(model, examples)).cpu().numpy()
    emotions = model.spec.emotions
    table = clips[CLIP_COLUMNS].assign(predicted=_most_probable(probabilities, emotions))
    return table.join(pd.DataFrame(probabilities, columns=[f"p_{emotion}" for emotion in emotions]))


def _most_probable(probabilities: np.ndarray, emotions: Sequence[str]) -> list[list[str]]:
    return [[emotions[index]] for index in probabilities.argmax(axis=1)]
