module: clsverify.experiments.complexity
description: The pseudo-dimension of the log-likelihoods, bounded from below by shattering graphs.
claims: [theorem8]
replicates: 2
grid:
  manifold: [euclidean, hyperbolic, sphere]
  dim: [2, 3]
  n: [4, 8, 16, 32]
blocks:
  main: {}
  # A regular model that shatters 105 graphs at n = 16, against a bound of 99.8.
  bumps:
    grid: {manifold: sphere, dim: 2, n: [8, 12, 16, 18]}
    pin: {family: bumps}
  # A free logit for each dyad shatters 91 graphs at n = 14, against a bound of 87.6.
  saturated:
    role: control
    pin: {family: saturated, reading: fraction, manifold: euclidean, dim: 2, n: [4, 8, 14, 32]}
  # Reading "log₂ 2/ln 2" as (log₂ 2)/ln 2 makes the bound 6% too small.
  literal:
    role: control
    pin: {family: latent, reading: literal, manifold: euclidean, dim: 2, n: 24}
sizes:
  paper:
    grid: {dim: [2, 3, 5], n: [4, 8, 16, 32, 64]}
