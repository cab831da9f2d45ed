module: clsverify.experiments.exchangeable.diameter
description: The largest distance in graphs from three graphons.
claims: [diameter]
replicates: 12
grid:
  law: [smooth, blocks, band]
  n: [16, 32, 64, 128]
  draws: 100
sizes:
  paper:
    replicates: 20
    grid: {n: [16, 32, 64, 128, 256]}
