"""Settings of the networks and of their training."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from serflow.settings.base import Settings


class CapsNetSettings(Settings):
    channels: PositiveInt = 128
    capsule_width: PositiveInt = 16
    routing_iterations: PositiveInt = 3
    leaky_slope: Annotated[float, Field(ge=0, lt=1)] = 0.01
    squash_primary: bool = True
    margin: Annotated[float, Field(ge=0, lt=0.5)] = 0.1
    absent_weight: NonNegativeFloat = 0.5


class NetworkSettings(Settings):
    a_capsnet: CapsNetSettings = Field(default=CapsNetSettings(), alias="a-capsnet")


class TrainingSettings(Settings):
    epochs: PositiveInt = 60
    patience: PositiveInt = 8
    batch_size: PositiveInt = 128
    learning_rate: PositiveFloat = 0.001
    decay: Annotated[float, Field(gt=0, le=1)] = 0.5
    decay_patience: PositiveInt = 3
    precision: Literal["auto", "float32"] = "auto"
    threads: PositiveInt = 1
