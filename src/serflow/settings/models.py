"""Settings of the networks and of their training."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from serflow.settings.base import Settings


class CapsNetSettings(Settings):
    channels: PositiveInt = 128
    capsule_width: PositiveInt = 16
    routing_iterations: PositiveInt = 3
    leaky_slope: Annotated[float, Field(ge=0, lt=1)] = 0.3
    margin: Annotated[float, Field(ge=0, lt=0.5)] = 0.1
    absent_weight: NonNegativeFloat = 0.5


class NetworkSettings(Settings):
    a_capsnet: CapsNetSettings = Field(default=CapsNetSettings(), alias="a-capsnet")


class TrainingSettings(Settings):
    epochs: PositiveInt = 40
    patience: PositiveInt = 8
    min_epoch_examples: PositiveInt = 3000
    batch_size: Annotated[int, Field(ge=2)] = 128
    learning_rate: PositiveFloat = 0.001
    warmup_steps: PositiveInt = 30
    decay: Annotated[float, Field(gt=0, le=1)] = 0.5
    decay_patience: PositiveInt = 3
    precision: Literal["auto", "float32"] = "auto"
    threads: PositiveInt = 1
