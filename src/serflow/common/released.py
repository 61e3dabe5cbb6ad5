"""Reading the JSON of results store 1 and of saved models 1 and 2."""

from typing import Any

_NETWORKS = {
    "serflow.models.capsnet:CapsNet": "a-capsnet",
    "serflow.models.cnn_lstm:CnnLstm": "cnn-lstm",
    "serflow.models.dnn:Dnn": "dnn",
    "serflow.models.encoder_branch:EncoderBranch": "encoder",
    "serflow.models.fine_tuned:FineTuned": "fine-tuned",
    "serflow.models.fusion:Fusion": "fusion",
    "serflow.models.kernel_head:KernelHead": "kernel",
    "serflow.models.vit:SquareViT": "vit-square",
    "serflow.models.vit:StripViT": "vit",
}


def upgraded(stored: Any) -> Any:
    """Those have a flag in place of the task's name, and Python paths in place of the networks' names.

    Their Whisper encoders ran without padding.
    """
    if not isinstance(stored, dict):
        return stored
    content = {key: upgraded(value) for key, value in stored.items()}
    if isinstance(content.get("multilabel"), bool):
        content["task"] = "tags" if content.pop("multilabel") else "classes"
    if content.get("kind") == "pooled":
        content["settings"] = {"padded": False} | content["settings"]
    if isinstance(network := content.get("network"), str):
        content["network"] = _NETWORKS.get(network, network)
    return content
