"""The files that a run's folder and a saved model's have in common."""

WEIGHTS = "model.safetensors"
DECISIONS = "decisions.json"
HEARD = "heard.parquet"
"""Only in a saved model: what it was trained on."""
