"""Group averages against enumeration of the group, and their intervals against the truth."""

import itertools

import networkx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import clsverify as cv

MOTIFS = {
    "edge": [(0, 1)],
    "2-star": [(0, 1), (0, 2)],
    "3-star": [(0, 1), (0, 2), (0, 3)],
    "triangle": [(0, 1), (1, 2), (0, 2)],
    "4-cycle": [(0, 1), (1, 2), (2, 3), (0, 3)],
}
PRODUCT = cv.Graphon(np.multiply)


def indicator(motif):
    rows, columns = zip(*MOTIFS[motif], strict=True)
    return (lambda stack: stack[:, rows, columns].prod(axis=1)), max(columns) + 1


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(5, 7), st.floats(0, 1), st.integers(0, 2**32))
def test_averages_equal_the_mean_over_all_permutations(n, density, seed):
    graph = cv.BlockModel([[density]]).sample(n, seed=seed).adjacency
    group = np.array(list(itertools.permutations(range(n))))
    orbit = graph[group[:, :, None], group[:, None, :]]
    for motif in MOTIFS:
        f, k = indicator(motif)
        named, own = cv.group_average(graph, motif), cv.group_average(graph, f, k)
        assert named.value == pytest.approx(f(orbit).mean())
        assert own[:4] == pytest.approx(named[:4])


@pytest.mark.parametrize("motif", MOTIFS)
def test_sparse_dense_and_stacked_counts_agree(motif):
    graph = networkx.powerlaw_cluster_graph(700, 3, 0.5, seed=0)
    matrix = networkx.to_numpy_array(graph)
    dense = cv.group_average(matrix, motif)
    assert cv.group_average(graph, motif)[:4] == pytest.approx(dense[:4])
    stack = PRODUCT.sample_many(12, count=3, seed=0).adjacency
    assert cv.count_motifs(stack, motif).tolist() == [cv.count_motifs(g, motif) for g in stack]


def test_counts_of_known_graphs():
    assert cv.count_motifs(networkx.karate_club_graph(), "triangle") == 45
    assert cv.count_motifs(networkx.hypercube_graph(3), "4-cycle") == 6
    assert cv.count_motifs(networkx.complete_graph(400), "4-cycle") == 400 * 399 * 398 * 397 / 8
    assert cv.count_motifs(networkx.star_graph(10), "3-star") == 120
    assert cv.count_motifs(networkx.wheel_graph(20_001), "triangle") == 20_000


def test_the_error_is_the_jackknife():
    graph = PRODUCT.sample(15, seed=0).adjacency
    without = [np.delete(np.delete(graph, i, 0), i, 1) for i in range(15)]
    values = cv.group_average(np.array(without), "2-star").value
    expected = np.sqrt(14 * values.var())
    assert cv.group_average(graph, "2-star").standard_error == pytest.approx(expected)


def test_a_sequence_gives_the_mean_and_the_sample_variance():
    x = np.random.default_rng(0).normal(size=50)
    mean = cv.group_average(x, lambda a: a[:, 0], 1)
    assert (mean.value, mean.eta) == pytest.approx((x.mean(), x.std(ddof=1)))
    variance = cv.group_average(x, lambda a: (a[:, 0] - a[:, 1]) ** 2 / 2, 2)
    assert variance.value == pytest.approx(x.var(ddof=1)) and variance.sampling_error == 0


def test_a_function_sees_numbers_not_booleans():
    graph = PRODUCT.sample(9, seed=3).adjacency
    found = cv.group_average(graph, lambda a: a[:, 0, 1] + a[:, 0, 2], 3)
    assert found.value == pytest.approx(2 * cv.group_average(graph, "edge").value)


@pytest.mark.parametrize("samples", [2000, 20_000])
def test_sampling_errors_are_calibrated(samples):
    graph, (f, k) = sparse.csr_array(PRODUCT.sample(200, seed=0).adjacency), indicator("2-star")
    exact = cv.group_average(graph, "2-star")
    found = [cv.group_average(graph.toarray(), f, k, samples=samples, seed=s) for s in range(100)]
    scores = np.array([(one.value - exact.value) / one.sampling_error for one in found])
    assert abs(scores.mean()) < 0.4 and 0.75 < scores.std() < 1.25
    assert np.mean([one.eta**2 for one in found]) == pytest.approx(exact.eta**2, rel=0.2)
    assert cv.group_average(graph, f, k, samples=samples, seed=0) == found[0]


@pytest.mark.parametrize(
    ("motif", "mean"), [("edge", 1 / 4), ("triangle", 1 / 27), ("4-cycle", 1 / 81)]
)
def test_intervals_from_one_graph_cover(motif, mean):
    low, high = cv.group_average(
        PRODUCT.sample_many(64, count=1500, seed=0).adjacency, motif
    ).interval()
    assert 0.93 < np.mean((low < mean) & (mean < high)) < 0.975


def test_intervals_of_a_sampled_function_cover():
    graphs, (f, k) = PRODUCT.sample_many(100, count=300, seed=0).adjacency, indicator("2-star")
    found = [cv.group_average(g, f, k, samples=3000, seed=s) for s, g in enumerate(graphs)]
    low, high = np.transpose([one.interval() for one in found])
    assert 0.9 < np.mean((low < 1 / 12) & (high > 1 / 12)) < 0.99


def test_a_pattern_never_seen_gets_no_interval():
    ring = networkx.cycle_graph(500)
    assert np.isnan(cv.group_average(ring, *indicator("triangle"), samples=1000).interval()).all()
    assert np.isnan(cv.group_average(ring, "triangle").interval()).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.zeros((4, 4)), "square"), "choose from edge"),
        ((np.zeros((2, 2)), "triangle"), "only 2"),
        ((np.zeros((4, 4)), "edge", 3), "k cannot be 3"),
        ((np.ones((4, 4)), "edge"), "loop"),
        ((np.eye(4, k=1), "edge"), "directed"),
        ((np.zeros(4), "edge"), "square"),
        ((np.zeros((4, 4)), np.sum), "with k"),
        ((np.zeros((4, 4)), np.sum, 2), "one number for each"),
        ((np.zeros((4, 4)), np.sum, 5), "from 1 to 4"),
        ((np.zeros((4, 3)), np.sum, 2), "square matrix"),
        ((np.array([1, np.nan]), lambda a: a[:, 0], 1), "NaN"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(cv.InputError, match=message):
        cv.group_average(*arguments)
