"""Whole commands at the A-CapsNet paper's size."""

import numpy as np
import soundfile

from benchmarks import inputs
from benchmarks.timing import row, workflow

NOISES = 15


def compare(data, scratch):
    planning = workflow(scratch, data, {"run": "emodb-capsnet"}, "-n")
    yield row("planning `emodb-capsnet`'s 240 trainings, as a dry run", planning)

    (scratch / "noises").mkdir()
    for number, samples in enumerate(np.resize(inputs.noises(data)["samples"].to_numpy(), NOISES)):
        soundfile.write(scratch / "noises" / f"{number}.wav", samples, 16_000, "FLOAT")
    noisy = {"corpus": "emodb", "noise": {"format": "folder", "path": "noises"}, "conditions": "multi", "unit": "clip"}
    config = {"run": "noisy", "experiments": {"noisy": noisy}}
    yield row("from raw EMODB to the features of 40,125 noisy clips", workflow(scratch, data, config, "features"))
    yield row("the same again, with nothing to do", workflow(scratch, data, config, "features"))
