"""Graphon estimates against the probabilities that made the graph."""

import networkx
import numpy as np
import pytest

import clsverify as cv

BLOCKS = cv.BlockModel([[0.7, 0.1, 0.3], [0.1, 0.1, 0.5], [0.3, 0.5, 0.05]], [3, 2, 2])


def squared_error(estimate, sample):
    return np.mean((estimate.probabilities() - sample.probabilities) ** 2)


@pytest.mark.parametrize("law", [BLOCKS, cv.Graphon(np.multiply)], ids=["blocks", "product"])
def test_thresholding_converges(law):
    small, large = (law.sample(n, seed=0) for n in (150, 600))
    errors = [squared_error(cv.threshold_graphon(s.adjacency), s) for s in (small, large)]
    assert errors[1] < min(errors[0] / 2.5, 0.003)


def test_thresholding_matches_a_full_decomposition():
    graph = BLOCKS.sample(350, seed=1).adjacency
    off = 1 - np.eye(350)
    left, values, right = np.linalg.svd(graph * 1.0)
    threshold = values[5:7].mean()
    kept = left * (values * (values > threshold)) @ right
    expected = (kept + np.average(graph - kept, weights=off)).clip(0, 1) * off
    found = cv.threshold_graphon(graph, threshold).probabilities()
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_noise_alone_gives_a_constant():
    graph = networkx.fast_gnp_random_graph(2000, 0.003, seed=0)
    law = cv.threshold_graphon(graph).law
    assert law.sample(2, seed=0).probabilities[0, 1] == pytest.approx(networkx.density(graph))


@pytest.mark.parametrize("n", [120, 400])
def test_blocks_are_recovered(n):
    sample = BLOCKS.sample(n, seed=2)
    law, labels = estimate = cv.fit_block_model(sample.adjacency, 3)
    assert len(set(zip(labels, sample.latents, strict=True))) == 3
    assert squared_error(estimate, sample) < 3 / n**2 * 4
    assert (np.diff(law.matrix @ law.weights) < 0).all()
    assert law.weights == pytest.approx(np.bincount(labels) / n)


@pytest.mark.parametrize("estimator", [cv.threshold_graphon, lambda g: cv.fit_block_model(g, 3)])
def test_resampling_keeps_motif_densities(estimator):
    graph = BLOCKS.sample(300, seed=3).adjacency
    resampled = estimator(graph).law.sample_many(60, count=200, seed=0).adjacency
    for motif in ("edge", "triangle"):
        expected = cv.group_average(graph, motif).value
        assert cv.group_average(resampled, motif).value.mean() == pytest.approx(expected, rel=0.06)


@pytest.mark.parametrize("graph", [np.zeros((5, 5)), 1 - np.eye(5), 1 - np.eye(2)])
def test_empty_and_complete_graphs(graph):
    assert cv.threshold_graphon(graph).probabilities() == pytest.approx(graph)
    assert (cv.fit_block_model(graph, 2).probabilities() == graph).all()


def test_more_blocks_than_vertices_are_refused():
    with pytest.raises(cv.InputError, match="blocks must be a whole number from 1 to 3"):
        cv.fit_block_model(np.zeros((3, 3)), 4)
