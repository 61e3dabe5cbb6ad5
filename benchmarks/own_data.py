"""Reading users' own corpora: a large table of ratings, and many segments of one long recording."""

import numpy as np
import pandas as pd
import soundfile

from benchmarks import inputs
from benchmarks.timing import row, workflow
from serflow import audio

EMOTIONS = ["anger", "joy", "neutral", "sadness"]
RATERS, SEGMENT_SECONDS = 5, 3


def run(scratch, table, target):
    table.to_csv(scratch / "labels.csv", index=False)
    config = {"run": "mine", "experiments": {"mine": {"corpus": {"format": "table", "path": "labels.csv"}}}}
    return workflow(scratch, scratch, config, target)


def compare(data, scratch):
    rng = np.random.default_rng(0)
    for count in (1000, 100_000):
        names = [f"{number}.wav" for number in range(count)]
        for name in names:
            (scratch / name).touch()
        table = pd.MultiIndex.from_product([names, range(RATERS)], names=["path", "rater"]).to_frame()
        table["emotion"] = rng.choice(EMOTIONS, len(table))
        yield row(f"`labels`, {len(table):,} ratings of {count:,} files", run(scratch, table, "labels"))
    root, utterances = inputs.emodb_utterances(data)
    speech = np.concatenate([audio.load(root / path) for path in utterances["path"]])
    soundfile.write(scratch / "hour.mp3", np.resize(speech, 3600 * 16_000), 16_000)
    starts = np.arange(0, 3600, SEGMENT_SECONDS)
    table = pd.DataFrame({"path": "hour.mp3", "start": starts, "end": starts + SEGMENT_SECONDS})
    table["emotion"] = rng.choice(EMOTIONS, len(table))
    yield row(f"`utterances`, {len(table):,} segments of an hour's MP3", run(scratch, table, "utterances"))
