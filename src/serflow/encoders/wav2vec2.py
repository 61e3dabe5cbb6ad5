"""The wav2vec2 family (wav2vec2, WavLM, HuBERT), through transformers."""

from collections.abc import Iterator, Sequence

import torch
import transformers
from torch import Tensor

from serflow.encoders.checkpoints import Checkpoint
from serflow.encoders.encoder import Encoder
from serflow.errors import SerflowError


class Wav2Vec2(Encoder):
    def __init__(self, checkpoint: Checkpoint, layers: int) -> None:
        super().__init__()
        # It would report the layers that are left out on purpose.
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.model, report = transformers.AutoModel.from_pretrained(
            checkpoint.folder,
            num_hidden_layers=layers,
            dtype=torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
        if absent := sorted(set(report["missing_keys"]) - {"masked_spec_embed"}):
            raise SerflowError(f"{checkpoint.folder} lacks the encoder's {absent[0]}.")
        self.width = self.model.config.hidden_size
        self.layers = self.model.encoder.layers

    def encode(self, pieces: Sequence[Tensor]) -> Iterator[Sequence[Tensor]]:
        # One by one, since its first convolution is normalised over time and padding would change that.
        with torch.autocast(pieces[0].device.type, torch.bfloat16, enabled=self.precision == torch.bfloat16):
            states = [self.model(piece[None], output_hidden_states=True).hidden_states[1:] for piece in pieces]
        for layer in zip(*states, strict=True):
            yield [frames[0].float() for frames in layer]
