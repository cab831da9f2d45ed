module: clsverify.experiments.exchangeable.selection_bias
description: Uniform vertices of a sparse graph, as it grows.
claims: [selection_bias]
replicates: 10
grid:
  graph: [erdos_renyi, ring]
  n: [250, 1000, 4000, 16000, 64000]
  k: 40
  draws: 4000
blocks:
  main: {}
  dense:
    role: control
    pin: {graph: dense, n: [62, 250, 1000], k: 40, sampler: vertices, draws: 100, replicates: 24}
  walk:
    role: control
    pin: {graph: erdos_renyi, n: 1000, k: 40, sampler: walk, draws: 200, replicates: 12}
sizes:
  paper:
    replicates: 12
    grid: {n: [250, 1000, 4000, 16000, 64000, 256000], draws: 10000}
