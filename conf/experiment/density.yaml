module: clsverify.experiments.exchangeable.density
description: Edges against vertices under a graphon, and under one estimated from a sparse graph.
claims: [density]
replicates: 12
grid:
  law: [product, spectral, blocks]
  n: [64, 128, 256, 512]
  draws: 8
blocks:
  main: {}
  sparse:
    role: control
    pin: {law: sparse, n: [64, 128, 256, 512], draws: 4, replicates: 12}
sizes:
  paper:
    replicates: 20
    grid: {n: [64, 128, 256, 512, 1024]}
