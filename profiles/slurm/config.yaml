# SLURM. Name your partitions under `cluster` in your configuration; see docs/clusters.md.
executor: slurm
jobs: 100
cores: 32  # The most that one job may ask for.
local-cores: 2
retries: 2  # Each try asks for more memory and time, and a training goes on from its last epoch.
latency-wait: 60
slurm-init-seconds-before-status-checks: 10
