"""Settings of the steps from raw files to divided clips."""

import codecs
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from serflow.settings.base import OneOrMore, Settings, Share, Some

Emotion = Annotated[str, AfterValidator(str.lower)]


def _known_encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name.removesuffix("-sig")
    except LookupError:
        raise ValueError(f"unknown encoding {name!r}") from None


def _one_group(pattern: str) -> str:
    try:
        if re.compile(pattern).groups == 1:
            return pattern
    except re.error:
        pass
    raise ValueError("must be a regular expression with one group, the speaker, in parentheses")


class ColumnSettings(Settings):
    """The headers of a user's table, where they are not these."""

    path: str | None = None
    speaker: str | None = None
    emotion: str | None = None
    rater: str | None = None
    raters: OneOrMore[str] | None = None
    start: str | None = None
    end: str | None = None
    split: str | None = None


class CorpusSettings(Settings):
    """None leaves a choice to the corpus."""

    format: str
    name: Annotated[str, Field(pattern=r"^\w[\w.-]{0,39}$")] | None = None
    path: str | None = None
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    labels: Literal["votes", "acted"] | None = None
    agreement: Annotated[float, Field(gt=0, le=1)] = 0.4
    ignored: Some[Emotion] | None = None
    excluded: list[list[Emotion]] | None = None
    columns: ColumnSettings = ColumnSettings()
    sheet: str | None = None
    speaker_pattern: Annotated[str, AfterValidator(_one_group)] | None = None

    @model_validator(mode="after")
    def _fits_the_format(self) -> Self:
        if self.format in ("table", "folders") and not self.path:
            raise ValueError(f"the format {self.format} needs a path")
        for key, needed in {"columns": "table", "sheet": "table", "speaker_pattern": "folders"}.items():
            if self.format != needed and getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"{key} is for the format {needed}")
        return self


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
    per_utterance: PositiveInt | None = None
    test_share: Share = 0.3
    seed: int = 0


class SplittingSettings(Settings):
    n_folds: Annotated[int, Field(ge=2)] = 5
    test_share: Share = 0.2
    validation_share: Share = 0.125
    test_speakers: OneOrMore[str] | None = None
    unseen_noises: Some[str] = Field(default=[])


class WindowSettings(Settings):
    seconds: Annotated[float, Field(ge=0.1, le=60)] = 3
    step: Annotated[float, Field(ge=0.001)] = 0.1
    scoring_step: PositiveFloat = 0.5
    padding: Literal["repeat", "zeros"] = "repeat"
    balance: bool = True
    per_label: PositiveInt | None = None

    @model_validator(mode="after")
    def _on_the_grid(self) -> Self:
        steps = self.scoring_step / self.step
        if round(steps) < 1 or abs(steps - round(steps)) > 1e-6:
            raise ValueError(f"scoring_step ({self.scoring_step:g}) must be a multiple of step ({self.step:g})")
        if self.per_label and not self.balance:
            raise ValueError("per_label needs balance: true")
        return self
