"""How many utterances and windows there are of each label."""

from collections.abc import Mapping

import pandas as pd

from serflow.corpora.corpus import kept
from serflow.corpora.overview import count_dropped
from serflow.features.settings import WindowSettings
from serflow.features.windows import balancing_shifts, shifted_windows, training_windows
from serflow.tasks.labels import combinations


def count_kept(utterances: pd.DataFrame) -> str:
    found = f"{utterances['dropped'].isna().sum():,} of {len(utterances):,} utterances kept"
    return "; ".join(filter(None, [found, count_dropped(utterances)])) + "."


def count_copies(utterances: pd.DataFrame) -> str:
    """Empty if there are none."""
    usable = kept(utterances).reindex(columns=["copy_group", "speaker"]).dropna(subset="copy_group")
    copies = usable[usable["copy_group"].duplicated(keep=False)].groupby("copy_group")["speaker"]
    if not copies.ngroups:
        return ""
    groups, disputed = f"{copies.ngroups} group{'s' * (copies.ngroups > 1)}", copies.nunique().gt(1).sum()
    return (
        f"{copies.size().sum()} utterances are copies or overlapping segments, in {groups} (copy_group in "
        f"utterances.parquet){f', {disputed} of them with several speaker ids' * bool(disputed)}. "
        "No split divides a group, unless you give your own split or folds, or set `unit: clip`."
    )


def count_labels(utterances: pd.DataFrame) -> pd.DataFrame:
    """For each combination of labels, the utterances before and after screening."""
    labelled = utterances[utterances["screened"]]
    usable = labelled["dropped"].isna().groupby(combinations(labelled["labels"]).rename("label"))
    counts = pd.DataFrame({"labelled": usable.size(), "after screening": usable.sum()})
    return counts.sort_values("labelled", ascending=False, kind="stable").reset_index()


def count_windows(sets: Mapping[str, pd.DataFrame], settings: WindowSettings) -> pd.DataFrame:
    """For each role and label, the clips and their windows after shifting. The first set is the training one."""
    training = next(iter(sets.values()))
    shifts, tables = balancing_shifts(training, settings), []
    for role, clips in sets.items():
        windows = (
            training_windows(clips, settings, seed=0) if clips is training else shifted_windows(clips, shifts, settings)
        )
        labels = combinations(clips["labels"]).rename("label")
        counts = pd.DataFrame({"clips": labels.value_counts(), "windows": labels.iloc[windows["row"]].value_counts()})
        tables.append(counts.assign(shift=(counts.index.map(shifts) * settings.step).round(6), role=role).reset_index())
    return pd.concat(tables)[["role", "label", "shift", "clips", "windows"]]


def count_training(sets: Mapping[str, pd.DataFrame], windows: WindowSettings | None) -> pd.DataFrame:
    """From each condition's training set, each label's utterances, its clips with the mixtures, and any windows."""
    counts: dict[str, pd.Series] = {}
    for condition, clips in sets.items():
        labels = combinations(clips["labels"])
        counts.setdefault("training utterances", clips["utterance"].groupby(labels).nunique())
        counts[f"clips, {condition}"] = labels.value_counts()
        if windows:
            shown = training_windows(clips, windows, seed=0)
            counts[f"windows, {condition}"] = labels.iloc[shown["row"]].value_counts()
    return pd.DataFrame(counts).sort_index().reset_index(names="label").astype({"label": "str"})
