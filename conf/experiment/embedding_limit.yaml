module: clsverify.experiments.exchangeable.embedding_limit
description: Learnt inner products, against the logit of the graphon.
claims: [embedding_limit]
replicates: 5
grid:
  n: [64, 128, 256]
blocks:
  ordinary:
    grid: {law: [assortative, circular, disassortative]}
  indefinite:
    grid: {law: disassortative, negative_dims: 1}
  unrepresentable:
    role: control
    pin: {law: disassortative, negative_dims: 0, n: [64, 128, 256], steps: 150, replicates: 8}
sizes:
  paper:
    replicates: 10
    grid: {n: [64, 128, 256, 512]}
