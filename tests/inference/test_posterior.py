"""The posterior sampler, against importance sampling from its prior."""

import jax.numpy as jnp
import numpy as np
import pytest
import reference
from arviz_stats.base import array_stats
from prior_reference import draw_prior
from scipy import special

import clsverify as cv
from clsverify.geometry.positions import distances_between
from clsverify.inference.posterior import sampler
from clsverify.inference.posterior.diagnostics import diagnose, have_mixed
from clsverify.inference.posterior.prior import Prior

# A triangle with a tail, an isolated node, and one missing dyad.
EDGES, MISSING, NODES = [(0, 1), (0, 2), (1, 2), (2, 3)], (0, 3), 5
NARROW = Prior((0, 0.5), (1, 1), (1, 1), (-1, 0.5), (2, 1.5), (-0.7, 0.4))
BOTH = ("threshold", "temperature")


class Torus(cv.Manifold):
    def distance(self, x, y):
        return jnp.abs(self.project(x - y)).sum(axis=-1)

    def project(self, x):
        return (x + self.radius) % (2 * self.radius) - self.radius

    def sample(self, n, rng):
        return rng.uniform(-self.radius, self.radius, (n, self.dim))


def matrix(pairs):
    found = np.zeros((NODES, NODES), bool)
    found[tuple(np.transpose(pairs))] = True
    return found | found.T


def invariants(manifold, x, threshold, temperature):
    """The ten distances, and then the link and the nodes' mean distance from the origin."""
    ends = (x[:, nodes].reshape(-1, manifold.dim) for nodes in np.triu_indices(NODES, 1))
    apart = distances_between(manifold, *ends).reshape(len(x), -1)
    return np.column_stack([apart, threshold, temperature, np.linalg.norm(x, axis=2).mean(axis=1)])


@pytest.mark.parametrize("manifold", [*reference.MANIFOLDS, Torus])
def test_the_chains_agree_with_importance_sampling(manifold):
    space = cv.LatentSpace.standard(manifold, n=NODES, radius=4)
    rng, labels = np.random.default_rng(0), sampler.dyad_labels(matrix(EDGES), matrix([MISSING]))
    drawn = invariants(space.manifold, *draw_prior(space, NARROW, BOTH, NODES, 50_000, rng))
    logits = (drawn[:, [10]] - drawn[:, :10]) / (2 * drawn[:, [11]])
    signs = reference.dyads(labels)
    weights = np.exp((special.log_expit(signs * logits) * np.abs(signs)).sum(axis=1))
    weights /= weights.sum()
    expected = weights @ drawn
    variance = weights**2 @ (drawn - expected) ** 2

    start = space.manifold.sample(NODES, rng)
    found = sampler.run_chains(
        labels, space, start, rng.spawn(8), free=BOTH, iterations=1000, prior=NARROW
    )
    x = found.positions.reshape(-1, NODES, 2)
    values = invariants(space.manifold, x, found.threshold.ravel(), found.temperature.ravel())
    variance += array_stats.mcse(values.T.reshape(13, 8, -1)) ** 2
    assert (np.abs(values.mean(axis=0) - expected) < 4 * np.sqrt(variance)).all()
    # The data move the posterior far enough from the prior for a wrong likelihood to show.
    assert (np.abs(drawn.mean(axis=0) - expected) > 10 * np.sqrt(variance)).any()
    assert space.contains(x.reshape(-1, 2)).all()
    # The log-likelihood is a running sum of every accepted change.
    last_space, last = found.models(2000)[-1]
    logits = reference.dyads(cv.logits(last_space, last))
    exact = special.log_expit(signs * logits)[signs != 0].mean()
    assert found.loglik[-1, -1] == pytest.approx(exact, abs=2e-3)


def test_the_draws_depend_on_the_seed_and_the_observed_dyads_alone(monkeypatch):
    space, sample = reference.draw("euclidean", n=20)
    sides = np.arange(20) < 8
    settings = {"start": sample.positions, "sides": sides, "iterations": 100}
    monkeypatch.setenv("CLSVERIFY_THREADS", "1")
    first = cv.sample_posterior(sample.adjacency, space, **settings)
    monkeypatch.setenv("CLSVERIFY_THREADS", "3")
    second = cv.sample_posterior(sample.adjacency & (sides[:, None] != sides), space, **settings)
    assert np.array_equal(first.positions, second.positions)
    assert (first.threshold == space.link.threshold).all()
    other = cv.sample_posterior(sample.adjacency, space, seed=1, **settings)
    assert not np.array_equal(first.positions, other.positions)


def test_the_posterior_mean_is_nearer_the_truth_than_the_mle():
    space, sample = reference.draw("euclidean", n=48)
    true = reference.logits(space, sample.positions)
    mean = cv.posterior_mean(sample.adjacency, space, iterations=300).probabilities
    fitted = reference.logits(space, cv.fit(sample.adjacency, space).positions)
    assert reference.kl(true, special.logit(reference.dyads(mean))) < 0.9 * reference.kl(
        true, fitted
    )


def test_the_diagnostics_ignore_isometries_but_see_a_stray_chain():
    space, rng = cv.LatentSpace.standard("euclidean", n=10), np.random.default_rng(0)
    positions = rng.normal(cv.sample_positions(space, n=10), 0.1, (4, 250, 10, 2))
    positions[0] = 3 - positions[0, ..., ::-1]
    assert have_mixed(diagnose(space.manifold, positions, {}))
    positions[1] *= 1.2
    assert not have_mixed(diagnose(space.manifold, positions, {}))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"iterations": 5}, "iterations must"),
        ({"chains": 1}, "chains must"),
        ({"free": ["radius"]}, "free may hold"),
        ({"sides": [0, 1]}, "sides must be 5 booleans"),
        ({"missing": ~np.eye(NODES, dtype=bool)}, "every dyad is missing"),
        ({"adjacency": matrix(EDGES) / 2}, "needs a graph"),
    ],
)
def test_bad_arguments(arguments, cause):
    space = cv.LatentSpace.standard("euclidean", n=NODES)
    with pytest.raises(cv.InputError, match=cause):
        cv.sample_posterior(**({"adjacency": matrix(EDGES), "space": space} | arguments))
