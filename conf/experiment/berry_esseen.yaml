module: clsverify.experiments.exchangeable.berry_esseen
description: The Wasserstein distance of a group average to the normal law, against n.
claims: [berry_esseen]
replicates: 10
grid:
  draws: 100000
blocks:
  edges:
    grid: {average: edge, n: [16, 32, 64]}
  nonlocal:
    grid: {average: nonlocal, beta: [1.1, 1.25, 1.35, 2.0, 3.0], n: [16, 32, 64, 128]}
  balanced:
    role: control
    pin: {average: balanced, beta: 2.0, n: [16, 32, 64], draws: 2000, replicates: 12}
  not_summable:
    role: control
    pin: {average: nonlocal, beta: 1.0, n: [16, 32, 64, 128], draws: 10000, replicates: 8}
sizes:
  paper:
    replicates: 16
    grid: {draws: 150000}
