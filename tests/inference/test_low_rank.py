"""USVT and adjacency spectral embedding, against full decompositions in plain NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats

import clsverify as cv
from clsverify.inference.low_rank.ase import ase, elbow
from clsverify.inference.low_rank.usvt import usvt

OFF = ~np.eye(400, dtype=bool)


@pytest.fixture(scope="module", params=[(0.2, 0.7), (0.12, 0.02)], ids=["dense", "sparse"])
def sample(request):
    return cv.BlockModel.balanced(*request.param).sample(400, seed=0)


def test_usvt_keeps_the_singular_values_above_its_threshold(sample):
    graph = sample.adjacency.astype(float)
    left, values, right = np.linalg.svd(graph)
    threshold = (values[1] + values[2]) / 2
    expected = left[:, :2] * values[:2] @ right[:2]
    expected += graph[OFF].mean() - expected[OFF].mean()
    found = usvt(sparse.csr_array(graph), threshold=threshold)
    assert found.rank == usvt(graph).rank == 2
    expected = expected.clip(1 / 400, 1 - 1 / 400) * OFF
    np.testing.assert_allclose(found.probabilities, expected, atol=1e-3)


def test_ase_is_the_best_approximation_of_its_rank(sample):
    graph = sample.adjacency + np.diag(sample.adjacency.sum(axis=1) / 399)
    left, values, right = np.linalg.svd(graph)
    expected = (left[:, :2] * values[:2] @ right[:2]).clip(0.01, 0.99) * OFF
    found = ase(sample.adjacency, rank=2, floor=0.01).probabilities
    np.testing.assert_allclose(found, expected, atol=1e-3)
    np.testing.assert_allclose(found[100:300, 250:], np.asarray(found)[100:300, 250:])
    assert ase(sample.adjacency).rank == elbow(values[:9]) + elbow(values[elbow(values[:9]) : 9])


@settings(derandomize=True, max_examples=20, deadline=None, database=None)
@given(st.integers(3, 12), st.integers(0, 99))
def test_the_elbow_maximises_the_profile_likelihood(count, seed):
    values = np.sort(np.random.default_rng(seed).exponential(size=count))[::-1]

    def likelihood(size):
        errors = np.r_[values[:size] - values[:size].mean(), values[size:] - values[size:].mean()]
        return stats.norm.logpdf(errors, 0, np.sqrt(errors @ errors / (count - 2))).sum()

    assert elbow(values) == max(range(1, count), key=likelihood)


@pytest.mark.parametrize("estimator", [usvt, ase])
@pytest.mark.parametrize("n", [2, 3, 9, 350])
@pytest.mark.parametrize("edge", [0, 1])
def test_empty_and_complete_graphs_get_probabilities_strictly_inside(estimator, n, edge):
    dyads = ~np.eye(n, dtype=bool)
    found = np.asarray(estimator(edge * dyads).probabilities)[dyads]
    np.testing.assert_allclose(found, 1 - 1 / n if edge else 1 / n, atol=1e-6)
