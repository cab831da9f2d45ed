module: clsverify.experiments.exchangeable.concentration
description: Tails of group averages, against Hoeffding's bound.
claims: [concentration]
replicates: 4
grid:
  average: [coins, edge, clique, triangle]
  n: [12, 48]
  draws: 5000
sizes:
  paper:
    replicates: 10
    grid: {n: [12, 48, 96]}
