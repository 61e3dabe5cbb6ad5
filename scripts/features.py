import pkgutil
from pathlib import Path

import numpy as np

from serflow.clips import render
from serflow.features.extractor import build_extractor
from serflow.features.tables import write_features
from serflow.jobs.job import Job, run_job
from serflow.progress import Progress


def main(job: Job) -> None:
    args = job.args
    clips = job.table(args["clips"])
    clips = clips.iloc[np.array_split(np.arange(len(clips)), args["shards"])[args["shard"]]]
    mixing = {key: args[key] for key in ("stretch", "test_share") if key in args}
    noises = job.table(args["noises"]) if mixing else None
    sounds = render(clips, job.table(args["utterances"]), Path(job.context["root"]), noises=noises, **mixing)
    if args["cut"]:
        sounds = map(pkgutil.resolve_name(args["cut"]), sounds)
    encoder = {}
    if "checkpoint" in job.context:
        from serflow.devices import prepare_device  # The other feature sets start without PyTorch.

        device = prepare_device(**job.context["device"], threads=job.threads)
        encoder = {"checkpoint": job.context["checkpoint"], "device": device.type}
    extractor = build_extractor(args["extractor"], args["settings"], args["denoising"], **args["windows"], **encoder)
    names = Progress(job.title).counting(clips["clip"], "clips")
    write_features(job.target, extractor.columns, zip(names, extractor.each(sounds), strict=True))


if __name__ == "__main__":
    run_job(main)
