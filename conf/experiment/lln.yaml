module: clsverify.experiments.exchangeable.lln
description: Group averages of sequences and graphs, against their means.
claims: [lln]
replicates: 12
grid:
  n: [16, 64, 256]
blocks:
  graphs:
    grid: {average: [edge, triangle, loglik], draws: 48}
  random_graphon:
    grid: {average: random_graphon, draws: 100}
  sequences:
    grid: {average: [sequence, shifts], draws: 4000}
  no_mean:
    role: control
    pin: {average: cauchy, n: [16, 64, 256], draws: 400, replicates: 10}
sizes:
  paper:
    replicates: 16
    grid: {n: [16, 64, 256, 512]}
