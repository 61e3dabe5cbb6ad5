"""A trained model on disk: one safetensors file that describes itself."""

import json
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save

from serflow.files import replacing
from serflow.models.recogniser import Recogniser
from serflow.models.spec import ModelSpec


def save_model(model: Recogniser, path: Path) -> None:
    weights = {name: tensor.contiguous().cpu() for name, tensor in model.state_dict().items()}
    with replacing(path) as draft:
        draft.write_bytes(save(weights, {"spec": json.dumps(asdict(model.spec))}))


def load_model(path: Path, device: torch.device) -> Recogniser:
    with safe_open(path, "pt") as file:
        model = Recogniser(ModelSpec(**json.loads(file.metadata()["spec"])))
    model.load_state_dict(load_file(path))
    return model.to(device)
