module: clsverify.experiments.exchangeable.p_sampling
description: A p-sample of a graphex, against the same graphex at a smaller size.
claims: [p_sampling]
replicates: 20
grid:
  law: [graphex, caron_fox]
  time: 20.0
  p: 0.5
  draws: 100
blocks:
  main: {}
  thinned:
    role: control
    pin: {keep: edges, law: [graphex, caron_fox], time: 20.0, p: 0.5, draws: 50, replicates: 12}
sizes:
  paper:
    replicates: 30
    grid: {draws: 300}
