module: clsverify.experiments.consistency
description: The uniform deviation of the log-likelihood, and the divergence of the fit, against n.
claims: [theorem4, corollary5]
replicates: 8
grid:
  manifold: [euclidean, hyperbolic, sphere]
  temperature: [0.1, 0.5, 2.0]
  n: [64, 128, 256, 512]
blocks:
  main: {}
  # Controls pin every key, so that they keep their power whatever the command line sweeps.
  # A free logit for each dyad, whose deviation does not shrink; and positions drawn blindly.
  saturated:
    role: control
    pin: &control
      manifold: sphere
      temperature: 2.0
      n: [64, 128, 256, 512]
      dim: 2
      temperature_exponent: 0.0
      link: logistic
      density: uniform
      radius: null
      threshold: null
      logit_bound: 2.0
      logit_exponent: 0.0
      positions: redrawn
      positions_seed: 0
      estimator: random
      gamma: saturated
      delta: 0.05
      truth_start: false
      replicates: 12
  # Large enough for the paper's bound to lie below the saturated model's deviation.
  saturated_large:
    role: control
    pin: {<<: *control, n: 1536, estimator: none, replicates: 5}
  # Cold enough for blindly drawn positions to break the corollary's inequality.
  blind:
    role: control
    pin: {<<: *control, temperature: 0.1, n: 128, gamma: bracket, replicates: 2}
sizes:
  paper:
    replicates: 16
    grid: {truth_start: true}
    blocks:
      n1024: {grid: {n: 1024}, replicates: 8}
      n2048: {grid: {n: 2048}, replicates: 8}
      n4096: {grid: {n: 4096}, replicates: 3}
      # Supporting an exceedance rate of 0.05 takes 59 replicates: this is about the smallest
      # cell in which the bound is informative on all three manifolds.
      informative:
        grid: {n: 1536, temperature: 4.0, estimator: none, truth_start: false}
        replicates: 59
