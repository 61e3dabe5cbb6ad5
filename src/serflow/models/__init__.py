"""The models by name. Their settings stand under the same name in `NetworkSettings`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Architecture:
    network: str
    """A `serflow.models.network.Network`, as `module:class`."""
    feature: str


MODELS = {
    "a-capsnet": Architecture("serflow.models.capsnet:CapsNet", "frames"),
}
