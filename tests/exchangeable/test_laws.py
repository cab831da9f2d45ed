"""Graph laws against closed forms."""

import numpy as np
import pytest
from scipy import special

import clsverify as cv

DENSE = {
    "graphon": lambda directed: cv.Graphon(lambda u, v: u * v, directed),
    "blocks": lambda directed: cv.BlockModel([[0.9, 0.2], [0.2, 0.5]], [1, 3], directed),
    "gaussian_process": lambda directed: cv.GaussianProcessGraphon(directed=directed),
    "relational": lambda directed: cv.InfiniteRelational(directed=directed),
    "mondrian": lambda directed: cv.Mondrian(directed=directed),
    "features": lambda directed: cv.LatentFeatures(directed=directed),
}


def assert_mean(values, expected):
    values = np.asarray(values, float)
    assert abs(values.mean() - expected) < 4.5 * values.std() / np.sqrt(values.size)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", DENSE)
def test_edges_follow_the_probabilities_that_are_returned(name, directed):
    law = DENSE[name](directed)
    graph, latents, chances = law.sample(150, seed=1)
    assert graph.dtype == bool and len(latents) == 150
    assert not graph.diagonal().any() and not chances.diagonal().any()
    assert (graph == graph.T).all() != directed
    assert directed or (chances == chances.T).all()
    upper = np.triu_indices(150, 1)
    assert_mean((graph - chances)[upper], 0)
    assert_mean(((graph - chances) * chances)[upper], 0)
    assert (law.sample(150, seed=1).adjacency == graph).all()
    assert (law.sample(150, seed=2).adjacency != graph).any()


@pytest.mark.parametrize("name", DENSE)
def test_matrices_and_single_vertices(name):
    assert DENSE[name](False).sample_matrix(5, 9, seed=0).adjacency.shape == (5, 9)
    assert DENSE[name](False).sample(1, seed=0).adjacency.tolist() == [[False]]


def test_block_weights():
    assert_mean(DENSE["blocks"](False).sample_many(2, count=20_000, seed=0).latents, 0.75)


def test_gaussian_process_has_the_stated_covariance():
    law = cv.GaussianProcessGraphon(length_scale=0.3, amplitude=1.0, directed=True)
    points = np.tile([0.1, 0.4], (10_000, 1))
    field = special.logit(law.connect(points, points, np.random.default_rng(0), False))
    assert_mean(field[:, 0, 0] ** 2, 1)
    assert_mean(field[:, 0, 0] * field[:, 0, 1], np.exp(-0.5))
    assert_mean(field[:, 0, 0] * field[:, 1, 1], np.exp(-1))


def test_numbers_of_cells_classes_and_features():
    assert_mean(cv.Mondrian(budget=3).count_cells(count=5000, seed=0), 16)
    classes = cv.InfiniteRelational(1.5).sample_many(10, count=5000, seed=0).latents
    assert_mean(classes.max(axis=1) + 1, (1.5 / (1.5 + np.arange(10))).sum())
    assert_mean(classes[:, 3] == classes[:, 9], 1 / 2.5)
    features = cv.LatentFeatures(1.5).sample_many(10, count=5000, seed=0).latents
    assert_mean(features.any(axis=1).sum(axis=1), 1.5 * (1 / np.arange(1, 11)).sum())
    assert_mean(features[:, 9].sum(axis=1), 1.5)


def test_mondrian_keeps_two_points_together_at_the_rate_of_their_distance():
    rows, columns = np.tile([0.2, 0.5], (20_000, 1)), np.tile([0.1, 0.3], (20_000, 1))
    values = cv.Mondrian(budget=2).connect(rows, columns, np.random.default_rng(0), False)
    assert_mean(values[:, 0, 0] == values[:, 1, 1], np.exp(-2 * 0.5))


def test_latent_positions_are_joined_by_the_link():
    space = cv.LatentSpace.standard("euclidean", n=50, temperature=0.5)
    _, points, chances = cv.LatentPositions(space).sample(20, seed=0)
    expected = special.expit(np.log(50) - np.linalg.norm(points[:, None] - points, axis=-1))
    np.testing.assert_allclose(chances, expected * (1 - np.eye(20)), atol=1e-12)


def test_graphex_counts():
    graphs = [cv.Graphex().sample(10, seed=seed).adjacency for seed in range(600)]
    assert all(graph.sum(axis=1).min() > 0 for graph in graphs)
    assert_mean([graph.nnz / 2 for graph in graphs], 50)
    assert_mean([graph.shape[0] for graph in graphs], 28.80)


def test_caron_fox_is_sparse():
    small, large = (cv.CaronFox().sample(size, seed=0).adjacency for size in (50, 400))
    exponent = np.log(large.nnz / small.nnz) / np.log(large.shape[0] / small.shape[0])
    assert exponent == pytest.approx(2 / 1.5, abs=0.15)


def test_edge_exchangeable_counts_every_edge():
    weights = np.array([[0, 3, 1], [3, 0, 0], [1, 0, 0]])
    graph, met = cv.EdgeExchangeable(weights).sample(4000, seed=0)
    assert met.tolist() == [0, 1, 2] and graph.sum() == 8000 and graph[1, 2] == 0
    assert graph[0, 1] == pytest.approx(3000, abs=120)
    urn = cv.EdgeExchangeable(weights, concentration=2).sequences(5, count=20_000, seed=0)
    assert_mean(urn[:, 1] == urn[:, 4], 1 / 3 + 2 / 3 * (9 + 1) / 16)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: cv.Graphon(lambda u, v: u + v).sample(30, seed=0), r"must lie in \[0, 1\]"),
        (lambda: cv.Graphon(lambda u, v: u * v * np.nan).sample(3, seed=0), "nan"),
        (lambda: cv.Graphon(lambda u, v: u + 0 * v).sample(9, seed=0), "symmetric"),
        (lambda: cv.Graphon(lambda u, v: 1 if u < v else 0).sample(9, seed=0), "np.where"),
        (lambda: cv.Graphon(np.multiply).sample(10**6, seed=0), "number of entries"),
        (lambda: cv.Graphon(np.multiply).sample(2.5, seed=0), "whole number"),
        (lambda: cv.BlockModel([[0.5, 0.1]]), "square"),
        (lambda: cv.BlockModel([[0.5]], weights=[1, 1]), "one non-negative number per block"),
        (lambda: cv.Mondrian(budget=-1), "budget"),
        (lambda: cv.Mondrian().sample(3, seed=None), "seed"),
        (lambda: cv.Graphex(lambda x, y: (1 + x + y) ** -3), "give a cutoff"),
        (lambda: cv.CaronFox(sigma=1), "sigma"),
        (lambda: cv.CaronFox().sample(1e7, seed=0), "points or edges"),
        (lambda: cv.EdgeExchangeable(np.zeros((3, 3))), "positive for some pair"),
    ],
)
def test_bad_input_names_its_cause(make, message):
    with pytest.raises(cv.InputError, match=message):
        make()
