"""Sparse models: their simulation, their sizes, and their sampled sums."""

import dataclasses

import jax.numpy as jnp
import numpy as np
import pytest
import reference
from reference import MANIFOLDS

import clsverify as cv
from clsverify.models import likelihood


class Box(cv.Manifold):
    def distance(self, x, y):
        return jnp.abs(x - y).mean(axis=-1)

    def project(self, x):
        return jnp.clip(x, -self.radius, self.radius)

    def sample(self, n, rng):
        return rng.uniform(-self.radius, self.radius, (n, self.dim))


@pytest.mark.parametrize(
    ("manifold", "dim", "radius", "threshold"),
    [
        ("euclidean", 1, 40, 2),
        ("euclidean", 3, 8, 2),
        ("hyperbolic", 2, 9, 9),
        ("hyperbolic", 3, 5, 5),
        ("sphere", 1, 40, 2),
        ("sphere", 2, 15, 2),
        (Box, 2, 10, 1),
    ],
)
def test_both_simulators_draw_each_dyad_with_its_probability(manifold, dim, radius, threshold):
    n, draws, sizes = 201, 12, {"dim": dim, "radius": radius, "threshold": threshold}
    space = cv.LatentSpace.standard(manifold, n=n, **sizes)
    x = cv.sample_positions(space, n=n)
    chances = reference.dyads(cv.edge_probabilities(space, x))
    # Far and close dyads are drawn by different methods, so each range is counted apart.
    bins = np.digitize(chances, [1e-3, 1e-2, 0.1, 0.5])
    expected = draws * np.bincount(bins, chances)
    variance = draws * np.bincount(bins, chances * (1 - chances))
    for sparse in (True, False):
        graphs = [cv.simulate(space, n=n, seed=s, positions=x, sparse=sparse) for s in range(draws)]
        counts = sum(graph.adjacency.astype(int) for graph in graphs)
        counts = counts.toarray() if sparse else counts
        assert (counts == counts.T).all() and not counts.diagonal().any()
        found = np.bincount(bins, reference.dyads(counts))
        assert (np.abs(found - expected) <= 4 * np.sqrt(variance) + 1).all()

    step = cv.LatentSpace.standard(manifold, n=n, link="step", **sizes)
    edges = cv.simulate(step, n=n, positions=x, sparse=True).adjacency.toarray()
    assert (edges == (cv.distances(step, x) <= threshold) & ~np.eye(n, dtype=bool)).all()


@pytest.mark.parametrize("seed", range(6))
def test_the_expected_degree_is_the_one_asked_for(seed):
    rng, manifold = np.random.default_rng(seed), MANIFOLDS[seed % 3]
    n, degree = int(rng.integers(100, 300)), rng.uniform(5, 20)
    space = cv.LatentSpace.standard(
        manifold,
        n=n,
        mean_degree=degree,
        dim=int(rng.integers(2 if manifold == "hyperbolic" else 1, 4)),
        temperature=rng.uniform(0.1, 0.6),
        density=str(rng.choice(["uniform", "gaussian", "quasi_uniform"])),
    )
    # Of 16 million exact probabilities, among enough points for the hubs to average out.
    shares = [
        cv.edge_probabilities(space, cv.sample_positions(space, n=400, seed=s)).sum() / (400 * 399)
        for s in range(100)
    ]
    error = np.std(shares) / np.mean(shares) / np.sqrt(len(shares))
    assert np.mean(shares) * (n - 1) == pytest.approx(degree, rel=max(0.02, 3 * error))


@pytest.mark.parametrize("manifold", MANIFOLDS)
def test_two_clusters_are_equal_and_one_threshold_apart(manifold):
    space = cv.LatentSpace.standard(manifold, n=40, density="two_clusters", threshold=2.5)
    x = cv.sample_positions(space, n=40)
    sites, counts = np.unique(x, axis=0, return_counts=True)
    assert counts.tolist() == [20, 20]
    assert reference.distances(space, sites)[0, 1] == pytest.approx(2.5)
    with pytest.raises(cv.Impossible, match="mean_degree"):
        cv.LatentSpace.standard(manifold, n=40, density="two_clusters", mean_degree=5)


@pytest.mark.parametrize(
    ("manifold", "radius", "threshold"),
    [("euclidean", 60, 3), ("hyperbolic", 14, 12), ("sphere", 50, 3)],
)
def test_sampled_sums_are_within_a_thousandth_of_a_nat_a_node(
    manifold, radius, threshold, monkeypatch
):
    n = 2000
    space = cv.LatentSpace.standard(manifold, n=n, radius=radius, threshold=threshold)
    truth, adjacency = cv.simulate(space, n=n, sparse=True)
    x = truth * np.random.default_rng(0).uniform(0.97, 1, (n, 1))
    link = dataclasses.replace(space.link, temperature=0.4)

    def nats_a_node():
        means = [
            cv.log_likelihood(space, adjacency, x),
            cv.kl_divergence(space, truth, x, link=link),
            cv.kl_null(space, truth),
        ]
        return np.array(means) * (n - 1) / 2

    exact = nats_a_node()
    monkeypatch.setattr(likelihood, "EXACT_UP_TO", 0)
    errors = np.abs(nats_a_node() - exact)
    assert errors.min() > 1e-12 and errors.max() < 1e-3
