module: clsverify.experiments.isometry
description: What isometries preserve, and whether edge probabilities identify positions.
claims: [proposition2, proposition3]
replicates: 4
grid:
  manifold: [euclidean, hyperbolic, sphere]
blocks:
  main: {pin: {pair: [isometry, reconstruction]}}
  recovery: {grid: {n: [64, 128, 256]}, pin: {pair: fit}}
  dilation: {role: control, pin: {pair: dilation, manifold: hyperbolic, dim: 2, n: 32, replicates: 2}}
  irregular: {role: control, pin: {pair: [torus, step], manifold: euclidean, dim: 2, n: 8, replicates: 4}}
sizes:
  paper:
    blocks:
      main: {grid: {dim: [2, 3]}, replicates: 6}
      recovery: {grid: {n: [64, 128, 256, 512, 1024, 2048]}}
