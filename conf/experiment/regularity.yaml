module: clsverify.experiments.regularity
description: Which temperature schedules, links and domains let the uniform deviation vanish.
claims: [regularity]
replicates: 8
grid:
  n: [64, 128, 256]
blocks:
  schedules:
    grid:
      manifold: &manifolds [euclidean, hyperbolic, sphere]
      temperature_exponent: [0.0, 0.25, 0.5, 0.75, 1.0, 1.5]
      estimator: mle
    pin: &logistic {link: logistic, logit_exponent: 0.0}
  # So cold from the start that only a few dozen edges are uncertain.
  plateau:
    grid: {temperature: 0.5}
    pin: &cold {manifold: sphere, link: logistic, anchor: 1, temperature_exponent: 1.25, logit_exponent: 0.0}
    replicates: 32
  # Fills the figure `collapse` between the schedules and the plateau.
  cooling:
    grid: {temperature: 4.0}
    pin: *cold
  bounded:
    grid: {manifold: euclidean, logit_exponent: [0.0, 0.25, 0.75, 1.5]}
    pin: {link: bounded, temperature_exponent: 0.0}
    replicates: 6
  whole_space:
    grid: {logit_exponent: 0.0}
    pin: {link: bounded, manifold: euclidean, search_radius: 10000, temperature_exponent: 0.0}
  domain:
    grid:
      <<: &domain {link: [logistic, bounded], temperature: 0.5, logit_bound: 2.0}
      search_radius: [7, 28, 112, 448]
    pin: &one_size {manifold: euclidean, n: 64, temperature_exponent: 0.0, logit_exponent: 0.0}
    replicates: 12
  # Hyperbolic space takes a radius of at most 32.
  hyperbolic_domain:
    grid: {<<: *domain, search_radius: [8, 16, 32]}
    pin: {<<: *one_size, manifold: hyperbolic}
    replicates: 12
  paths:
    grid: {manifold: euclidean, n: 256, logit_bound: 2.0}
    pin: {link: bounded, nested: true, temperature_exponent: 0.0, logit_exponent: 0.0}
    replicates: 4
  # The plateau's control, a constant temperature, pins every key. The other checks have their
  # controls on their own graphs.
  warm:
    role: control
    pin:
      <<: *cold
      temperature_exponent: 0.0
      n: [64, 128, 256]
      dim: 2
      temperature: 0.5
      logit_bound: 8.0
      nested: false
      search_radius: null
      estimator: none
      replicates: 8
sizes:
  paper:
    grid: {n: [64, 128, 256, 512]}
    blocks:
      schedules:
        grid: {temperature_exponent: &exponents [0.0, 0.2, 0.4, 0.5, 0.6, 0.8, 1.0, 1.25, 1.5]}
        replicates: 8
      largest:
        grid: {manifold: *manifolds, temperature_exponent: *exponents, estimator: mle, n: 1024}
        pin: *logistic
        replicates: 4
      plateau: {replicates: 24}
      bounded: {grid: {logit_exponent: [0.0, 0.25, 0.5, 0.75, 1.0, 1.5]}}
      whole_space: {grid: {n: [64, 128, 256, 512, 1024]}}
      paths: {grid: {n: 1024}, replicates: 6}
