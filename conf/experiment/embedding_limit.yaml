module: clsverify.experiments.exchangeable.embedding_limit
description: Learnt inner products, against the logit of the graphon.
claims: [embedding_limit]
replicates: 8
grid:
  n: [128, 256, 512]
blocks:
  ordinary:
    grid: {law: [assortative, circular, disassortative]}
  indefinite:
    grid: {law: disassortative, negative_dims: 1}
sizes:
  paper:
    replicates: 16
