"""model.json: what a saved model is, and how its input is made."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, FiniteFloat, PositiveFloat, PositiveInt, ValidationError

from serflow.conditions import canonical
from serflow.encoders.checkpoints import CONFIG
from serflow.encoders.checkpoints import WEIGHTS as ENCODER_WEIGHTS
from serflow.errors import SerflowError
from serflow.features import FEATURE_SETS
from serflow.files import read_json, write_text
from serflow.settings.data import WindowSettings
from serflow.store.run_files import HEARD, WEIGHTS
from serflow.windows import to_samples

CARD, MLMODEL = "model.json", "MLmodel"
FORMAT = 2
"""Format 1 lacks the checksums, and is read as it is."""
FileName = Annotated[str, Field(pattern=r"^[\w+-]+$")]
PYFUNC = {"loader_module": "serflow.saved.serving", "data": "."}
"""The flavour in the folder's MLmodel file."""


class Feature(BaseModel):
    kind: str
    """Its name in `serflow.features.FEATURE_SETS`."""
    settings: dict[str, Any]
    windows: dict[str, Any]
    denoising: dict[str, Any] | None = None

    def window_steps(self, windows: WindowSettings) -> tuple[int, int]:
        """Its steps from one position on the grid to the next, and in a window."""
        if (layout := FEATURE_SETS[self.kind].layout) != "frames":
            return int(layout == "windows"), 1
        hop, step, length = self.settings["hop_length"], to_samples(windows.step), to_samples(windows.seconds)
        if step % hop or length % hop:
            raise SerflowError(
                f"windows.step and windows.seconds must be whole numbers of {self.kind}'s hop of {hop} samples."
            )
        return step // hop, length // hop


class TrainedOn(BaseModel):
    corpus: str
    condition: Annotated[str, AfterValidator(canonical)]
    synthetic: bool


class Card(BaseModel):
    format: int = FORMAT
    made_by: str
    model: str
    emotions: list[str]
    multilabel: bool
    features: dict[FileName, Feature]
    encoders: dict[FileName, PositiveInt]
    """How many layers each has. A pooled feature is named as its encoder is."""
    windows: WindowSettings | None
    trim_db: PositiveFloat | None
    longest_seconds: FiniteFloat
    """Of the training utterances."""
    trained_on: TrainedOn
    scores: list[dict[str, Any]]
    """Of the same recipe in the experiment's folds. The final model itself has no data left to be tested on."""
    checksums: dict[str, int] = {}
    """The CRC-32 of each of its `fixed_files`."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / CARD).is_file():
            raise SerflowError(
                f"{folder} is not a saved model: it has no {CARD}. "
                "An experiment with final_model: true saves one in results/<experiment>/models/<model>."
            )
        try:
            content = read_json(folder / CARD)
            if content["format"] > FORMAT:
                raise SerflowError(
                    f"{folder} has format {content['format']}, and this serflow reads {FORMAT}. Upgrade serflow."
                )
            return cls.model_validate(content)
        except (ValidationError, ValueError, KeyError, TypeError) as error:
            raise SerflowError(f"{folder / CARD} is damaged: {error}") from None

    def write(self, folder: Path) -> None:
        write_text(folder / CARD, self.model_dump_json(indent=1))

    @property
    def fixed_files(self) -> list[str]:
        """Those that nobody has reason to edit."""
        parts = [encoder_folder(Path(), name) / file for name in self.encoders for file in (CONFIG, ENCODER_WEIGHTS)]
        return [WEIGHTS, HEARD, *map(str, parts)]

    def checkpoints(self, folder: Path) -> dict[str, str]:
        return {name: str(encoder_folder(folder, name)) for name in self.encoders}


def encoder_folder(folder: Path, name: str) -> Path:
    return folder / "encoders" / name
