import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import reference
from reference import MANIFOLDS, draw
from scipy import sparse

import clsverify as cv
from clsverify._jax import precision
from clsverify._jax.fusion import native
from clsverify._jax.precision import float64
from clsverify.inference.mle import driver
from clsverify.inference.mle.dyads import Dyads
from clsverify.inference.mle.objective import Build, Objective, Variables

_evaluate = native(Objective.value_and_gradient, static=("build",))


def random_mask(n, share):
    mask = np.triu(np.random.default_rng(5).random((n, n)) < share, 1)
    return mask | mask.T


def problem(name, n, missing):
    space, (x, adjacency) = draw(name, n)
    dyads = Dyads(adjacency, missing)
    link = np.array([space.link.threshold, np.log(space.link.temperature)])
    points = space.manifold.chart().enter(np.pad(x, ((0, dyads.size - n), (0, 0))))
    parts = dyads.labels, np.ones((2, *points.shape)), np.array([link, link]), np.float64(1e-9)
    return space, adjacency, Objective(space.manifold, space.link, *parts), Variables(points, link)


@pytest.mark.parametrize(("name", "n"), [("euclidean", 64), ("hyperbolic", 301), ("sphere", 9)])
@float64
def test_value_and_gradient_equal_numpy_and_its_finite_differences(name, n):
    missing = random_mask(n, 0.2)
    space, adjacency, objective, at = problem(name, n, missing)
    strips = np.array([0, len(objective.labels)])
    value, gradient = _evaluate(objective, at, strips, build=Build("float64", True, 0))

    def total(at):
        x = np.asarray(space.manifold.chart().leave(at.points))[:n]
        link = dataclasses.replace(space.link, threshold=at.link[0], temperature=np.exp(at.link[1]))
        mean = reference.loglik(dataclasses.replace(space, link=link), adjacency, x, ~missing)
        return mean * reference.dyads(~missing).sum()

    assert value == pytest.approx(total(at), rel=1e-10)
    rng = np.random.default_rng(0)
    step = Variables(*(1e-7 * rng.standard_normal(part.shape) for part in at))
    change = total(jax.tree.map(np.add, at, step)) - total(jax.tree.map(np.subtract, at, step))
    assert sum(map(np.vdot, gradient, step)) == pytest.approx(change / 2, rel=1e-4)


@pytest.mark.parametrize("radius", [14, 32])
@float64
def test_far_out_only_the_features_need_float64(radius):
    _, _, objective, at = problem("hyperbolic", 301, None)
    lengths = np.linalg.norm(at.points, axis=0) + 1e-9
    outward = radius - lengths.max()
    at = Variables(at.points * (1 + outward / lengths), at.link + np.array([2 * outward, 0]))
    (value, gradient), (rough, rough_gradient) = (
        _evaluate(objective, at, np.array([0, 2]), build=Build(dtype, True, 0))
        for dtype in ("float64", "float32")
    )
    assert abs(rough - value) < 0.01
    np.testing.assert_allclose(rough_gradient.points, gradient.points, atol=1e-3)


@float64
def test_threads_and_wide_blocks_give_the_sums_of_one_loop(monkeypatch):
    _, _, objective, at = problem("hyperbolic", 301, None)
    build, strips = Build("float64", True, 0), np.array([0, 2])
    expected = _evaluate(objective, at, strips, build=build)
    wide = jax.jit(Objective.value_and_gradient, static_argnames="build")
    monkeypatch.setattr(driver, "_THREADS_FROM", 0)
    for found in (
        wide(objective, at, strips, build=build._replace(lanes=1000)),
        driver.over_strips(_evaluate, objective, at, build=build),
    ):
        for a, b in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
            np.testing.assert_allclose(a, b, rtol=1e-9, atol=1e-7)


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
    assert (
        (np.asarray(dyads.labels) >= 0).sum() == dyads.observed == reference.dyads(~missing).sum()
    )


def test_every_bundled_search_is_compiled_as_one_function(monkeypatch):
    is_inline, traced = precision._is_inline, set()

    def record(jaxpr):
        traced.update(equation.primitive.name for equation in jaxpr.eqns)
        return is_inline(jaxpr)

    monkeypatch.setattr(precision, "_is_inline", record)
    jax.clear_caches()
    for name, link in zip(MANIFOLDS, ["bounded", "logistic", "logistic"], strict=True):
        space, (x, adjacency) = draw(name, link=link, temperature=2)
        fit = cv.fit(adjacency, space, effort=1.1, free=["threshold"] * (name == "hyperbolic"))
        cv.kl_divergence(space, x, fit.positions), cv.kl_null(space, x)
        cv.sup_deviation(adjacency - cv.edge_probabilities(space, x), space, certify=False)
    monkeypatch.setattr(driver, "_THREADS_FROM", 0)
    space, (_, adjacency) = draw("euclidean", 512)
    cv.fit(adjacency, space, effort=0)
    assert "while" in traced and traced - set(precision._INLINE.split()) == set()


@float64
def test_the_functions_that_only_users_call_can_be_inline_too():
    names = "acos asin asinh atan atanh ceil expm1 floor round sign square tan"

    def everything(x, xp=jnp):
        terms = [getattr(xp, name)(x) for name in names.split()]
        return sum(terms) + xp.acosh(1 + x) + x.max(axis=0) + x.min(axis=1)[:, None]

    x = np.random.default_rng(0).random((128, 128))
    assert precision._is_inline(jax.make_jaxpr(everything)(x).jaxpr)
    np.testing.assert_allclose(native(everything)(x), everything(x, np), rtol=1e-12)
