"""The feature sets by name. Their settings stand under the same name in `FeatureSettings`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FeatureSet:
    extractor: str
    """A `serflow.features.extractor.Extractor`, as `module:class`."""
    clips_per_job: int


FEATURE_SETS = {
    "frames": FeatureSet("serflow.features.frames:Frames", clips_per_job=20_000),
}
