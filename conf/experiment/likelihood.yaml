module: clsverify.experiments.likelihood
description: The expected log-likelihood peaks at the truth, and is entropy plus divergence.
claims: [lemma6]
replicates: 10
blocks:
  main: {grid: {manifold: [euclidean, hyperbolic, sphere]}}
  # The graphs come from a model with a larger threshold.
  wrong_model:
    role: control
    pin: {threshold_factor: 1.4, manifold: euclidean, dim: 2, n: 64, temperature: 0.5, replicates: 30}
sizes:
  paper:
    replicates: 30
