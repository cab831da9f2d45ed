# What `clsverify run` takes besides the keys of a study. clsverify/cli/config.py gives the types.
defaults:
  - clsverify_settings
  - experiment: consistency
  - launcher: local
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none
  - _self_

size: quick
workers: null # One for each core; 0 computes in the command's own process.
jobs: null # How many jobs a Hydra launcher gets; by default one for each core.
dry_run: false
report: true
reuse: false

hydra:
  output_subdir: null
  job:
    chdir: false
