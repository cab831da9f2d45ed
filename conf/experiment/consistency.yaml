module: clsverify.experiments.consistency
description: The uniform deviation of the log-likelihood, and the divergence of the fit, against n.
claims: [theorem4, corollary5]
replicates: 8
grid:
  manifold: [euclidean, hyperbolic, sphere]
  temperature: [0.1, 0.5, 2.0]
  n: [64, 128, 256, 512]
# There is no block of controls: each case has its own, on the same graphs.
blocks:
  main: {}
sizes:
  paper:
    replicates: 16
    grid: {truth_start: true}
    blocks:
      n1024: {grid: {n: 1024}, replicates: 8}
      n2048: {grid: {n: 2048}, replicates: 5}
      n4096: {grid: {n: 4096}, replicates: 3}
      # Wilks' ratio is far from 1 here, and refuting takes more replicates than supporting.
      wilks: {grid: {n: 512, manifold: hyperbolic, temperature: 2.0}, replicates: 40}
      # Supporting an exceedance rate of 0.05 takes 59 replicates: this is about the smallest
      # cell in which the printed bound is informative on all three manifolds.
      informative:
        grid: {n: 1536, temperature: 4.0, estimator: none, truth_start: false}
        replicates: 59
