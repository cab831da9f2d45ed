module: clsverify.experiments.exchangeable.edge_exchangeability
description: The order and the number of distinct edges drawn from a multigraph.
claims: [edge_exchangeability]
replicates: 10
grid:
  law: [subsample, independent, urn]
  k: [4, 16, 64]
  draws: 4000
blocks:
  main: {}
  repeating:
    role: control
    pin: {law: repeating, k: [4, 16, 64], draws: 2000, replicates: 8}
sizes:
  paper:
    replicates: 12
    grid: {k: [4, 16, 64, 256]}
