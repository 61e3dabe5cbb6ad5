"""One emotion per clip. The metrics follow scikit-learn's definitions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from serflow.tasks.calibration import fit_temperature
from serflow.tasks.task import Array, Figure, Task, Wording

if TYPE_CHECKING:
    from torch import Tensor


class Classes(Task):
    name, main = "classes", "uar"
    wording = Wording(
        {
            "accuracy": "accuracy",
            "uar": "UAR",
            "macro_f1": "macro F1",
            "majority_accuracy": "majority acc",
            "majority_uar": "majority UAR",
        },
        confusion_axes=("predicted", "true"),
        confusion_columns={},
        reliability_axis="share that was right",
    )

    def relabel(self, table: pd.DataFrame) -> pd.DataFrame:
        """The emotion with the most votes, unless it ties with another or is an ignored one."""
        labels, reason = table["labels"], "several emotions"
        if len((shares := table.filter(regex="^share_")).columns):
            leading = shares.eq(shares.max(axis=1), axis=0)
            winners = leading.idxmax(axis=1).str.removeprefix("share_").where(leading.sum(axis=1) == 1)
            chosen = [[winner] if winner in own else [] for winner, own in zip(winners, labels, strict=True)]
            labels, reason = pd.Series(chosen, table.index), "no class has the most votes"
        single = labels.map(len) == 1
        dropped = table["dropped"].mask(~single & table["dropped"].isna(), reason)
        return table.assign(labels=labels.where(single, table["labels"]), dropped=dropped)

    def weights(self, truth: np.ndarray) -> np.ndarray:
        return 1 / (truth @ truth.sum(axis=0))

    def loss(self, scores: Tensor, targets: Tensor, settings: Mapping[str, Any]) -> Tensor:
        from torch.nn import functional

        return functional.cross_entropy(scores, targets, reduction="none")

    def activate(self, scores: Tensor) -> Tensor:
        return scores.softmax(dim=1)

    def normalised(self, strengths: Array) -> Array:
        return strengths / strengths.sum(1)[:, None].clip(1e-30)

    def questions(self, truth: np.ndarray) -> np.ndarray:
        return truth.argmax(axis=1)[None]

    def joined(self, scores: Sequence[np.ndarray]) -> np.ndarray:
        return scores[0]

    def logits(self, probabilities: np.ndarray) -> np.ndarray:
        return np.log(probabilities.astype(np.float64).clip(1e-28))

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        # Importing SciPy's would take a fifth of a short prediction's time.
        return np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))

    def relative(self, logits: np.ndarray) -> np.ndarray:
        return logits - logits.mean(axis=1, keepdims=True)

    def fit_scaling(self, scores: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.full(truth.shape[1], fit_temperature(scores, truth)), np.zeros(truth.shape[1])

    def decide(self, probabilities: np.ndarray, thresholds: Sequence[float] | None) -> np.ndarray:
        return np.eye(probabilities.shape[1], dtype=bool)[probabilities.argmax(axis=1)]

    def tally(self, truth: np.ndarray, answers: np.ndarray) -> np.ndarray:
        return np.hstack([truth & answers, truth, answers])

    def overall(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        """Along the last axis. UAR leaves out the emotions that are not in the truth."""
        hits, support, given = np.split(totals, 3, axis=-1)
        return {
            "accuracy": hits.sum(axis=-1) / support.sum(axis=-1),
            "uar": np.mean(hits / np.maximum(support, 1), axis=-1, where=support > 0),
            "macro_f1": np.mean(2 * hits / np.maximum(support + given, 1), axis=-1, where=support + given > 0),
        }

    def claims(self, truth: np.ndarray, probabilities: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """What calibration is judged on: the probability of each clip's answer, and whether that is right."""
        return [(probabilities.max(axis=1), truth[np.arange(len(truth)), probabilities.argmax(axis=1)])]

    def by_emotion(self, truth: np.ndarray, answers: np.ndarray, emotions: Sequence[str]) -> Iterator[Figure]:
        confusion = truth.T.astype(float) @ answers
        for row, emotion in enumerate(emotions):
            hits, support, given = confusion[row, row], confusion[row].sum(), confusion[:, row].sum()
            yield Figure("support", support, emotion)
            if support:
                yield Figure("recall", hits / support, emotion)
                yield Figure("precision", hits / given if given else 0, emotion)
                yield Figure("f1", 2 * hits / (support + given), emotion)
            for column, predicted in enumerate(emotions):
                yield Figure("confusion", confusion[row, column], emotion, predicted)

    def mistakes(self, truth: np.ndarray, answers: np.ndarray) -> np.ndarray:
        return answers & ~truth

    def baseline_columns(self, training: pd.DataFrame, emotions: Sequence[str]) -> dict[str, Any]:
        return {"majority": emotions[int(self.truth(training, emotions).sum(axis=0).argmax())]}

    def baselines(self, predictions: pd.DataFrame, emotions: Sequence[str]) -> dict[str, np.ndarray]:
        """Always answering the commonest emotion of the training set."""
        return {"majority": predictions["majority"].to_numpy()[:, None] == np.array(emotions, dtype=object)}
