module: clsverify.experiments.exchangeable.embedding_limit
description: Learnt inner products, against the logit of the graphon.
claims: [embedding_limit]
replicates: 4
grid:
  n: [128, 256, 512]
blocks:
  ordinary:
    grid: {law: [assortative, circular, disassortative]}
  indefinite:
    grid: {law: disassortative, negative_dims: 1}
  unrepresentable:
    role: control
    pin: {law: disassortative, negative_dims: 0, n: [128, 256, 512], steps: 150, replicates: 5}
sizes:
  paper:
    replicates: 6
    grid: {n: [128, 256, 512, 1024]}
