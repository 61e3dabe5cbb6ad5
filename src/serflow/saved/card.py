"""model.json: what a saved model is, and how its input is made."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from serflow.conditions import canonical
from serflow.errors import SerflowError
from serflow.files import read_json, write_text
from serflow.settings.data import WindowSettings

CARD = "model.json"
FORMAT = 1
FileName = Annotated[str, Field(pattern=r"^[\w+-]+$")]


class Feature(BaseModel):
    kind: str
    """Its name in `serflow.features.FEATURE_SETS`."""
    settings: dict[str, Any]
    windows: dict[str, Any]
    denoising: dict[str, Any] | None = None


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
    encoders: dict[FileName, int]
    """How many layers each has. A pooled feature is named as its encoder is."""
    windows: WindowSettings | None
    trim_db: float | None
    longest_seconds: float
    """Of the training utterances."""
    trained_on: TrainedOn
    scores: list[dict[str, Any]]
    """Of the same recipe in the experiment's folds. The final model itself has no data left to be tested on."""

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

    def checkpoints(self, folder: Path) -> dict[str, str]:
        return {name: str(encoder_folder(folder, name)) for name in self.encoders}


def encoder_folder(folder: Path, name: str) -> Path:
    return folder / "encoders" / name
