"""Pretrained speech encoders: the short names, and the class for each family of checkpoints."""

ENCODERS = {
    "whisper-tiny": "openai/whisper-tiny",
    "whisper-base": "openai/whisper-base",
    "whisper-small": "openai/whisper-small",
}
_WAV2VEC2 = "serflow.encoders.wav2vec2:Wav2Vec2"
FAMILIES = {
    "whisper": "serflow.encoders.whisper:Whisper",
    "wav2vec2": _WAV2VEC2,
    "wavlm": _WAV2VEC2,
    "hubert": _WAV2VEC2,
}
"""By the `model_type` of a checkpoint's config.json."""
