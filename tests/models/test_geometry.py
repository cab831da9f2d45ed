import math

import jax.numpy as jnp
import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import MANIFOLDS, draw
from scipy import integrate, stats

import clsverify as cv

SHAPES = [
    (name, dim) for name in MANIFOLDS for dim in (1, 2, 8) if (name, dim) != ("hyperbolic", 1)
]


@pytest.mark.parametrize(("name", "dim"), SHAPES)
def test_distances_match_the_textbook_formulas(name, dim):
    space, sample = draw(name, 150, dim=dim)
    expected = reference.distances(space, sample.positions)
    np.testing.assert_allclose(cv.distances(space, sample.positions), expected, atol=1e-8)
    assert reference.in_domain(space, sample.positions)


@pytest.mark.parametrize("name", MANIFOLDS)
def test_bundled_manifolds_keep_the_protocol(name):
    assert cv.check_manifold(cv.LatentSpace.standard(name, n=500).manifold) is None


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.sampled_from(MANIFOLDS), st.floats(0, 29), st.floats(-9, 0), st.floats(0, 6))
def test_short_radial_distances_keep_their_digits(name, r, power, angle):
    space = cv.LatentSpace.standard(name, n=10, radius=30)
    x = np.outer([r, r + 10**power], [math.cos(angle), math.sin(angle)])
    # Rounding the direction moves a point sideways by this much.
    blur = 1e-15 * math.sinh(r + 1) if name == "hyperbolic" else 1e-13
    assert cv.distances(space, x)[0, 1] == pytest.approx(10**power, abs=blur + 1e-14)


def test_antipodes_keep_their_digits():
    space = cv.LatentSpace.standard("sphere", n=10, radius=3)
    d = cv.distances(space, [[0, 0], [6, 0], [0, 6 - 1e-9]])
    np.testing.assert_allclose(d[0], [0, 6, 6 - 1e-9], rtol=0, atol=1e-13)


@pytest.mark.parametrize(("name", "dim"), SHAPES)
def test_uniform_radii_follow_the_volume_element(name, dim):
    space = cv.LatentSpace.standard(name, n=20, dim=dim, radius=2.0)
    shell = {
        "euclidean": lambda r: r,
        "hyperbolic": np.sinh,
        "sphere": lambda r: np.sin(r * np.pi / 4),
    }
    grid = np.linspace(0, 4 if name == "sphere" else 2, 2001)
    volume = integrate.cumulative_trapezoid(shell[name](grid) ** (dim - 1), grid, initial=0)
    radii = np.linalg.norm(cv.sample_positions(space, n=20_000, seed=1), axis=1)
    assert stats.kstest(radii, lambda r: np.interp(r, grid, volume / volume[-1])).pvalue > 1e-3


@pytest.mark.parametrize(("name", "dim"), SHAPES)
def test_kappa_is_half_the_mean_distance_between_boundary_points(name, dim):
    space = cv.LatentSpace.standard(name, n=300, dim=dim)
    x = cv.sample_positions(space, n=600, seed=2)
    if name != "sphere":
        x *= space.manifold.radius / np.linalg.norm(x, axis=1, keepdims=True)
    mean = reference.dyads(cv.distances(space, x)).mean()
    assert space.manifold.kappa() == pytest.approx(mean / 2, rel=0.01)


def test_kappa_of_a_large_hyperbolic_disc_is_its_closed_form_limit():
    assert cv.Hyperbolic(2, 30.0).kappa() == pytest.approx(30 - math.log(2), rel=1e-11)


@pytest.mark.parametrize("name", MANIFOLDS)
def test_alignment_undoes_an_isometry_but_a_mirror_only_with_reflections(name):
    space, (x, _) = draw(name)
    for mirror in (False, True):
        moved = cv.random_isometry(space, x, seed=3, mirror=mirror)
        np.testing.assert_allclose(cv.distances(space, moved), cv.distances(space, x), atol=1e-8)
        np.testing.assert_allclose(cv.align(space, moved, x), x, atol=1e-6)
    assert cv.class_distance(space, moved, x, reflections=False) > len(x)


def test_class_distance_minimises_a_sum_of_distances_not_of_squares():
    space, (x, _) = draw("euclidean")
    y = x.copy()
    y[0] += [3, 4]
    assert cv.class_distance(space, cv.random_isometry(space, y), x) == pytest.approx(5, rel=1e-3)


def test_the_disc_and_half_plane_have_their_own_distance_formulas():
    space, (x, _) = draw("hyperbolic")
    z, w = cv.to_poincare_disc(x), cv.to_half_plane(x)
    slack = 1 - (z**2).sum(axis=1)
    in_disc = 2 * ((z[:, None] - z) ** 2).sum(axis=2) / np.outer(slack, slack)
    in_plane = ((w[:, None] - w) ** 2).sum(axis=2) / (2 * np.outer(w[:, 1], w[:, 1]))
    for excess in (in_disc, in_plane):
        np.testing.assert_allclose(np.arccosh(1 + excess), cv.distances(space, x), atol=1e-9)
    np.testing.assert_allclose(cv.from_poincare_disc(z), x, atol=1e-10)
    np.testing.assert_allclose(cv.from_half_plane(w), x, atol=1e-10)


class Cube(cv.Manifold):
    """The maximum norm, which is not of negative type in three dimensions."""

    def distance(self, x, y):
        return jnp.abs(x - y).max(axis=-1)

    def project(self, x):
        return jnp.clip(x, -self.radius, self.radius)

    def sample(self, n, rng):
        return rng.uniform(-self.radius, self.radius, (n, self.dim))

    def kappa(self):
        return 10 * self.radius


class SmallKappa(cv.Euclidean):
    def kappa(self):
        return 0.95 * super().kappa()


class Squared(cv.Euclidean):
    def distance(self, x, y):
        return super().distance(x, y) ** 2


@pytest.mark.parametrize(
    ("manifold", "broken"),
    [
        (Cube(3, 1.0), "negative type"),
        (SmallKappa(2, 1.0), "κ bounds"),
        (Squared(2, 1.0), "triangle"),
    ],
)
def test_check_manifold_names_a_broken_promise(manifold, broken):
    with pytest.raises(cv.InputError, match=broken):
        cv.check_manifold(manifold)
