module: clsverify.experiments.consistency
description: One fixed sphere, which meets Definition 1 to the letter, and a counterexample to (4.19).
claims: [theorem4, corollary5]
replicates: 8
grid:
  manifold: sphere
  radius: 4.0
  threshold: 4.0
blocks:
  fixed:
    grid: {link: [logistic, bounded], logit_bound: 4.0, n: [64, 128, 256]}
  # Half of the dyads are fair coins however cold the link, so Γ_n grows in proportion to v_n.
  clusters:
    grid: {n: 64, temperature: 0.001, estimator: none}
    pin: {density: two_clusters}
    replicates: 20
sizes:
  paper:
    blocks:
      fixed: {grid: {n: [64, 128, 256, 512, 1024]}}
      # Large enough for the corrected bound to lie below the trivial one.
      informative:
        grid: {n: 1536, temperature: 0.00005, estimator: none}
        pin: {density: two_clusters}
        replicates: 59
