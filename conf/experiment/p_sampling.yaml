module: clsverify.experiments.exchangeable.p_sampling
description: A p-sample of a graphex, against the same graphex at a smaller size.
claims: [p_sampling]
replicates: 20
grid:
  law: [graphex, caron_fox]
  time: 20.0
  p: 0.5
  draws: 100
sizes:
  paper:
    replicates: 30
    grid: {draws: 200}
