module: clsverify.experiments.exchangeable.clt
description: The variance, shape and single-graph intervals of motif densities.
claims: [clt]
replicates: 20
grid:
  average: [edge, triangle, random_graphon]
  n: [8, 32, 64, 256]
  draws: 300
blocks:
  main: {}
  degenerate:
    grid: {n: 32, draws: 10000}
    pin: {average: balanced}
  balanced:
    role: control
    pin: {average: balanced, n: [16, 32, 64], draws: 1000, replicates: 12}
sizes:
  paper:
    replicates: 32
    grid: {average: [edge, triangle, 4-cycle, random_graphon], draws: 400}
