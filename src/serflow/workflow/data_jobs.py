"""An experiment's jobs from labels to feature tables."""

import functools
import math

from serflow.clips import Stretch
from serflow.conditions import CLEAN, snr_of
from serflow.features import FEATURE_SETS, WINDOW_SETTINGS
from serflow.settings.config import Experiment
from serflow.workflow.job import Job
from serflow.workflow.plan import Plan
from serflow.workflow.sources import Sources

SCREENING_THREADS = 8


class DataJobs:
    """Each job is added to the plan when it is first asked for, so clean experiments need no noises."""

    def __init__(self, plan: Plan, sources: Sources, experiment: Experiment) -> None:
        self._plan = plan
        self._sources = sources
        self._experiment = experiment
        self.corpus = sources.corpus(experiment.corpus)
        self.utterances = plan.add(
            "utterances",
            experiment.corpus.format,
            {"labels": self.corpus.labels, "settings": experiment.screening.model_dump()},
            context={"root": str(self.corpus.root)},
            threads=SCREENING_THREADS,
        )
        self.clips = functools.cache(self._clips)
        self.features = functools.cache(self._features)

    @functools.cached_property
    def noises(self) -> Job:
        settings = self._experiment.noise
        root, files = self._sources.noises(settings)
        return self._plan.add("noises", settings.format, {"files": files}, context={"root": str(root)})

    def _clips(self, level: str) -> Job:
        args: dict[str, object] = {"utterances": self.utterances.output}
        after = [self.utterances]
        if level != CLEAN:
            mixing = self._experiment.noise.model_dump(include={"test_share", "seed"})
            args |= {"noises": self.noises.output, "mixing": {"snr": snr_of(level), **mixing}}
            after.append(self.noises)
        return self._plan.add("clips", f"{self._experiment.corpus.format}-{level}", args, after=after)

    def _features(self, feature: str, level: str, stretch: Stretch) -> list[Job]:
        """A job for each shard of one level's table."""
        kind, clips = FEATURE_SETS[feature], self.clips(level)
        args = {
            "extractor": kind.extractor,
            "settings": getattr(self._experiment.features, feature).model_dump(),
            "windows": self._experiment.windows.model_dump(include=WINDOW_SETTINGS[kind.layout]),
            "utterances": self.utterances.output,
            "clips": clips.output,
        }
        name, after, count = f"{feature}-{level}", [self.utterances, clips], self.corpus.size
        if level != CLEAN:
            args |= {
                "noises": self.noises.output,
                "stretch": stretch,
                "test_share": self._experiment.noise.test_share,
            }
            name += f"-{stretch}"
            after.append(self.noises)
            count *= len(self.noises.args["files"])
        shards = math.ceil(count / kind.clips_per_job)
        return [
            self._plan.add(
                "features",
                f"{name}-{shard + 1}of{shards}",
                {**args, "shard": shard, "shards": shards},
                after=after,
                code=[kind.extractor],
                context={"root": str(self.corpus.root)},
            )
            for shard in range(shards)
        ]
