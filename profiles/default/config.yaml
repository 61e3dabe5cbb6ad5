# Snakemake applies this profile to every run of the workflow.
keep-going: true
rerun-incomplete: true
scheduler: greedy
