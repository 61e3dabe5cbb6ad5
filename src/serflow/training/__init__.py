"""The one training loop, and the examples that feed it."""
