import dataclasses

import jax
import numpy as np
import pytest
import reference
from reference import draw
from scipy import sparse

import clsverify as cv
from clsverify._jax.fusion import stored_jit
from clsverify._jax.precision import float64
from clsverify.geometry.cells import CellTree
from clsverify.inference.mle import dense_kernel
from clsverify.inference.mle.dense_kernel import dense_parts
from clsverify.inference.mle.driver import _value_and_gradient, sum_of_parts
from clsverify.inference.mle.dyads import Dyads
from clsverify.inference.mle.objective import Build, Objective, Variables
from clsverify.inference.mle.sparse_kernel import sparse_parts
from clsverify.models.dyad_sampling import BLOCK, hazard_bound, sample_blocks

EXACT = Build("float64", True, 0)
_unfused = stored_jit(Objective.value_and_gradient, static=("build",))


def random_mask(n, share):
    mask = np.triu(np.random.default_rng(5).random((n, n)) < share, 1)
    return mask | mask.T


class Problem:
    """A graph at its true positions, perhaps with missing dyads and two sides."""

    def __init__(self, name, n, missing=0.0, sided=False, **settings):
        self.space, (self.x, adjacency) = draw(name, n, **settings)
        sides = np.random.default_rng(1).random(n) < 0.4 if sided else None
        possible = sides[:, None] != sides if sided else ~np.eye(n, dtype=bool)
        hidden = random_mask(n, missing) & possible
        self.adjacency, self.observed = adjacency & possible, possible & ~hidden
        self.dyads = Dyads(self.adjacency, hidden if missing else None, sides)
        manifold, link = self.space.manifold, self.space.link
        values = np.array([link.threshold, np.log(link.temperature)])
        points = manifold.chart().enter(np.pad(self.x, ((0, self.dyads.size - n), (0, 0))))
        self.at = Variables(np.asarray(points), values)
        self.objective = Objective(manifold, link, None, None, np.float64(1e-9))

    def evaluate(self, parts, function=_value_and_gradient, build=EXACT):
        """The value and then the gradient, as one vector."""
        found = sum_of_parts(function, self.objective, parts, self.at, build=build)
        return np.concatenate([np.ravel(leaf) for leaf in jax.tree.leaves(found)])

    def cells(self):
        manifold = self.space.manifold
        return CellTree(manifold, self.x, BLOCK), hazard_bound(self.space.link, 2 * manifold.radius)

    def sample(self, oversampling, rng):
        tree, bound = self.cells()
        drawn = list(sample_blocks(tree, bound, oversampling, rng))
        return sparse_parts(self.dyads, drawn, tree, lambda d: oversampling * bound(d))

    def total(self, at, adjacency=None, observed=None):
        """By plain NumPy."""
        if adjacency is None:
            adjacency, observed = self.adjacency, self.observed
        x = np.asarray(self.space.manifold.chart().leave(at.points))[: self.dyads.n]
        link = cv.Logistic(at.link[0], np.exp(at.link[1]))
        space = dataclasses.replace(self.space, link=link)
        mean = reference.loglik(space, adjacency, x, observed)
        return mean * reference.dyads(observed).sum()


@pytest.mark.parametrize(
    ("name", "n", "missing", "sided"),
    [
        ("euclidean", 2, 0, False),
        ("euclidean", 128, 0.2, False),
        ("euclidean", 127, 0, True),
        ("hyperbolic", 301, 0.2, True),
        ("hyperbolic", 258, 0, False),
        ("sphere", 9, 0.2, False),
    ],
)
@float64
def test_value_and_gradient_equal_numpy_and_its_finite_differences(name, n, missing, sided):
    problem = Problem(name, n, missing, sided)
    found, at = problem.evaluate(dense_parts(problem.dyads)), problem.at
    assert found[0] == pytest.approx(problem.total(at), rel=1e-8)
    rng = np.random.default_rng(0)
    step = Variables(*(1e-7 * rng.standard_normal(part.shape) for part in at))
    ahead, behind = (problem.total(jax.tree.map(way, at, step)) for way in (np.add, np.subtract))
    assert found[1:] @ np.append(*step) == pytest.approx((ahead - behind) / 2, rel=1e-4)


@pytest.mark.parametrize("radius", [14, 32])
@float64
def test_far_out_only_the_features_need_float64(radius):
    problem = Problem("hyperbolic", 301)
    points, link = problem.at
    lengths = np.linalg.norm(points, axis=0) + 1e-9
    outward = radius - lengths.max()
    problem.at = Variables(points * (1 + outward / lengths), link + np.array([2 * outward, 0]))
    parts = dense_parts(problem.dyads)
    exact = problem.evaluate(parts)
    rough = problem.evaluate(parts, build=Build("float32", True, 0))
    assert abs(rough[0] - exact[0]) < 0.01
    np.testing.assert_allclose(rough[1:-2], exact[1:-2], atol=1e-3)


@pytest.mark.parametrize("kernel", ["dense", "sparse"])
@float64
def test_plain_jit_and_a_gpus_lanes_give_the_sums_of_the_fused_loop(kernel):
    problem = Problem("hyperbolic", 301, 0.1, True, temperature=0.25)
    is_dense = kernel == "dense"
    parts = dense_parts(problem.dyads) if is_dense else problem.sample(3, np.random.default_rng(0))
    expected = problem.evaluate(parts)
    for lanes in (0, 2000):
        found = problem.evaluate(parts, _unfused, EXACT._replace(lanes=lanes))
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-7)


@float64
def test_parts_for_several_cores_add_up_to_the_whole(monkeypatch):
    problem = Problem("hyperbolic", 301, 0.1)
    expected = problem.evaluate(dense_parts(problem.dyads))
    monkeypatch.setattr(dense_kernel, "ONE_PART_UP_TO", 0)
    parts = dense_parts(problem.dyads)
    assert len(parts) == 2
    np.testing.assert_allclose(problem.evaluate(parts), expected, rtol=1e-9, atol=1e-7)


@pytest.mark.parametrize(("missing", "sided"), [(0, False), (0.1, False), (0.1, True)])
@float64
def test_the_sparse_kernel_is_unbiased_and_with_every_dyad_exact(missing, sided):
    problem = Problem("hyperbolic", 301, missing, sided, radius=9, threshold=9)
    exact, rng = problem.evaluate(dense_parts(problem.dyads)), np.random.default_rng(0)
    np.testing.assert_allclose(problem.evaluate(problem.sample(1e9, rng)), exact, atol=1e-4)

    # By design, a far edge or missing dyad also counts as the non-edge that a sample may hold.
    oversampling, at = 2, problem.at
    tree, bound = problem.cells()
    first, second = problem.dyads.corrections[0]
    is_far = oversampling * bound(tree.leaf_distance(first, second)) < 1
    far = np.zeros_like(problem.observed)
    far[first[is_far], second[is_far]] = True

    def mean(at):
        return problem.total(at) + problem.total(at, 0 * far, far)

    draws = np.array([problem.evaluate(problem.sample(oversampling, rng)) for _ in range(100)])
    errors = [draws[:, 0] - mean(at)]
    for _ in range(3):
        step = Variables(*(1e-6 * rng.standard_normal(part.shape) for part in at))
        ahead, behind = (mean(jax.tree.map(way, at, step)) for way in (np.add, np.subtract))
        errors.append(draws[:, 1:] @ np.append(*step) - (ahead - behind) / 2)
    for error in errors:
        assert abs(error.mean()) < 4 * error.std() / np.sqrt(len(draws))


@pytest.mark.parametrize("graph_kind", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("mask_kind", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("n", "share", "weight"), [(70, 0.5, 0.3), (70, 0.02, 0.3), (1100, 0.01, True)]
)
def test_products_leave_missing_dyads_out(graph_kind, mask_kind, n, share, weight):
    missing = random_mask(n, 0.1)[::-1, ::-1]
    edges = random_mask(n, share) * weight
    dyads = Dyads(graph_kind(edges), mask_kind(missing))
    thin = np.random.default_rng(0).random((n, 3), np.float32)
    np.testing.assert_allclose(dyads.times_edges(thin), (edges * ~missing) @ thin, rtol=1e-4)
    np.testing.assert_allclose(
        dyads.times_observed(thin), (1 - missing - np.eye(n)) @ thin, rtol=1e-4
    )
    [(labels, layout)] = dense_parts(dyads)
    labelled = (np.asarray(labels)[: layout[2], : n // 2] >= 0).sum()
    assert labelled == dyads.observed == reference.dyads(~missing).sum()
