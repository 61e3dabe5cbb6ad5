"""Settings of the steps from raw files to divided clips."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat

from serflow.settings.base import OneOrMore, Settings, Share


class CorpusSettings(Settings):
    format: str
    path: str | None = None


class ScreeningSettings(Settings):
    min_loudness_db: float | None = None
    trim_db: PositiveFloat | None = None
    min_seconds: NonNegativeFloat = 0.1
    max_broken_share: Annotated[float, Field(ge=0, le=1)] = 0.05


class NoiseSettings(Settings):
    format: str = "noisex92"
    path: str | None = None
    kinds: OneOrMore[str] | None = None
    snrs: OneOrMore[Annotated[float, Field(gt=-100, lt=100)]] = Field(default=[-10, -5, 0, 5, 10])
    test_share: Share = 0.3
    seed: int = 0


class SplittingSettings(Settings):
    n_folds: Annotated[int, Field(ge=2)] = 5
    test_share: Share = 0.2
    validation_share: Share = 0.125
    test_speakers: OneOrMore[str] | None = None
