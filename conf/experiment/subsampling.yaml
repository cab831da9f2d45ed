module: clsverify.experiments.exchangeable.subsampling
description: Uniform subsamples of a growing population, against their limit.
claims: [subsampling]
replicates: 24
grid:
  population: [sequence, product, blocks]
  n: [8, 32, 128, 512]
  draws: 50000
blocks:
  main: {}
  oscillating:
    role: control
    pin: {population: oscillating, n: [32, 64, 128, 256, 512], draws: 20000, replicates: 8}
sizes:
  paper:
    replicates: 48
    grid: {n: [8, 32, 128, 512, 1024], draws: 100000}
