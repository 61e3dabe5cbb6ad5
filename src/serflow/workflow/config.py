"""The whole configuration, and its check on entry."""

import difflib
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, ValidationError, model_validator

from serflow.conditions import CLEAN, MATCHED, canonical
from serflow.corpora import CORPORA
from serflow.errors import SerflowError
from serflow.models import canonical_model
from serflow.noises import NOISE_SETS
from serflow.settings.base import OneOrMore, Settings, Share, Some, listed
from serflow.settings.data import CorpusSettings, NoiseSettings, ScreeningSettings, SplittingSettings, WindowSettings
from serflow.settings.features import FeatureSettings
from serflow.settings.models import FineTuningSettings, NetworkSettings, SearchSettings, TrainingSettings
from serflow.splits.divisions import DIVISIONS

RESERVED = ("store", "logs", "mlartifacts", "mlflow.db")
"""These stand beside the experiments' folders."""


def _require(name: str, known: Mapping[str, Any], kind: str) -> str:
    if name not in known:
        raise ValueError(f"unknown {kind} {name!r}; choose from {', '.join(known)}")
    return name


def _named(value: Any) -> Any:
    return {"format": value} if isinstance(value, str) else value


def _switched(value: Any) -> Any:
    """`true` asks for a group's defaults, and `false` for none of it."""
    return {"true": {}, "false": None}.get(str(value).lower(), value)


def _folder_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,79}", name) or name.lower() in RESERVED:
        raise ValueError(
            f"{name!r} cannot name an experiment: use up to 80 letters, digits, '.', '_' and '-', "
            f"and none of {', '.join(RESERVED)}"
        )
    return name


Corpora = Annotated[
    list[Annotated[CorpusSettings, BeforeValidator(_named)]], Field(min_length=1), BeforeValidator(listed)
]
Condition = Annotated[str, AfterValidator(canonical)]
TestCondition = Annotated[str, AfterValidator(lambda name: name if name == MATCHED else canonical(name))]
ModelName = Annotated[str, AfterValidator(canonical_model)]
DivisionName = Annotated[str, AfterValidator(lambda name: _require(name.lower(), DIVISIONS, "division"))]


class ExplainSettings(Settings):
    clips: Annotated[int, Field(ge=2)] = 32


class ReportSettings(Settings):
    audio: bool | None = None
    """None asks for it only with public corpora and noises."""
    mistakes: Annotated[int, Field(ge=0, le=100)] = 6
    pdf: bool = False


class Experiment(Settings):
    corpus: Corpora
    test_corpus: Corpora | None = None
    screening: ScreeningSettings = ScreeningSettings()
    noise: Annotated[NoiseSettings, BeforeValidator(_named)] = NoiseSettings()
    conditions: OneOrMore[Condition] = Field(default=[CLEAN])
    test_conditions: OneOrMore[TestCondition] = Field(default=[MATCHED])
    divisions: OneOrMore[DivisionName] | None = None
    unit: OneOrMore[str] | None = None
    folds: OneOrMore[PositiveInt] | None = None
    seeds: OneOrMore[int] = Field(default=[0])
    splitting: SplittingSettings = SplittingSettings()
    windows: WindowSettings = WindowSettings()
    features: FeatureSettings = FeatureSettings()
    models: OneOrMore[ModelName] = Field(default=["a-capsnet"])
    networks: NetworkSettings = NetworkSettings()
    training: TrainingSettings = TrainingSettings()
    search: Annotated[SearchSettings | None, BeforeValidator(_switched)] = None
    finetune: Annotated[FineTuningSettings | None, BeforeValidator(_switched)] = None
    threshold: Share | Literal["tuned"] | None = None
    final_model: bool = False
    denoise: OneOrMore[bool] = Field(default=[False])
    explain: Annotated[ExplainSettings | None, BeforeValidator(_switched)] = None
    report: ReportSettings = ReportSettings()

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        for corpus in [*self.corpus, *(self.test_corpus or [])]:
            _require(corpus.format, CORPORA, "corpus")
        if self.divisions and bool(self.test_corpus) != (self.divisions == ["cross-corpus"]):
            raise ValueError("test_corpus and divisions: [cross-corpus] go together; leave divisions out")
        _require(self.noise.format, NOISE_SETS, "noise")
        if self.splitting.test_speakers and self.divisions != ["holdout"]:
            raise ValueError("splitting.test_speakers fixes one test side, so it needs divisions: [holdout]")
        return self


class ClusterSettings(Settings):
    cpu_partition: str | None = None
    gpu_partition: str | None = None


class Config(Settings):
    run: Some[str]
    data: Annotated[str, Field(min_length=1)] = "data"
    results: Annotated[str, Field(min_length=1)] = "results"
    tracking_uri: str | None = None
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    jobs_per_gpu: PositiveInt = 1
    cluster: ClusterSettings = ClusterSettings()
    experiments: dict[Annotated[str, AfterValidator(_folder_name)], Experiment]

    @model_validator(mode="after")
    def _experiments_exist(self) -> Self:
        for name in self.run:
            _require(name, self.experiments, "experiment in `run`:")
        return self


def choose_run(given: Mapping[str, Any]) -> dict[str, Any]:
    """What to merge over the configuration, so that one of the user's without `run` runs the experiments it names."""
    named = given.get("experiments")
    return {"run": list(named)} if given.get("run") is None and named and isinstance(named, Mapping) else {}


def check_config(content: Mapping[str, Any]) -> Config:
    """The validated configuration, or an error that names every wrong key."""
    try:
        return Config.model_validate(content)
    except ValidationError as error:
        problems = [_describe(problem) for problem in error.errors()]
        raise SerflowError("\n  ".join(["The configuration is not valid:", *problems])) from None


def _describe(problem: Mapping[str, Any]) -> str:
    where = ".".join(str(part) for part in problem["loc"] if part not in ("[key]", 0))
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(str(problem["loc"][-1]), _keys_beside(problem["loc"]), n=1)
        message = f"unknown key; did you mean {close[0]}?" if close else "unknown key"
    elif problem["type"] != "value_error" and isinstance(problem["input"], str | int | float | None):
        message += f", not {problem['input']!r}"
    return f"{where}: {message}" if where else message


def _keys_beside(location: tuple[Any, ...]) -> list[str]:
    inside_experiment = location[0] == "experiments"
    group: Any = Experiment if inside_experiment else Config
    for key in location[2:-1] if inside_experiment else ():
        if not isinstance(key, int):
            group = next(f.annotation for name, f in group.model_fields.items() if key in (name, f.alias))
        while get_args(group):
            group = get_args(group)[0]
    return [field.alias or name for name, field in getattr(group, "model_fields", {}).items()]
