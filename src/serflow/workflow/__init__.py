"""Turning a configuration into jobs, on the submitting host. Snakemake only schedules them."""
