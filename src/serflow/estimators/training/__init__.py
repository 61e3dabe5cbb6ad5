"""Fitting a model: the one training loop, its search, and the kernel classifier's solver."""
