"""An experiment's jobs from labels to feature tables."""

import functools
import math
from typing import Any

from serflow.clips import Stretch
from serflow.conditions import CLEAN, snr_of
from serflow.encoders.checkpoints import Checkpoint
from serflow.errors import SerflowError
from serflow.features import FEATURE_SETS, SPEECH_ONLY
from serflow.features.extractor import DENOISED
from serflow.jobs.job import Job
from serflow.saved.card import Feature
from serflow.workflow.config import Experiment
from serflow.workflow.plan import Plan
from serflow.workflow.sources import Sources

SCREENING_THREADS = 8


class DataJobs:
    """Each job is added to the plan when it is first asked for, so clean experiments need no noises."""

    def __init__(self, plan: Plan, sources: Sources, experiment: Experiment) -> None:
        self._plan = plan
        self._sources = sources
        self._experiment = experiment
        self.corpus = sources.corpus(experiment)
        self.utterances = plan.add(
            "utterances",
            self.corpus.name,
            {"labels": self.corpus.labels, "settings": experiment.screening.model_dump()},
            context={"root": str(self.corpus.root)},
            threads=SCREENING_THREADS,
        )
        self.clips = functools.cache(self._clips)

    @functools.cached_property
    def noises(self) -> Job:
        settings = self._experiment.noise
        root, files = self._sources.noises(settings)
        unseen = self._experiment.splitting.unseen_noises
        if not set(unseen) < set(files):
            raise SerflowError(f"splitting.unseen_noises must name some, and not all, of {', '.join(files)}.")
        return self._plan.add("noises", settings.format, {"files": files}, context={"root": str(root)})

    def _clips(self, level: str) -> Job:
        args: dict[str, object] = {"utterances": self.utterances.output}
        after = [self.utterances]
        if level != CLEAN:
            mixing = self._experiment.noise.model_dump(include={"test_share", "seed", "per_utterance"})
            args |= {"noises": self.noises.output, "mixing": {"snr": snr_of(level), **mixing}}
            after.append(self.noises)
        return self._plan.add("clips", f"{self.corpus.name}-{level}", args, after=after)

    def count_clips(self, level: str) -> int:
        """Before screening."""
        if level == CLEAN:
            return self.corpus.size
        kinds = len(self.noises.args["files"])
        return self.corpus.size * min(kinds, self._experiment.noise.per_utterance or kinds)

    def features(
        self,
        name: str,
        feature: Feature,
        level: str,
        stretch: Stretch,
        encoder: Checkpoint | None,
        device: dict[str, Any],
    ) -> list[Job]:
        """A job for each shard of one level's table."""
        kind, clips = FEATURE_SETS[feature.kind], self.clips(level)
        args: dict[str, object] = {
            "extractor": kind.extractor,
            "cut": SPEECH_ONLY if kind.speech_only else None,
            "settings": feature.settings,
            "windows": feature.windows,
            "denoising": feature.denoising,
            "encoder": encoder and encoder.identity,
            "utterances": self.utterances.output,
            "clips": clips.output,
        }
        name, after, count = f"{name}-{level}", [self.utterances, clips], self.count_clips(level)
        if level != CLEAN:
            args |= {
                "noises": self.noises.output,
                "stretch": stretch,
                "test_share": self._experiment.noise.test_share,
            }
            name += f"-{stretch}"
            after.append(self.noises)
        # Shards grow along with their number, so that starting jobs stays a small part of a large table's time.
        shards = math.ceil(min(count / kind.clips_per_job, 2 * math.sqrt(count / kind.clips_per_job)))
        located = {"checkpoint": str(encoder.folder), "device": device} if encoder else {}
        return [
            self._plan.add(
                "features",
                f"{name}-{shard + 1}of{shards}",
                {**args, "shard": shard, "shards": shards},
                after=after,
                code=[
                    kind.extractor,
                    *([SPEECH_ONLY] if kind.speech_only else []),
                    *([encoder.family] if encoder else []),
                    *([DENOISED] if feature.denoising else []),
                ],
                context={"root": str(self.corpus.root), **located},
            )
            for shard in range(shards)
        ]
