module: clsverify.experiments.exchangeable.clt
description: The variance, shape and single-graph intervals of motif densities.
claims: [clt]
replicates: 16
grid:
  average: [edge, triangle]
  n: [16, 64, 256]
  draws: 400
blocks:
  main: {}
  degenerate:
    grid: {n: 48, draws: 10000}
    pin: {average: balanced}
  balanced:
    role: control
    pin: {average: balanced, n: [16, 32, 64], draws: 1000, replicates: 24}
  random_graphon:
    role: control
    pin: {average: random_graphon, n: 128, draws: 100, replicates: 12}
sizes:
  paper:
    grid: {average: [edge, triangle, 4-cycle], n: [16, 32, 64, 128, 256], draws: 700}
    blocks:
      degenerate: {grid: {n: 64, draws: 20000}}
