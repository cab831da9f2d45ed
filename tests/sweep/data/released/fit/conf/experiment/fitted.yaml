module: clsverify.experiments.consistency
description: The consistency study, with a model fitted to a network as the truth.
claims: [theorem4, corollary5]
replicates: 8
grid:
  n: [24, 48, 96, 192]
  manifold: euclidean
  dim: 2
  radius: 11.491900062227286
  threshold: 4.98259387906096
  temperature: 0.5
  density: fitted
blocks:
  main: {}
  saturated:
    role: control
    pin:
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
  saturated_large:
    role: control
    pin: {manifold: sphere, temperature: 2.0, n: 1536, dim: 2, temperature_exponent: 0.0,
      link: logistic, density: uniform, radius: null, threshold: null, logit_bound: 2.0,
      logit_exponent: 0.0, positions: redrawn, positions_seed: 0, estimator: none,
      gamma: saturated, delta: 0.05, truth_start: false, replicates: 5}
  blind:
    role: control
    pin: {manifold: sphere, temperature: 0.1, n: 128, dim: 2, temperature_exponent: 0.0,
      link: logistic, density: uniform, radius: null, threshold: null, logit_bound: 2.0,
      logit_exponent: 0.0, positions: redrawn, positions_seed: 0, estimator: random,
      gamma: bracket, delta: 0.05, truth_start: false, replicates: 2}
