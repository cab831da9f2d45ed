module: clsverify.experiments.exchangeable.involution
description: Degrees across an edge at the root, in a sparse graph and in its limit tree.
claims: [involution]
replicates: 16
grid:
  graph: [erdos_renyi, poisson_tree]
  n: 50000
  mean_degree: 2.5
  draws: 20000
blocks:
  main: {}
  trees:
    role: control
    pin: {graph: [geometric_tree, binary_tree], n: 50000, mean_degree: 2.5, draws: 20000, replicates: 12}
sizes:
  paper:
    replicates: 30
    grid: {draws: 50000}
