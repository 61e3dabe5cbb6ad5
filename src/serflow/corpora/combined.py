"""Several corpora as one, over named emotions, or those that they share with each other and with saved models."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from serflow.common.errors import SerflowError
from serflow.corpora.corpus import Corpus, kept
from serflow.corpora.ids import id_key
from serflow.corpora.overview import count_classes, describe_labels
from serflow.corpora.rated import compare_scales
from serflow.corpora.spellings import is_usual, meanings, respell
from serflow.corpora.units import FOLD
from serflow.tasks import task_named
from serflow.tasks.labels import NOT_OFFERED, emotions_of

NAMED_WITHIN_A_POPULATION = ["speaker", "sentence", "recording", "age_sex"]
ALL_ROWS = "All its rows are used. To use only its test set, set `only`, as in only: {split: [test]}."


class Member(NamedTuple):
    """A corpus among others."""

    label: str
    """Unlike any other's."""
    name: str
    population: str
    """The same for corpora that have the same speakers."""
    named: bool
    """Whether its population has a name, which sets it apart from other named ones."""


def combine(
    corpora: Mapping[Member, Corpus],
    models: Mapping[str, Sequence[str]],
    named: Sequence[str] | None,
    *,
    apart: bool = False,
) -> Corpus:
    """`models` has the emotions of each saved model. Unless some are `named`, those that all have are kept.

    Corpora that are scored `apart` need share none, and a single one is named and prefixed as it is among others.
    """
    tasks = [task_named(corpus.task) for corpus in corpora.values()]
    if len({task.has_classes for task in tasks}) > 1:
        raise SerflowError("Some of these corpora have classes, and others dimensions. Set `task` to what all have.")
    corpora, fewest = _spelt_alike(corpora), tasks[0].fewest_emotions
    known = {member.label: emotions_of(kept(corpus.table)) for member, corpus in corpora.items()}
    spelt = sorted(set().union(*known.values()))
    learnt = {f"the model {model}": respell(emotions, spelt) for model, emotions in models.items()}
    if named or apart:
        chosen = set(respell(named, spelt) if named else spelt)
        _check_named(known, learnt, chosen, fewest)
    else:
        chosen = set(spelt).intersection(*known.values(), *learnt.values())
        _check_shared(corpora, known | learnt, chosen, fewest)
    reason = "not chosen" if named else "not shared"
    corpora = {member: _restricted(corpus, chosen, reason) for member, corpus in corpora.items()}
    whole = _pooled(corpora) if len(corpora) > 1 or apart else next(iter(corpora.values()))
    lacking = [
        f"Named in `emotions`, but not in {label}: {', '.join(sorted(absent))}."
        for label, emotions in (known | learnt).items()
        if named and (absent := chosen - set(emotions))
    ]
    scales = []
    if len(corpora) > 1 and not tasks[0].has_classes:
        tables = {member.label: kept(corpus.table) for member, corpus in corpora.items()}
        scales = compare_scales(tables, sorted(chosen), pooled=not apart)
    return replace(whole, remarks=(*whole.remarks, *lacking, *scales))


def count_sets(table: pd.DataFrame) -> int:
    return int(kept(table)["split"].nunique()) if "split" in table else 0


def _spelt_alike(corpora: Mapping[Member, Corpus]) -> dict[Member, Corpus]:
    """An emotion that the corpora spell in several ways gets its usual name."""
    meant = {member: meanings(emotions_of(kept(corpus.table))) for member, corpus in corpora.items()}
    pairs = pd.DataFrame([pair for names in meant.values() for pair in names.items()], columns=["own", "usual"])
    everywhere = set.intersection(*map(set, meant.values()))
    differing = pairs[(pairs.groupby("usual")["own"].transform("nunique") > 1) & ~pairs["own"].isin(everywhere)]
    return {
        member: _renamed(corpora[member], {own: names[own] for own in differing["own"] if names.get(own, own) != own})
        for member, names in meant.items()
    }


def _renamed(corpus: Corpus, names: Mapping[str, str]) -> Corpus:
    if not names:
        return corpus
    table = corpus.table.rename(columns={f"share_{old}": f"share_{new}" for old, new in names.items()})
    table["labels"] = table["labels"].map(lambda cell: sorted(names.get(emotion, emotion) for emotion in cell))
    remark = f"Taking {', '.join(f'{old} as {new}' for old, new in names.items())}."
    return replace(corpus, table=table, remarks=(*corpus.remarks, remark))


def _listing(known: Mapping[str, Sequence[str]]) -> str:
    return "; ".join(f"{label} has {', '.join(emotions)}" for label, emotions in known.items())


def _check_named(
    known: Mapping[str, Sequence[str]], learnt: Mapping[str, Sequence[str]], named: set[str], fewest: int
) -> None:
    if unknown := sorted(named.difference(*known.values())):
        raise SerflowError(f"emotions names {', '.join(unknown)}, which no corpus has: {_listing(known)}.")
    if fewest == 1 and (lacking := {label: own for label, own in {**known, **learnt}.items() if named - set(own)}):
        raise SerflowError(f"Every corpus and saved model must have each of the dimensions: {_listing(lacking)}.")
    if len(named) < fewest:
        raise SerflowError(f"emotions must name two or more: {_listing(known)}.")
    if idle := {label: emotions for label, emotions in known.items() if named.isdisjoint(emotions)}:
        raise SerflowError(f"emotions would leave nothing of a corpus: {_listing(idle)}.")
    if idle := {label: emotions for label, emotions in learnt.items() if len(named.intersection(emotions)) < fewest}:
        raise SerflowError(f"emotions must name two or more that a saved model has: {_listing(idle)}.")


def _check_shared(
    corpora: Mapping[Member, Corpus], known: Mapping[str, Sequence[str]], shared: set[str], fewest: int
) -> None:
    """Emotions that only some have are left out, but not most of a corpus for what may be a matter of spelling."""
    advice = "Spell the same emotion alike everywhere, as with corpus.rename, or list those to keep in `emotions`."
    if len(shared) < fewest:
        raise SerflowError(f"The corpora and saved models must share two emotions or more: {_listing(known)}. {advice}")
    unshared = [rest for emotions in known.values() if (rest := set(emotions) - shared)]
    if len(unshared) < 2 or all(map(is_usual, set().union(*unshared))):
        return
    for member, corpus in corpora.items():
        if (lost := kept(corpus.table)["labels"].map(shared.isdisjoint)).mean() > 0.5:
            raise SerflowError(
                f"{member.label} would lose {lost.sum()} of its {len(lost)} utterances, since only "
                f"{', '.join(sorted(shared))} are shared: {_listing(known)}. {advice}"
            )


def _restricted(corpus: Corpus, emotions: Collection[str], reason: str) -> Corpus:
    """Other emotions are taken out of the labels, and an utterance that is left without any is dropped."""
    every = kept(corpus.table)["labels"].explode()
    others = count_classes(every[~every.isin(emotions)])
    labels = corpus.table["labels"].map(lambda cell: [emotion for emotion in cell if emotion in emotions])
    some = labels.map(len) > 0
    table = _dropping(corpus.table, ~some, f"emotion {reason}")
    remarks = (*corpus.remarks, f"{reason.capitalize()}: {others}.") if others else corpus.remarks
    return Corpus(table.assign(labels=labels.where(some, table["labels"])), corpus.task, remarks=remarks)


def _pooled(corpora: Mapping[Member, Corpus]) -> Corpus:
    """Ids get their population's name in front, since speaker 03 of one need not be speaker 03 of another."""
    tasks = {corpus.task for corpus in corpora.values()}
    task = task_named(min(tasks) if len(tasks) == 1 else "classes")
    tables, remarks = [], []
    for member, corpus in corpora.items():
        table = corpus.table.assign(corpus=member.name, population=member.population, population_named=member.named)
        if corpus.task != task.name:
            # Some votes may be for emotions that are not shared, so only a sole label counts.
            table = task.relabel(table.drop(columns=table.filter(regex="^share_").columns))
        remarks.append(" ".join([f"{member.label}: {describe_labels(table)}", *corpus.remarks]))
        tables.append(table.assign(utterance=f"{member.label}/" + table["utterance"]))
    table = pd.concat(tables, ignore_index=True)
    every = set(emotions_of(kept(table)))
    table[NOT_OFFERED] = [
        absent for own in tables for absent in [sorted(every.difference(emotions_of(kept(own))))] * len(own)
    ]
    if FOLD in table and kept(table)[FOLD].hasnans:
        remarks.append("Only some of these corpora give folds, so those are not followed.")
    if 0 in (sets := {member.label: count_sets(corpus.table) for member, corpus in corpora.items()}).values():
        unfollowed = "is not followed, since another corpus has none."
        remarks += [f"The split of {label} {unfollowed} {ALL_ROWS}" for label, count in sets.items() if count > 1]
    speakers = _keys(table["speaker"])
    for column in table.filter(NAMED_WITHIN_A_POPULATION):
        ids = table[column].astype("str")
        table[column] = table["population"] + "/" + ids.groupby([table["population"], _keys(ids)]).transform("first")
    if "recording" in table:
        table["recording"] = table["recording"].fillna(table["utterance"])
    # An id of a corpus without a name may be the same person in any other corpus.
    doubtful = speakers.isin(speakers[~table["population_named"]].dropna())
    table["speaker_group"] = table["speaker"].mask(doubtful, table["speaker"].groupby(speakers).transform("first"))
    if table["population"].nunique() > 1 and speakers.count() and not table["population_named"].all():
        remarks.append(
            "Whether these corpora share speakers is unknown, so equal ids are kept together. "
            "Give them the same `name` if they do, and different names if not."
        )
    return replace(Corpus.of(table, task=task.name), remarks=tuple(remarks))


def _keys(ids: pd.Series) -> pd.Series:
    return ids.map({name: id_key(name) for name in ids.dropna().unique()}).astype("str")


def _dropping(table: pd.DataFrame, rows: pd.Series, reason: str) -> pd.DataFrame:
    return table.assign(dropped=table["dropped"].mask(rows & table["dropped"].isna(), reason))
