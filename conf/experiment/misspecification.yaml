module: clsverify.experiments.misspecification
description: Uniform convergence when the graph comes from a block model, a graphon or another manifold.
claims: [theorem11]
replicates: 6
grid:
  n: [64, 128, 256]
blocks:
  main:
    grid:
      truth: [block, graphon, euclidean, hyperbolic, sphere]
      manifold: [euclidean, hyperbolic, sphere]
  # The graphon's excess divergence falls slowly, so its slope takes more replicates.
  graphon:
    grid: {truth: graphon, manifold: [euclidean, hyperbolic]}
    replicates: 12
  # Meets every hypothesis of Theorem 11 as printed: see docs/claims.md.
  coin:
    grid: {manifold: sphere, temperature: 2.0, estimator: none}
    pin: {truth: coin, centring: [conditional, unconditional]}
    replicates: 16
  # Controls pin every key. Probability 1/2 ± 0.1 for the whole graph; positions drawn blindly.
  flat_coin:
    role: control
    pin: &control
      truth: flat_coin
      n: [64, 128, 256]
      dim: 2
      temperature: 0.5
      manifold: sphere
      centring: unconditional
      estimator: none
      replicates: 32
  blind:
    role: control
    pin: {<<: *control, truth: sphere, temperature: 2.0, centring: conditional, estimator: random, replicates: 6}
sizes:
  paper:
    grid: {n: [64, 128, 256, 512]}
    blocks: {coin: {grid: {n: [64, 128, 256, 512, 1024]}, replicates: 10}}
