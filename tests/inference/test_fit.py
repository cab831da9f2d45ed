import itertools
import math
import re

import networkx as nx
import numpy as np
import pytest
import reference
from reference import MANIFOLDS, draw
from scipy import optimize, sparse, special, stats

import clsverify as cv
from clsverify.inference.mle import dense_kernel
from clsverify.inference.mle.dyads import Dyads
from clsverify.inference.mle.gibbs import gibbs_sweeps
from clsverify.inference.mle.options import SearchOptions


def nats(loglik, n):
    return loglik * n * (n - 1) / 2


@pytest.mark.parametrize("name", MANIFOLDS)
def test_blind_fits_meet_wilks_and_match_a_start_at_the_truth(name):
    scaled = []
    for seed in range(4):
        space, (x, adjacency) = draw(name, 512, seed)
        fit = cv.fit(adjacency, space, seed=seed)
        assert fit.converged and reference.in_domain(space, fit.positions)
        assert fit.loglik > cv.log_likelihood(space, adjacency, x)
        assert nats(cv.fit(adjacency, space, start=x).loglik - fit.loglik, 512) < 0.02 * 512
        scaled.append(512 * cv.kl_divergence(space, x, fit.positions) / 2)
    assert fit.loglik == pytest.approx(reference.loglik(space, adjacency, fit.positions), rel=1e-9)
    assert 0.85 < np.mean(scaled) < 1.35


@pytest.mark.parametrize("name", MANIFOLDS)
@pytest.mark.parametrize("temperature", [0.002, 0.1, 2, 100])
def test_the_fit_beats_the_truth_at_every_temperature(name, temperature):
    space, (x, adjacency) = draw(name, temperature=temperature)
    fit = cv.fit(adjacency, space)
    assert nats(fit.loglik - reference.loglik(space, adjacency, x), 64) > -0.02
    assert fit.converged and reference.in_domain(space, fit.positions)


@pytest.mark.parametrize(
    "settings",
    [
        {"manifold": "euclidean", "dim": 1, "link": "bounded"},
        {"manifold": "sphere", "dim": 8, "temperature": 1e-4},
        {"manifold": "hyperbolic", "radius": 30, "threshold": 56},
    ],
    ids=str,
)
def test_the_fit_beats_the_truth_in_extreme_spaces(settings):
    space = cv.LatentSpace.standard(n=64, **settings)
    x, adjacency = cv.simulate(space, n=64, seed=1)
    fit = cv.fit(adjacency, space, effort=0.2)
    assert fit.loglik == pytest.approx(reference.loglik(space, adjacency, fit.positions), rel=1e-4)
    assert nats(fit.loglik - reference.loglik(space, adjacency, x), 64) > -0.02


def test_no_outside_optimiser_improves_a_small_fit():
    space, (_, adjacency) = draw("sphere", 7, seed=3)
    found = [
        -optimize.minimize(
            lambda x: -reference.loglik(space, adjacency, x.reshape(7, 2)),
            cv.sample_positions(space, n=7, seed=seed).ravel(),
        ).fun
        for seed in range(6)
    ]
    assert nats(cv.fit(adjacency, space).loglik - max(found), 7) > -0.01


@pytest.mark.parametrize("name", MANIFOLDS)
def test_degenerate_graphs_reach_their_known_optima(name):
    space = cv.LatentSpace.standard(name, n=20)
    together = -math.log1p(1 / 20)
    assert cv.fit(1 - np.eye(20), space).loglik == pytest.approx(together, rel=0.01)
    assert cv.fit([[0, 0], [0, 0]], space).loglik == pytest.approx(together, rel=0.01)
    star = np.zeros((20, 20), bool)
    star[0, 1:9] = star[1:9, 0] = True
    for graph in (star, np.zeros((20, 20))):
        from_one_point = cv.fit(graph, space, start=np.zeros((20, 2)))
        assert from_one_point.loglik == pytest.approx(cv.fit(graph, space).loglik, rel=0.1)


def test_probabilities_are_fitted_by_the_true_positions():
    space, (x, _) = draw("euclidean")
    fit = cv.fit(cv.edge_probabilities(space, x), space)
    assert cv.kl_divergence(space, x, fit.positions) < 1e-5


def test_missing_dyads_have_no_say_and_a_free_link_is_recovered():
    space, (_, adjacency) = draw("hyperbolic", 512)
    missing = np.triu(np.random.default_rng(0).random((512, 512)) < 0.2, 1)
    missing |= missing.T
    guess = cv.LatentSpace.standard("hyperbolic", n=512, temperature=0.8, threshold=5)
    fit, flipped = (
        cv.fit(graph, guess, missing=missing, free=("threshold", "temperature"))
        for graph in (adjacency, sparse.csr_array(adjacency ^ missing))
    )
    np.testing.assert_array_equal(fit.positions, flipped.positions)
    assert fit.loglik == pytest.approx(
        reference.loglik(fit.space, adjacency, fit.positions, ~missing)
    )
    assert fit.space.link.temperature == pytest.approx(0.5, rel=0.1)
    assert fit.space.link.threshold == pytest.approx(space.link.threshold, rel=0.1)


def test_a_negative_threshold_is_fitted():
    space, (x, adjacency) = draw("hyperbolic", 512, threshold=-1.0, radius=2.5)
    guess = cv.LatentSpace.standard("hyperbolic", n=512, threshold=1.0, radius=2.5)
    fit = cv.fit(adjacency, guess, free=["threshold"], effort=0.1)
    assert fit.space.link.threshold < 0 and fit.space.link.temperature == 0.5
    assert fit.loglik > cv.log_likelihood(space, adjacency, x)


def test_a_free_link_does_not_run_away_on_a_tree():
    space = cv.LatentSpace.standard("hyperbolic", n=63, radius=11, threshold=13)
    tree, free = nx.balanced_tree(2, 5), ("threshold", "temperature")
    constant = -special.entr([2 / 63, 61 / 63]).sum()
    for seed in range(10):
        assert cv.fit(tree, space, free=free, seed=seed, effort=0.1).loglik > constant / 3


def test_a_free_link_cools_from_a_hot_start():
    graph, free = nx.karate_club_graph(), ("threshold", "temperature")
    hot, cool = (
        cv.fit(graph, cv.LatentSpace.standard("hyperbolic", n=34, temperature=t), free=free).loglik
        for t in (100, 0.5)
    )
    assert hot == pytest.approx(cool, rel=0.25)


def test_the_gibbs_sweeps_samples_the_tempered_likelihood():
    rng, edges = np.random.default_rng(0), np.array([[0, 1, 1], [1, 0, 0], [1, 0, 0]])
    dyads = Dyads(edges, missing=[[0, 0, 1], [0, 0, 0], [1, 0, 0]])
    logits = np.array([[1.5, -1], [-1, 0.5]], np.float32)
    softplus, states = np.logaddexp(0, logits), list(itertools.product((0, 1), repeat=3))
    values = np.array([logits[a, b] - softplus[a, b] - softplus[b, c] for a, b, c in states], float)
    counts, places = np.zeros(8), np.zeros(3, int)
    for _ in range(1000):
        places = gibbs_sweeps(dyads, logits, softplus, places, np.full(8, 0.8), rng)
        counts[states.index(tuple(places))] += 1
    assert stats.chisquare(counts, 1000 * special.softmax(values / 0.8)).pvalue > 0.001


def test_blind_fits_of_noisy_graphs_match_a_start_at_the_truth():
    gaps = []
    for seed in range(12):
        space, (x, adjacency) = draw("hyperbolic", 256, seed, link="bounded")
        blind, helped = (cv.fit(adjacency, space, start=start).loglik for start in (None, x))
        gaps.append(nats(helped - blind, 256))
    # One gap has a standard deviation of 9 nats, so this is 0.01 nats a node and 3 standard errors.
    assert np.mean(gaps) < 0.01 * 256 + 3 * 9 / math.sqrt(len(gaps))


def test_the_threaded_loop_of_large_graphs_finds_the_same_fit(monkeypatch):
    space, (_, adjacency) = draw("euclidean", 512)
    expected, seen = cv.fit(adjacency, space), []
    monkeypatch.setattr(dense_kernel, "ONE_PART_UP_TO", 0)
    fit = cv.fit(adjacency, space, progress=seen.append)
    assert nats(abs(fit.loglik - expected.loglik), 512) < 0.5
    assert seen == list(range(1, fit.evaluations + 1))


def test_running_out_of_evaluations_is_reported():
    space, (_, adjacency) = draw("hyperbolic")
    assert not cv.fit(
        adjacency, space, effort=0, options=SearchOptions(last_evaluations=2)
    ).converged


def test_the_stages_account_for_the_evaluations_and_the_likelihood():
    space, (_, adjacency) = draw("hyperbolic", temperature=0.5)
    fit = cv.fit(adjacency, space, options=SearchOptions(always_global=True))
    names = [stage.name for stage in fit.stages]
    assert names[0] == "continuation" and names[-1] == "last_climb" and "multistart" in names
    assert sum(stage.evaluations for stage in fit.stages) == fit.evaluations
    density = adjacency.sum() / (64 * 63)
    constant = -special.entr([density, 1 - density]).sum()
    gains = sum(stage.gain for stage in fit.stages)
    assert gains == pytest.approx(nats(fit.loglik - constant, 64) / 64, abs=0.01)
    assert len(fit.start_gaps) > 1 and min(fit.start_gaps) == 0


def test_effort_is_only_a_budget():
    space, (_, adjacency) = draw("euclidean", 128)
    usual, lavish = (cv.fit(adjacency, space, effort=effort) for effort in (1, 5))
    np.testing.assert_array_equal(usual.positions, lavish.positions)


def test_every_option_is_documented():
    for options in (SearchOptions, type(SearchOptions.ring)):
        entries = " ".join(re.findall(r"^\s*([\w, ]+) : ", options.__doc__, re.MULTILINE))
        assert set(re.findall(r"\w+", entries)) == set(options.__dataclass_fields__)


def test_swapped_arguments_are_named():
    space, (_, adjacency) = draw("euclidean")
    with pytest.raises(cv.InputError, match="graph comes first"):
        cv.fit(space, adjacency)


@pytest.mark.parametrize(
    ("adjacency", "options", "message"),
    [
        ([[0, 1], [0, 0]], {}, "symmetric"),
        ([[1, 1], [1, 0]], {}, "zero diagonal"),
        ([[0, 2], [2, 0]], {}, "0 and 1"),
        ([[0, np.nan], [np.nan, 0]], {}, "NaN"),
        ([[0, 1, 1]], {}, "square"),
        ([["a"]], {}, "real numbers"),
        ([[0, 1], [1, 0]], {"start": np.zeros((3, 2))}, r"\(2, 2\)"),
        ([[0, 1], [1, 0]], {"free": ["radius"]}, "radius"),
        ([[0, 1], [1, 0]], {"missing": [[0, 1], [1, 0]]}, "every dyad"),
    ],
)
def test_bad_input_is_refused_with_the_cause(adjacency, options, message):
    with pytest.raises(cv.InputError, match=message):
        cv.fit(adjacency, cv.LatentSpace.standard("euclidean", n=20), **options)
