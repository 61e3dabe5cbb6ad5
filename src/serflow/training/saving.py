"""A trained network on disk: one safetensors file that describes itself."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file

from serflow.models.recogniser import Recogniser
from serflow.models.spec import ModelSpec
from serflow.tensor_files import write_tensors


def save_model(model: Recogniser, path: Path) -> None:
    write_tensors(path, model.state_dict(), {"spec": json.dumps(asdict(model.spec) | {"checkpoints": {}})})


def read_spec(path: Path) -> ModelSpec:
    with safe_open(path, "pt") as file:
        return ModelSpec(**json.loads(file.metadata()["spec"]))


def load_model(path: Path, device: torch.device, checkpoints: Mapping[str, str] | None = None) -> Recogniser:
    model = Recogniser(replace(read_spec(path), checkpoints=dict(checkpoints or {})))
    model.load_state_dict(load_file(path))
    return model.to(device)
