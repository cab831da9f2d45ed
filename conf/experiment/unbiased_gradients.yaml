module: clsverify.experiments.exchangeable.unbiased_gradients
description: Mean minibatch gradients of each sampler, against an enumerated risk.
claims: [unbiased_gradients]
replicates: 16
blocks:
  induced:
    grid: {sampler: [vertices, p_sampling, neighbourhood], draws: 160}
  # Negative samples add noise, so these take more minibatches.
  with_negatives:
    grid: {sampler: [edges, walk, node2vec], draws: 500}
  mismatched:
    role: control
    pin: {sampler: edges, risk: vertices, draws: 100, replicates: 20}
sizes:
  paper:
    replicates: 24
