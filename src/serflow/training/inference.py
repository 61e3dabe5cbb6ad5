"""Running a model without learning."""

import torch

from serflow.models.recogniser import Recogniser
from serflow.training.examples import Examples

BATCH_SIZE = 64


@torch.no_grad()
def score(model: Recogniser, examples: Examples) -> torch.Tensor:
    """The network's raw scores, of shape (examples, emotions)."""
    model.eval()
    return torch.cat(
        [
            model(examples.inputs(piece)).float()
            for batch in examples.reading_ahead(examples.batches(BATCH_SIZE))
            for piece in examples.pieces(batch, model.network.piece_steps)
        ]
    )
