module: clsverify.experiments.exchangeable.exchangeability
description: Labelled patterns and known moments of every vertex-exchangeable law.
claims: [exchangeability]
replicates: 10
grid:
  law: [product, blocks, gaussian_process, relational, mondrian, features, latent_space]
  n: [3, 4]
  draws: 8000
blocks:
  undirected: {}
  directed:
    grid: {directed: true}
    pin: {n: 3}
  sorted:
    role: control
    pin: {law: sorted, n: [3, 4], directed: false, draws: 5000, replicates: 10}
sizes:
  paper:
    replicates: 16
