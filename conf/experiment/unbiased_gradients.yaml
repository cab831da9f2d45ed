module: clsverify.experiments.exchangeable.unbiased_gradients
description: Mean minibatch gradients of each sampler, against an enumerated risk.
claims: [unbiased_gradients]
replicates: 16
grid:
  sampler: [vertices, p_sampling, neighbourhood, edges, walk, node2vec]
  draws: 160
blocks:
  main: {}
  mismatched:
    role: control
    pin: {sampler: edges, risk: vertices, draws: 20, replicates: 12}
sizes:
  paper:
    replicates: 40
    grid: {draws: 250}
