"""The workflow's own overhead."""

import subprocess
import sys

from benchmarks.timing import median_seconds, row


def compare(data, scratch):
    def snakemake(experiment, *arguments):
        command = [sys.executable, "-m", "serflow.cli", "run", "--cores", "2", *arguments, "--config"]
        subprocess.run([*command, f"run={experiment}", f"data={data}"], cwd=scratch, check=True, capture_output=True)

    yield row("the demo, rerun with nothing to do", median_seconds(lambda: snakemake("demo")))
    yield row("emodb-capsnet, dry run of 240 trainings", median_seconds(lambda: snakemake("emodb-capsnet", "-n")))
