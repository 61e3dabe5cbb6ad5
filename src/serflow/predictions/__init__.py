"""From a trained network to calibrated probabilities and emotions."""
