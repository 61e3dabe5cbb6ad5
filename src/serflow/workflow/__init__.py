"""Turning a configuration into jobs, and running one. Snakemake only schedules them."""
