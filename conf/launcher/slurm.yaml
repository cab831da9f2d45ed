# @package _global_
# One Slurm array through submitit. Memory and time follow from the study's forecast unless they
# are set, here or on the command line: hydra.launcher.mem_gb=16 hydra.launcher.timeout_min=600
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  launcher:
    partition: null
    account: null
    cpus_per_task: 1 # A job runs one worker on each of its cores.
    array_parallelism: 256
