module: clsverify.experiments.misspecification
description: Uniform convergence for graphs from outside the model, and under the plain expectation.
claims: [theorem11, theorem4]
replicates: 6
grid:
  n: [64, 128, 256]
blocks:
  main:
    grid: &truths
      truth: [block, graphon, euclidean, hyperbolic, sphere]
      manifold: [euclidean, hyperbolic, sphere]
  # Most of a slope's error comes from the smallest size, and controls must be refuted at 1e-5.
  smallest:
    grid: {<<: *truths, n: 64}
    replicates: 20
  # These two meet every printed hypothesis, of Theorem 11 and of Theorem 4: see docs/claims.md.
  coin:
    grid: {manifold: sphere, temperature: 2.0, estimator: none}
    pin: &coin {truth: coin, centring: [conditional, unconditional]}
    replicates: 16
  positions:
    grid: {radius: 4.0, threshold: 4.0, estimator: none}
    pin: {truth: sphere, manifold: sphere, centring: [conditional, unconditional]}
    replicates: 16
  fixed_coin:
    grid: {manifold: sphere, radius: 4.0, threshold: 4.0, estimator: none}
    pin: *coin
    replicates: 16
  # With a threshold of ln n on that sphere the plateau ends, far beyond these sizes.
  filling:
    grid: {manifold: sphere, radius: 4.0, estimator: none}
    pin: {truth: coin, centring: unconditional}
sizes:
  paper:
    grid: {n: [64, 128, 256, 512]}
    blocks:
      main: {grid: {n: [64, 128, 256]}}
      smallest: {replicates: 24}
      largest: {grid: {<<: *truths, n: 512}, replicates: 4}
