module: clsverify.experiments.exchangeable.lln
description: Group averages of sequences and graphs, against their means.
claims: [lln]
replicates: 10
grid:
  n: [16, 64, 256]
blocks:
  graphs:
    grid: {average: [edge, triangle, loglik, random_graphon], draws: 32}
  sequences:
    grid: {average: [sequence, shifts], draws: 4000}
  not_ergodic:
    role: control
    pin: {average: random_graphon, n: [16, 64, 256], draws: 50, replicates: 12}
  no_mean:
    role: control
    pin: {average: cauchy, n: [16, 64, 256], draws: 400, replicates: 10}
sizes:
  paper:
    replicates: 12
    grid: {n: [16, 64, 256, 1024]}
