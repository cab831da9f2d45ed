import math
import subprocess
import sys

import jax.numpy as jnp
import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import MANIFOLDS, draw, dyads
from scipy import sparse, stats
from scipy.special import expit

import clsverify as cv


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sampled_from(MANIFOLDS),
    st.integers(8, 280),
    st.floats(-4, 2),
    st.sampled_from([None, 30.0]),
    st.sampled_from(["logistic", "bounded"]),
)
def test_likelihoods_and_divergences_equal_plain_numpy(name, n, power, radius, link):
    sizes = {"radius": radius, "threshold": radius and (45.0 if name == "hyperbolic" else radius)}
    space, (x, adjacency) = draw(name, n, seed=n, temperature=10**power, link=link, **sizes)
    other = cv.sample_positions(space, n=n, seed=n + 1)
    true = reference.logits(space, x)
    assert cv.log_likelihood(space, adjacency, other) == pytest.approx(
        reference.loglik(space, adjacency, other), rel=1e-8
    )
    assert cv.kl_divergence(space, x, other) == pytest.approx(
        reference.kl(true, reference.logits(space, other)), rel=1e-6
    )
    if 1e-6 < expit(true).mean() < 1 - 1e-6:
        assert cv.kl_null(space, x) == pytest.approx(reference.kl_null(true), rel=1e-6)
    np.testing.assert_allclose(dyads(cv.edge_probabilities(space, x)), expit(true), atol=1e-6)
    assert np.abs(true).max() <= space.logit_bound


def test_a_tiny_log_likelihood_keeps_its_relative_digits():
    space = cv.LatentSpace.standard("euclidean", n=2, threshold=1, temperature=0.01)
    found = cv.log_likelihood(space, [[0, 1], [1, 0]], [[0, 0], [0, 0]])
    assert found == pytest.approx(-math.exp(-50), rel=1e-12, abs=0)


def test_edges_have_their_probabilities_and_a_seed_fixes_the_graph():
    space, (x, adjacency) = draw("hyperbolic", 700)
    assert np.array_equal(adjacency, adjacency.T) and not adjacency.diagonal().any()
    chances = expit(reference.logits(space, x))
    bins = np.digitize(chances, [0.01, 0.1, 0.3, 0.6, 0.9])
    excess = np.bincount(bins, dyads(adjacency) - chances)
    assert stats.chi2.sf((excess**2 / np.bincount(bins, chances * (1 - chances))).sum(), 6) > 1e-3
    assert np.array_equal(cv.simulate(space, n=700, seed=0).adjacency, adjacency)
    assert not np.array_equal(cv.simulate(space, n=700, seed=1, positions=x).adjacency, adjacency)


@pytest.mark.parametrize("name", MANIFOLDS)
@pytest.mark.parametrize("density", ["gaussian", "quasi_uniform", "mixture"])
def test_other_densities_stay_in_the_domain_and_nearer_its_centre(name, density):
    space, (x, _) = draw(name, 500, density=density)
    assert reference.in_domain(space, x)
    if (name, density) != ("euclidean", "quasi_uniform"):
        uniform = draw(name, 500)[1].positions
        assert np.linalg.norm(x, axis=1).mean() < np.linalg.norm(uniform, axis=1).mean()


def test_the_step_link_is_simulated_but_not_fitted():
    space, (x, adjacency) = draw("euclidean", link="step")
    assert np.array_equal(dyads(adjacency), dyads(reference.distances(space, x)) <= math.log(64))
    assert cv.log_likelihood(space, adjacency, x) == 0
    with pytest.raises(cv.Impossible, match="cannot be fitted"):
        cv.fit(adjacency, space)


def test_schedules_set_the_logit_bound():
    cooling = cv.LatentSpace.standard("sphere", n=100, temperature=2, temperature_exponent=0.5)
    assert cooling.logit_bound == pytest.approx(math.log(100) / 0.4)
    growing = cv.LatentSpace.standard("sphere", n=100, link="bounded", logit_exponent=0.5)
    assert growing.logit_bound == pytest.approx(20)


@pytest.mark.parametrize(("n", "expected"), [(64, 6.0341), (1024, 2.8097), (16384, 1.1077)])
def test_theorem4_bound_solves_the_papers_inequality(n, expected):
    bound = cv.theorem4_bound(cv.LatentSpace.standard("sphere", n=n), n=n, delta=0.05)
    k = 2 + 4 * n * math.log2(2 / math.log(2))
    covering = 1 + math.log(1 + k) + k * math.log(2 * math.e / (bound / 16))
    exponent = bound**2 * n * (n - 1) / (8 * math.log(n) ** 2)
    assert math.log(4) + covering - exponent == pytest.approx(math.log(0.05), abs=1e-6)
    assert bound == pytest.approx(expected, abs=1e-4)


def test_a_narrow_integer_does_not_overflow_a_bound():
    space, n = cv.LatentSpace.standard("sphere", n=60_000), np.uint16(60_000)
    assert cv.theorem4_bound(space, n=n) == cv.theorem4_bound(space, n=60_000)
    tail = cv.lemma10_bound(1e-4, n=n, logit_bound=3.0)
    assert tail == cv.lemma10_bound(1e-4, n=60_000, logit_bound=3.0)


def test_any_kind_of_matrix_gives_the_same_likelihood():
    space, (x, adjacency) = draw("sphere")
    kinds = [adjacency.astype(int), jnp.asarray(adjacency), sparse.coo_matrix(adjacency * 1.0)]
    assert {cv.log_likelihood(space, kind, x) for kind in kinds} == {
        cv.log_likelihood(space, adjacency, x)
    }


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n": 1}, "n must"),
        ({"n": 10**7}, "n must"),
        ({"temperature": 0}, "temperature must"),
        ({"temperature": math.nan}, "temperature must"),
        ({"manifold": "torus"}, "euclidean, hyperbolic, sphere"),
        ({"manifold": "math:pi"}, "no subclass"),
        ({"link": "bounded", "threshold": -1}, "positive threshold"),
        ({"dim": 1}, "at least 2"),
        ({"radius": 50}, "at most 32"),
    ],
)
def test_a_bad_space_is_refused_with_the_cause(settings, message):
    with pytest.raises(cv.InputError, match=message):
        cv.LatentSpace.standard(**{"manifold": "hyperbolic", "n": 50} | settings)


def test_a_space_built_by_hand_is_checked_too():
    with pytest.raises(cv.InputError, match="temperature"):
        cv.LatentSpace(cv.Euclidean(2, 3.0), cv.Logistic(1.0, -0.5))


def test_using_the_library_changes_no_jax_or_matplotlib_setting():
    script = """if True:
        import jax, matplotlib, os
        flags = lambda: {k: v for k, v in os.environ.items() if k.startswith(("JAX", "XLA"))}
        state = lambda: (dict(jax.config.values), dict(matplotlib.rcParams), flags())
        jax.devices(); dict(matplotlib.rcParams)
        before = state()
        import clsverify as cv
        [getattr(cv, name) for name in cv.__all__]
        cv.simulate(cv.LatentSpace.standard("euclidean", n=9), n=9)
        assert state() == before and jax.numpy.ones(1).dtype == "float32"
    """
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
