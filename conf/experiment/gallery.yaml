module: clsverify.experiments.exchangeable.gallery
description: A picture of each graph law, with a sample.
claims: []
replicates: 1
grid:
  law: [product, blocks, gaussian_process, relational, mondrian, features, latent_space, graphex,
        caron_fox, edge_exchangeable]
  n: 80
sizes:
  paper:
    grid: {n: 120}
