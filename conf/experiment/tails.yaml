module: clsverify.experiments.tails
description: Tails of the log-likelihood at a fixed configuration, against printed and corrected bounds.
claims: [lemma9, lemma10]
# A replicate is a batch of 100,000 graphs. Resolving a bound of 1e-5 takes 30 batches.
replicates: 32
blocks:
  # Every logit is v_n and every edge has probability 1/2: the worst case for both lemmas.
  fair: {grid: {n: 50, at: origin}, pin: {source: fair}}
  # The model itself, warm and cold. Cold edges vary less, which hides a wrong constant.
  fixed: {grid: {temperature: [0.25, 2.0]}, pin: {source: fixed}}
  random:
    grid: {manifold: euclidean, temperature: 0.5, at: origin, centring: [conditional, unconditional]}
    pin: {source: random}
    replicates: 4
  # One coin moves every probability. The edges are independent given it, as Lemma 9 asks.
  coin:
    grid: {at: origin, centring: [conditional, unconditional]}
    pin: {source: coin}
    replicates: 4
sizes:
  paper:
    replicates: 64
    blocks: {random: {replicates: 16}}
