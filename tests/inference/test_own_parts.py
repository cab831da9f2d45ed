"""Manifolds and links as users write them, with no thought for how the library compiles them."""

import threading
from concurrent.futures import ThreadPoolExecutor

import jax.numpy as jnp
import numpy as np
import pytest
import threadpoolctl

import clsverify as cv
from clsverify._jax.threads import single_blas_thread


class Box(cv.Manifold):
    def distance(self, x, y):
        return jnp.linalg.norm(x - y, axis=-1)

    def project(self, x):
        return jnp.clip(x, -self.radius / 2, self.radius / 2)

    def sample(self, n, rng):
        return rng.uniform(-0.5, 0.5, (n, self.dim)) * self.radius


class Sorted(Box):
    def distance(self, x, y):
        return jnp.dot(jnp.sort(jnp.abs(x - y)), jnp.array([0.5, 1.0]))


class Textbook(cv.Hyperbolic):
    """Divides by zero at the origin, and has no digits in float32."""

    def distance(self, x, y):
        r, s = jnp.linalg.norm(x, axis=-1), jnp.linalg.norm(y, axis=-1)
        cosine = (x * y).sum(-1) / (r * s)
        return jnp.arccosh(
            jnp.maximum(jnp.cosh(r) * jnp.cosh(s) - jnp.sinh(r) * jnp.sinh(s) * cosine, 1)
        )


class Torus(cv.Manifold):
    def distance(self, x, y):
        gap = jnp.abs(x - y) % (2 * self.radius)
        return jnp.linalg.norm(jnp.minimum(gap, 2 * self.radius - gap), axis=-1)

    def project(self, x):
        return x % (2 * self.radius)

    def sample(self, n, rng):
        return rng.uniform(0, 2 * self.radius, (n, self.dim))


class Table(cv.Link):
    def logit(self, distance):
        return jnp.interp(distance, jnp.array([0, 1, 3]) * self.threshold, np.array([4.0, 0, -6]))


class Stretched(cv.Sphere):
    def distance(self, x, y):
        return super().distance(x, y) / 2


class Square(cv.Euclidean):
    def project(self, x):
        return jnp.clip(x, -self.radius / 2, self.radius / 2)


class Steep(cv.Logistic):
    def logit(self, distance):
        return 1 - (distance / 4) ** 6


def bracket_of(manifold, link="logistic"):
    space = cv.LatentSpace.standard(manifold, link=link, n=20)
    return cv.sup_deviation(np.ones((12, 12)), space, effort=0.1)


def test_a_distance_may_call_a_library():
    space = cv.LatentSpace.standard(Sorted, n=20)
    x = cv.sample_positions(space, n=20)
    expected = np.sort(np.abs(x[:, None] - x)) @ [0.5, 1]
    np.testing.assert_allclose(cv.distances(space, x), expected, atol=1e-14)


@pytest.mark.parametrize(
    ("manifold", "link"), [(Textbook, "logistic"), (Torus, "logistic"), ("euclidean", Table)]
)
def test_the_fit_beats_the_truth(manifold, link):
    space = cv.LatentSpace.standard(manifold, link=link, n=61, temperature=0.25, threshold=2.5)
    x, adjacency = cv.simulate(space, n=61)
    fit = cv.fit(adjacency, space)
    assert fit.converged and fit.loglik > cv.log_likelihood(space, adjacency, x)


def test_a_subclass_with_other_geometry_inherits_nothing_that_was_derived_from_the_old():
    class Halved:
        def distance(self, x, y):
            return super().distance(x, y) / 2

    class Mixed(Halved, cv.Sphere):
        pass

    class Renamed(cv.Sphere):
        pass

    for changed in (Stretched(2, 3.0), Square(1, 3.0), Mixed(2, 3.0)):
        assert changed.kappa() is None and not (changed.average_of_cuts or changed.constant_norm)
        assert type(changed.chart()) is type(Box(2, 3.0).chart())
    assert Renamed(2, 3.0).kappa() == 1.5 and Renamed.average_of_cuts
    with pytest.raises(cv.InputError, match="cannot be aligned"):
        cv.random_isometry(cv.LatentSpace.standard(Stretched, n=9), np.zeros((9, 2)))


def test_a_subclass_with_another_logit_gets_no_false_certificate():
    bracket = bracket_of("euclidean", Steep)
    assert bracket.certificate == "trivial" and 0 < bracket.lower <= bracket.upper


def test_a_rising_link_gets_no_false_bound():
    class Bump(cv.Link):
        def logit(self, distance):
            return 5 * jnp.sin(distance)

    assert cv.LatentSpace.standard("sphere", link=Bump, n=20).logit_bound == pytest.approx(5)

    class Rising(cv.Link):
        is_bernstein = True

        def logit(self, distance):
            return distance - self.threshold

    space = cv.LatentSpace(cv.Euclidean(2, 3.0), Rising(1.0, 0.5))
    assert cv.sup_deviation(np.ones((12, 12)), space).certificate == "trivial"


class Wide(Box):
    def project(self, x):
        return jnp.clip(x, -self.radius, self.radius)


class Hopeful(Torus):
    def kappa(self):
        return self.radius


class Boastful(Steep):
    is_bernstein = True


class Power(cv.Link):
    def logit(self, distance):
        return -jnp.log(distance)


@pytest.mark.parametrize(
    ("manifold", "link", "cause"),
    [
        (Wide, "logistic", "diameter"),
        (Hopeful, "logistic", "negative type"),
        ("euclidean", Boastful, "is_bernstein"),
        ("euclidean", Power, "unbounded"),
    ],
)
def test_a_bracket_that_would_be_false_is_refused(manifold, link, cause):
    with pytest.raises(cv.InputError, match=cause):
        bracket_of(manifold, link)


def test_a_huge_diagonal_cannot_round_the_certificate_away():
    space, weights = cv.LatentSpace.standard("euclidean", n=20), 1 - np.eye(12)
    loaded = weights + 1e20 * np.eye(12)
    assert cv.sup_deviation(loaded, space)[:2] == cv.sup_deviation(weights, space)[:2]
    assert loaded.diagonal().all()


def test_overlapping_calls_leave_blas_as_they_found_it():
    def threads():
        return [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]

    entered, overlapped, left = (threading.Event() for _ in range(3))

    @single_blas_thread
    def call(announce, until):
        announce.set()
        assert until.wait(30)

    with threadpoolctl.threadpool_limits(2), ThreadPoolExecutor(2) as pool:
        before, first = threads(), pool.submit(call, entered, overlapped)
        assert entered.wait(30)
        second = pool.submit(call, overlapped, left)
        first.result()
        left.set()
        second.result()
        assert threads() == before
