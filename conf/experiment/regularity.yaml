module: clsverify.experiments.regularity
description: Which temperature schedules, links and domains let the uniform deviation vanish.
claims: [regularity]
replicates: 6
grid:
  n: [64, 128, 256]
blocks:
  schedules:
    grid:
      manifold: [euclidean, hyperbolic, sphere]
      temperature_exponent: [0.0, 0.25, 0.5, 0.75, 1.0, 1.5]
      estimator: mle
    pin: &logistic {link: logistic, logit_exponent: 0.0}
  # More replicates of the same cells: refuting needs p < 1e-5, and thin graphs are noisy.
  steepest:
    grid: {manifold: [euclidean, sphere], temperature_exponent: 1.5, estimator: mle}
    pin: *logistic
    replicates: 16
  thinnest:
    grid: {manifold: hyperbolic, temperature_exponent: [0.75, 1.0, 1.5], estimator: mle}
    pin: *logistic
    replicates: 16
  # So cold from the start that only a few dozen edges are uncertain.
  plateau:
    grid: {temperature: [0.5, 4.0]}
    pin: {manifold: sphere, link: logistic, anchor: 1, temperature_exponent: 1.25, logit_exponent: 0.0}
    replicates: 12
  bounded:
    grid: {manifold: euclidean, logit_exponent: [0.0, 0.25, 0.75, 1.5]}
    pin: {link: bounded, temperature_exponent: 0.0}
    replicates: 4
  domain:
    grid:
      manifold: [euclidean, hyperbolic]
      link: [logistic, bounded]
      temperature: 0.5
      logit_bound: 2.0
      search_radius: [7, 14, 28]
    pin: {n: 64, temperature_exponent: 0.0, logit_exponent: 0.0}
    replicates: 8
  paths:
    grid: {manifold: euclidean, n: 256, logit_bound: 2.0}
    pin: {link: bounded, nested: true, temperature_exponent: 0.0, logit_exponent: 0.0}
    replicates: 4
  # Controls pin every key. A steeper schedule than any above; a warm sphere; a growing domain.
  steep:
    role: control
    pin: &control
      link: logistic
      manifold: sphere
      temperature_exponent: 2.0
      logit_exponent: 0.0
      n: [64, 128, 256]
      dim: 2
      temperature: 1.0
      logit_bound: 8.0
      anchor: 64
      nested: false
      search_radius: null
      estimator: none
      replicates: 8
  warm:
    role: control
    pin: {<<: *control, temperature_exponent: 0.0, anchor: 1, n: 128}
  wide:
    role: control
    pin: {<<: *control, temperature_exponent: 0.0, manifold: euclidean, n: 64, search_radius: [7, 28, 112]}
sizes:
  paper:
    grid: {n: [64, 128, 256, 512, 1024]}
    blocks:
      schedules:
        grid: {temperature_exponent: [0.0, 0.2, 0.4, 0.6, 0.8, 1.0, 1.25, 1.5]}
        replicates: 8
      steepest: null
      thinnest: null
      plateau: {replicates: 8}
      bounded: {grid: {logit_exponent: [0.0, 0.25, 0.5, 0.75, 1.0, 1.5]}}
      paths: {grid: {n: 1024}, replicates: 6}
