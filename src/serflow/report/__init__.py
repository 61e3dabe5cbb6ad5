"""Showing an experiment's results to people."""
