"""Where the models fail: by what the division keeps apart, by speaker and by sex."""

from collections.abc import Iterator

import pandas as pd

from serflow.report.drawing import dot_plot
from serflow.report.exhibits import Exhibit
from serflow.report.findings import CONTEST, Findings
from serflow.report.summary import percent
from serflow.report.words import capitalised, in_words, kept_apart, speech, split_name

MAX_SPEAKERS_DRAWN = 30


def unit_exhibits(findings: Findings) -> Iterator[Exhibit]:
    evaluations = findings.evaluations
    for division, own in evaluations.groupby("division", sort=False):
        if own["unit"].nunique() > 1:
            names = own.apply(findings.label, axis=1)
            names = names if findings.all_clean else names + ", tested on " + own["test_condition"].map(speech)
            kinds = [f"{kept_apart(division, unit)} kept apart" for unit in own["unit"]]
            plot = dot_plot(own.assign(name=names, kind=kinds), findings.axis)
            splits = in_words(dict.fromkeys(split_name(division, unit) for unit in own["unit"]))
            caption = f"How the score depends on what training and testing keep apart: {splits}"
            yield Exhibit(f"units-{division}", caption, plot, findings.marks(own))


def speaker_exhibits(findings: Findings) -> Iterator[Exhibit]:
    """For the leading contest."""
    contest, utterances = findings.alike(CONTEST), findings.utterances.set_index("utterance")
    known = utterances.reindex(columns=["speaker", "sex", "gender"]).astype("str")
    known["sex"] = known["sex"].fillna(known["gender"])
    marks, where = findings.marks(contest), findings.setting(contest.iloc[0])
    for column in ("sex", "speaker"):
        scores = {}
        for _, evaluation in contest.iterrows():
            tested = findings.tested(evaluation)
            values = tested["utterance"].map(known[column]).rename(column)
            if values.notna().any():
                scores[findings.label(evaluation)] = findings.score_by(tested, [values])
        if not scores:
            continue
        counts = tested["utterance"].groupby(values).nunique().rename("utterances")
        table = pd.concat([counts, pd.DataFrame(scores).map(percent)], axis=1).reset_index()
        caption, topic = (
            f"{capitalised(findings.axis)} by {column}: {where}",
            "The score of every test speaker, as a table",
        )
        yield Exhibit(f"{column}-scores", caption, table, marks, column == "speaker", topic)
        if column == "speaker" and len(table) > 1:
            name, best = next(iter(scores.items()))
            dots = best.nsmallest(MAX_SPEAKERS_DRAWN).rename_axis("name").reset_index(name="score")
            dots["kind"] = dots["name"].map(known.groupby("speaker")["sex"].first()).fillna("sex unknown")
            caption = f"{'The hardest' if len(dots) < len(best) else 'The'} {len(dots)} test speakers: {name}, {where}"
            yield Exhibit("speakers", caption, dot_plot(dots, findings.axis), marks)
