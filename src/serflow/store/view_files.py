"""The files in an experiment's folder that are written beside a job's main output, and read elsewhere."""

WINDOW_COUNTS = "windows.csv"
TRAINING_COUNTS = "training_counts.parquet"
OTHER_SCORINGS = "other_scorings.parquet"
CLOSING_SUMMARY = "summary.txt"
