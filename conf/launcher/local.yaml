# @package _global_
# The default: clsverify's own workers on this machine, which take tasks as they fall free.
defaults:
  - override /hydra/launcher: basic
