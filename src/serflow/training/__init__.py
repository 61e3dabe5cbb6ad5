"""Fitting a model: the one training loop, the light head's solver, calibration, and the examples that feed them."""
