"""Blind fits of sparse graphs, against the truth and against layouts that are known."""

import itertools

import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse import csgraph

import clsverify as cv
from clsverify.inference.mle.options import RingOptions, SearchOptions
from clsverify.inference.mle.sectors import rearranged_sectors
from clsverify.inference.mle.starts.paths import hop_counts
from clsverify.inference.mle.starts.ring import edges_with_triangles, ring_order
from clsverify.inference.mle.starts.sparse_layouts import sparse_layouts

QUICK_RING = RingOptions(trials=3, last_rounds=1)


def gain(space, n, seed=0, **options):
    """The fit's log-likelihood less the truth's, in nats a node."""
    truth, graph = cv.simulate(space, n=n, seed=seed, sparse=True)
    fit = cv.fit(graph, space, **options)
    assert space.contains(fit.positions).all()
    return (fit.loglik - cv.log_likelihood(space, graph, truth)) * (n - 1) / 2


@pytest.mark.parametrize(
    ("manifold", "n", "settings", "least"),
    [
        ("euclidean", 1800, {}, 0.9),
        ("euclidean", 1800, {"temperature": 0.1, "mean_degree": 5}, 0.2),
        ("sphere", 500, {}, 0.9),
        ("hyperbolic", 1800, {"density": "quasi_uniform"}, 0.75),
    ],
    ids=str,
)
def test_a_sparse_fit_gains_about_as_much_as_wilks_predicts(manifold, n, settings, least):
    settings = {"temperature": 0.25, "mean_degree": 10} | settings
    assert gain(cv.LatentSpace.standard(manifold, n=n, **settings), n) > least


def test_the_sparse_kernel_leaves_out_missing_dyads_and_pairs_of_one_side():
    n, rng = 1800, np.random.default_rng(1)
    space = cv.LatentSpace.standard("euclidean", n=n, temperature=0.25, mean_degree=24)
    truth, graph = cv.simulate(space, n=n)
    sides = rng.random(n) < 0.5
    across = sides[:, None] != sides
    missing = np.triu(rng.random((n, n)) < 0.1, 1) & across
    missing |= missing.T
    observed, graph = across & ~missing, graph & across
    fit = cv.fit(sparse.csr_array(graph), space, missing=sparse.csr_array(missing), sides=sides)
    assert fit.loglik == pytest.approx(reference.loglik(space, graph, fit.positions, observed))
    excess = fit.loglik - reference.loglik(space, graph, truth, observed)
    assert excess * observed.sum() / 2 / n > 0.85


def test_a_sparse_models_probabilities_are_fitted_by_its_positions():
    space = cv.LatentSpace.standard("euclidean", n=400, temperature=0.25, mean_degree=10)
    truth = cv.sample_positions(space, n=400)
    fit = cv.fit(cv.edge_probabilities(space, truth), space)
    assert cv.kl_divergence(space, truth, fit.positions) * 399 / 2 < 0.02


def test_a_large_empty_graph_is_spread_out():
    space = cv.LatentSpace.standard("euclidean", n=1800, radius=400, threshold=3)
    empty = sparse.csr_array((1800, 1800))
    at_random = cv.log_likelihood(space, empty, cv.sample_positions(space, n=1800))
    assert cv.fit(empty, space).loglik > at_random / 4


class Torus(cv.Manifold):
    def distance(self, x, y):
        return jnp.abs(self.project(x - y)).sum(axis=-1)

    def project(self, x):
        return (x + self.radius) % (2 * self.radius) - self.radius

    def sample(self, n, rng):
        return rng.uniform(-self.radius, self.radius, (n, self.dim))


def test_a_cold_torus_is_wound_the_right_way():
    space = cv.LatentSpace.standard(Torus, n=128, temperature=0.1)
    assert min(gain(space, 128, seed) for seed in range(3)) > 0.5


def test_a_lattice_is_not_folded():
    fit = cv.fit_network(nx.grid_2d_graph(20, 20), effort=0.1)
    assert fit.optimum == "separable" and fit.loglik * fit.network.dyads > -5


def test_a_needlessly_wide_domain_gives_no_worse_a_fit():
    space = cv.LatentSpace.standard("euclidean", n=128)
    graph = cv.simulate(space, n=128).adjacency
    wide = cv.LatentSpace.standard("euclidean", n=128, radius=500)
    assert cv.fit(graph, wide).loglik >= cv.fit(graph, space).loglik - 1e-4
    club = nx.karate_club_graph()
    chosen, widest = (
        cv.fit_network(club, "hyperbolic", radius=radius, effort=0.1) for radius in (None, 32)
    )
    assert widest.loglik >= chosen.loglik - 1e-4


def test_the_ring_order_of_a_shuffled_band_is_the_band():
    n, rng = 300, np.random.default_rng(0)
    order = rng.permutation(n)
    band = nx.to_scipy_sparse_array(nx.circulant_graph(n, [1, 2, 3]))[order][:, order]
    angles = ring_order(band, RingOptions(), rng)
    agreement = [abs(np.exp(1j * (angles + s * 2 * np.pi * order / n)).mean()) for s in (1, -1)]
    assert max(agreement) > 0.999


def test_hops_and_triangles_equal_other_counts():
    graph = nx.to_scipy_sparse_array(nx.powerlaw_cluster_graph(200, 3, 0.5, seed=0))
    expected = csgraph.shortest_path(graph, unweighted=True, indices=7)
    np.testing.assert_array_equal(hop_counts(graph, 7), expected)
    first, second, triangles = edges_with_triangles(graph)
    assert len(first) == graph.nnz // 2
    np.testing.assert_array_equal(triangles, (graph @ graph)[first, second])


PIECES = [nx.path_graph, nx.cycle_graph, nx.star_graph, nx.complete_graph, nx.empty_graph]
SPACES = list(itertools.product(["euclidean", "sphere", "hyperbolic"], [2, 3], [1.0, 6.0]))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.sampled_from(PIECES), st.integers(3, 35)), max_size=4),
    st.sampled_from([*SPACES, ("euclidean", 1, 3.0), ("sphere", 1, 3.0)]),
)
def test_every_graph_gets_finite_starts(pieces, choice):
    graph = nx.disjoint_union_all([nx.path_graph(2), *(make(size) for make, size in pieces)])
    matrix = nx.to_scipy_sparse_array(graph, dtype=np.float32)
    manifold, dim, threshold = choice
    space = cv.LatentSpace.standard(manifold, n=100, dim=dim, threshold=threshold, radius=9)
    options = SearchOptions(ring=QUICK_RING)
    for layout in sparse_layouts(matrix, space, options, np.random.default_rng(0)):
        assert layout.shape == (len(graph), dim) and np.isfinite(layout).all()


def test_sectors_move_rigidly():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((40, 2))

    def gaps(points):
        angles = np.sort(np.arctan2(points[:, 1], points[:, 0]))
        return np.diff(angles, append=angles[0] + 2 * np.pi)

    for _ in range(30):
        moved = rearranged_sectors(x, rng)
        np.testing.assert_allclose(np.linalg.norm(moved, axis=1), np.linalg.norm(x, axis=1))
        # Only the gaps at the three cuts may change.
        assert np.isclose(gaps(moved)[:, None], gaps(x), rtol=1e-9).any(axis=1).sum() >= 37
