import itertools

import numpy as np
import pandas as pd
import pytest
from corpus_files import measure_overlap
from hypothesis import given, settings
from hypothesis import strategies as st

from serflow.common.errors import SerflowError
from serflow.common.partition import partition
from serflow.corpora.units import UNIT_GROUP
from serflow.evaluation.splits.divisions import DIVISIONS, division_named
from serflow.evaluation.splits.folds import Divider, Fold, count_folds
from serflow.evaluation.splits.settings import SplittingSettings
from serflow.tasks import task_named

LEVELS = ["snr0", "snr5"]
ROLES = ("train", "validation", "test")


def corpus(sizes, seed=0):
    speakers = np.repeat([f"{index:02}" for index in range(len(sizes))], sizes)
    emotions = np.random.default_rng(seed).choice(["anger", "fear", "neutral"], len(speakers), p=[0.6, 0.3, 0.1])
    table = pd.DataFrame({"speaker": speakers, "labels": [[emotion] for emotion in emotions]})
    return table.assign(utterance=[f"u{index}" for index in table.index], sentence=None, dropped=None, screened=True)


def divided(utterances, division, unit, number, seed=0, levels=LEVELS, **splitting):
    mixed = utterances[["utterance"]].merge(pd.DataFrame({"noise": ["a", "b", "c"]}), how="cross")
    clips = {level: mixed.assign(clip=mixed.utterance + mixed.noise + level, snr=0, bandwidth=0) for level in levels}
    clips = {level: table.assign(clip_key=table["clip"]) for level, table in clips.items()}
    fold = Fold(division_named(division), unit, seed, number, SplittingSettings(**splitting))
    return Divider(utterances, clips.get, fold, task_named("classes")).select(levels, *ROLES)


@given(
    st.lists(st.integers(1, 30), min_size=8, max_size=12),
    st.sampled_from(
        [name for name, division in DIVISIONS.items() if not division.scheme.startswith(("given", "whole"))]
    ),
    st.sampled_from(["speaker", "utterance", "clip"]),
    st.integers(0, 1000),
)
def test_nothing_crosses_a_division_whose_unit_forbids_it(sizes, division, unit, seed):
    unit = "speaker" if division == "loso" else unit
    utterances = corpus(sizes, seed)
    count = count_folds(DIVISIONS[division], unit, len(sizes), SplittingSettings())
    folds = [divided(utterances, division, unit, number + 1, seed) for number in range(count)]
    for fold in folds:
        assert set(fold.role) == set(ROLES)
        assert len(fold) == 6 * len(utterances)
        for whole in {"speaker": ["speaker", "utterance"], "utterance": ["utterance"], "clip": ["clip"]}[unit]:
            assert (fold.groupby(whole).role.nunique() == 1).all()
    if DIVISIONS[division].pools:
        assert sorted(pd.concat(folds).query("role == 'test'")["clip"]) == sorted(folds[0]["clip"])


@pytest.mark.parametrize("division", ["edrd", "edcv"])
def test_stratified_divisions_give_each_emotion_its_share(division):
    clips = divided(corpus([50] * 10), division, "utterance", 2).drop_duplicates("utterance")
    counts = pd.crosstab(clips.labels.str[0], clips.role)
    for role, share in {"train": 0.7, "validation": 0.1, "test": 0.2}.items():
        assert (abs(counts[role] - share * counts.sum(axis=1)) <= 1).all()


@pytest.mark.parametrize("division", ["eird", "edrd"])
def test_repeats_and_seeds_draw_other_speakers(division):
    utterances = corpus([49, 58, 43, 38, 55, 35, 61, 69, 56, 71])

    def tested(number, seed):
        return frozenset(divided(utterances, division, "speaker", number, seed).query("role == 'test'").speaker)

    assert len({tested(number, 0) for number in range(1, 6)}) >= 4
    assert len({tested(1, seed) for seed in range(5)}) >= 4
    assert tested(1, 0) == tested(1, 0)


def test_a_clips_role_does_not_depend_on_the_other_levels():
    alone, pooled = (divided(corpus([9] * 5), "eicv", "clip", 1, levels=levels) for levels in (["snr5"], LEVELS))
    assert alone.role.tolist() == pooled.role[len(alone) :].tolist()


def test_named_test_speakers():
    clips = divided(corpus([9] * 6), "holdout", "speaker", 1, test_speakers=["01", "04"])
    assert set(clips.query("role == 'test'").speaker) == {"01", "04"}


@given(st.integers(0, 1000))
def test_a_giant_group_does_not_swamp_the_test_set(seed):
    groups = corpus([1000, 780] + [45] * 57).speaker
    tested = groups[partition(groups, None, [0.8, 0.2], seed) == 1]
    assert not tested.isin(["00", "01"]).any()
    assert len(tested) / len(groups) == pytest.approx(0.2, abs=0.02)


def test_too_few_speakers():
    with pytest.raises(SerflowError, match="at least 5 of them, and the corpus has 4"):
        divided(corpus([9] * 4), "edcv", "speaker", 1)


def test_overlap_is_counted_or_unknown():
    training = pd.DataFrame({"speaker": ["a", "a", "b"], "utterance": ["1", "2", "3"], "sentence": None})
    test = pd.DataFrame({"speaker": ["b", "c", "c"], "utterance": ["4", "5", "5"], "sentence": None})
    assert measure_overlap(training, test) == {
        "test_speakers": 2, "shared_speakers": 1,
        "test_utterances": 2, "shared_utterances": 0,
        "test_sentences": None, "shared_sentences": None,
    }  # fmt: skip


@settings(max_examples=20)
@given(
    st.sampled_from(["edrd", "edcv", "loso", "holdout"]),
    st.sampled_from(["speaker", "utterance"]),
    st.integers(1, 20),
    st.integers(0, 1000),
)
def test_copies_cross_no_division_whoever_they_are_listed_under(division, unit, pairs, seed):
    unit, utterances = "speaker" if division == "loso" else unit, corpus([12] * 7, seed)
    copies = np.random.default_rng(seed).permutation(utterances.index)[: 2 * pairs]
    utterances["copy_group"] = utterances.utterance[copies[::2].repeat(2)].set_axis(copies)
    count = count_folds(DIVISIONS[division], unit, 7, SplittingSettings())
    folds = [divided(utterances, division, unit, number + 1, seed, ["snr0"]) for number in range(count)]
    for fold in folds:
        test, training = fold[fold.role == "test"], fold[fold.role != "test"]
        assert set(fold.role) == set(ROLES)
        assert (fold.groupby("copy_group").role.nunique() == 1).all()
        assert (training.groupby("copy_group")[UNIT_GROUP].nunique() == 1).all()
        assert set(test[unit]).isdisjoint(training[unit])
        assert measure_overlap(training, test)["shared_utterances"] == 0
    if DIVISIONS[division].pools:
        tested = pd.concat(folds).query("role == 'test' and noise == 'a'")
        assert sorted(tested.utterance) == sorted(utterances.utterance)


def test_two_ids_that_share_a_recording_are_kept_together():
    utterances = corpus([9] * 6)
    utterances.loc[[0, 9], "copy_group"] = "u0"
    utterances.loc[9, "dropped"] = "copy of another recording"
    assert set(divided(utterances, "loso", "speaker", 1).speaker) == {"00", "02", "03", "04", "05"}
    for number in range(1, 6):
        roles = divided(utterances, "edcv", "speaker", number).groupby("speaker").role.agg(set)
        assert roles["00"] == roles["01"]


def test_a_given_split_is_followed_and_its_copies_are_counted():
    utterances = corpus([4] * 4).assign(split=["train"] * 8 + ["test"] * 8)
    utterances.loc[[0, 8], "copy_group"] = "u0"
    clips = divided(utterances, "fixed", "speaker", 1)
    counts = measure_overlap(clips[clips.role != "test"], clips[clips.role == "test"])
    assert (counts["shared_utterances"], counts["test_utterances"]) == (1, 8)
    assert (counts["shared_speakers"], counts["test_speakers"]) == (1, 2)


@pytest.mark.parametrize("division", ["holdout", "edcv", "loso"])
def test_known_speakers_stay_whole_among_utterances_without_one(division):
    utterances = corpus([20] * 10 + [300])
    utterances["speaker"] = utterances.speaker.mask(utterances.speaker == "10")
    clips = divided(utterances, division, "speaker", 1)
    test = clips[clips.role == "test"]
    assert (clips.groupby("speaker").role.nunique() == 1).all()
    assert test.speaker.nunique() == (1 if division == "loso" else 2)
    assert test.speaker.hasnans == (division != "loso")
    assert measure_overlap(clips[clips.role != "test"], test)["shared_speakers"] is None


def test_unseen_noises_are_the_only_ones_tested_and_never_trained_on():
    clips = divided(corpus([9] * 5), "loso", "speaker", 1, unseen_noises=["b"])
    assert clips.groupby("role").noise.agg(set).to_dict() == {
        "test": {"b"},
        "train": {"a", "c"},
        "validation": {"a", "c"},
    }


def pooled(*speakers, seed=0):
    """Corpora a, b and so on, with twelve utterances of each of their speakers."""
    tables = [
        corpus([12] * len(own), seed).assign(corpus=name, speaker=np.repeat(list(own), 12))
        for name, own in zip("abc", speakers, strict=False)
    ]
    table = pd.concat(tables, ignore_index=True)
    return table.assign(utterance=table.corpus + table.utterance, speaker_group=table.speaker)


@pytest.mark.parametrize(
    ("speakers", "trained", "inner_groups"),
    [
        (["12", "3456"], "3456", 4),
        (["12", "3"], "3", 12),
        (["12", "345", "678"], "345678", 2),
        (["12", "234", "156"], "3456", 2),
        (["12", "345", "345"], "345", 3),
    ],
)
def test_a_left_out_corpus_takes_its_speakers_along_and_all_the_others_are_trained_on(speakers, trained, inner_groups):
    clips = divided(pooled(*speakers), "loso", "corpus", 1)
    test, training = clips[clips.role == "test"], clips[clips.role != "test"]
    assert (set(test.corpus), len(test), set(test.group)) == ({"a"}, 6 * 24, {"1", "2"})
    assert set(training.speaker) == set(trained)
    assert set(training.query("role == 'train'").corpus) == set(clips.corpus) - {"a"}
    assert 0 < training.role.eq("validation").mean() < 0.4
    assert training[UNIT_GROUP].nunique() == inner_groups


def test_a_copy_across_corpora_costs_one_speaker_and_the_same_speakers_leave_nothing():
    utterances = pooled("12", "345", "678")
    utterances.loc[[0, 24], "copy_group"] = "au0"
    assert set(divided(utterances, "loso", "corpus", 1).speaker) == set("1245678")
    with pytest.raises(SerflowError, match="only the tested one's speakers or recordings"):
        divided(pooled("123", "123"), "loso", "corpus", 1)


@settings(max_examples=4)
@given(st.sampled_from([("123456", "789", "xy"), ("12345", "12345", "34xyz")]), st.integers(0, 1000))
def test_each_row_of_the_matrix_trains_on_one_corpus_and_tests_the_same_unseen_speakers(speakers, seed):
    utterances, tested = pooled(*speakers, seed=seed), set()
    for name in "abc":
        folds = [divided(utterances, f"train-on-{name}", "speaker", n, seed, ["snr0"], n_folds=3) for n in (1, 2, 3)]
        for fold in folds:
            test, training = fold[fold.role == "test"], fold[fold.role != "test"]
            assert (set(training.corpus), set(fold.role)) == ({name}, set(ROLES))
            assert set(training.speaker).isdisjoint(test.speaker)
        tested.add(tuple(frozenset(fold.query("role == 'test'").utterance) for fold in folds))
    (sets,) = tested
    assert sorted(itertools.chain(*sets)) == sorted(utterances.utterance)
