"""On a real, small file system, which needs root to mount."""

import subprocess

import pandas as pd
import pytest
from workflows import configured, snakemake


@pytest.mark.parametrize("size", ["200k", "2m", "5m"])
def test_a_full_disk_is_named_and_the_rerun_equals_an_undisturbed_one(tmp_path, data, size):
    (disk := tmp_path / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", disk], check=True)
    try:
        config = configured(disk, data)
        printed = snakemake(disk, config, succeeds=False)
        assert "No space left" in printed or "disk is full" in printed
        subprocess.run(["mount", "-o", "remount,size=200m", disk], check=True)
        snakemake(disk, config, "--unlock")
        snakemake(disk, config)
        snakemake(tmp_path, configured(tmp_path, data), "--no-hooks", "evaluate")
        first, second = (pd.read_parquet(folder / "results/tiny/predictions.parquet") for folder in (disk, tmp_path))
        assert first.equals(second)
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)
