"""Fits of networks, against plain NumPy, networkx and other tools' likelihoods."""

import dataclasses
import itertools
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from scipy.spatial.distance import pdist

import clsverify as cv
from clsverify.inference.mle.estimator import Fit
from clsverify.network import bootstrap, goodness, scores, selection
from clsverify.network.graph import as_network

GRAPHS = Path(__file__).parents[3] / "shared" / "data" / "graphs"
KARATE = nx.karate_club_graph()


@pytest.fixture(scope="module")
def karate():
    return cv.fit_network(KARATE)


def flat_terms(fit):
    """Each dyad's logit and log-likelihood, in the order of pdist."""
    logits = (fit.space.link.threshold - pdist(fit.positions)) / (2 * fit.space.link.temperature)
    present = fit.network.adjacency.toarray()[np.triu_indices(fit.network.nodes, 1)]
    return logits, present * logits - np.logaddexp(0, logits)


def test_the_karate_club_is_fitted_as_well_as_by_latentnet(karate):
    logits, terms = flat_terms(karate)
    assert terms.mean() == pytest.approx(karate.loglik, rel=1e-10)
    assert terms.sum() >= -121.33
    assert (karate.optimum, karate.space.link.temperature) == ("finite", 0.5)
    # At the optimal threshold, the expected number of edges is the observed one.
    assert special.expit(logits).sum() == pytest.approx(78, abs=0.3)
    assert karate.probabilities(itertools.combinations(KARATE, 2)) == pytest.approx(
        special.expit(logits)
    )


@pytest.mark.skipif(not GRAPHS.is_dir(), reason="the public networks are not beside the checkout")
@pytest.mark.parametrize(
    ("name", "manifold", "theirs"),
    [
        ("dolphins.gml", "euclidean", -260.74),
        ("dolphins.gml", "hyperbolic", -275.0),
        ("out.moreno_train_train", "euclidean", -241.89),
        ("out.moreno_train_train", "hyperbolic", -173.5),
    ],
)
def test_public_networks_are_fitted_as_well_as_by_other_tools(name, manifold, theirs):
    fit = cv.fit_network(GRAPHS / name, manifold)
    assert cv.log_likelihood(fit.space, fit.network.adjacency, fit.positions) == pytest.approx(
        fit.loglik
    )
    assert fit.loglik * fit.network.dyads >= theirs


def test_a_tight_domain_costs_likelihood_and_is_reported(karate):
    tight = cv.fit_network(KARATE, radius=4)
    assert tight.optimum == "boundary"
    assert tight.loglik < karate.loglik - 0.01
    assert np.linalg.norm(karate.positions, axis=1).max() < 0.95 * karate.space.manifold.radius


def test_rescaling_the_sphere_keeps_its_likelihood():
    fit = cv.fit_network(KARATE, "sphere")
    assert (fit.space.link.temperature, fit.optimum) == (0.5, "flat")
    exact = cv.log_likelihood(fit.space, fit.network.adjacency, fit.positions)
    assert exact == pytest.approx(fit.loglik, rel=1e-9)


def test_the_florentine_marriages_have_no_finite_optimum():
    fit = cv.fit_network(nx.florentine_families_graph())
    lengths, present = pdist(fit.positions), fit.network.adjacency.toarray()[np.triu_indices(15, 1)]
    assert lengths[present].max() < lengths[~present].min()
    assert fit.optimum == "separable"
    assert "No finite optimum exists" in fit.notes[0]
    curved = cv.fit_network(nx.florentine_families_graph(), "hyperbolic")
    assert "separable" in curved.optimum


def test_isolated_nodes_and_components_are_kept_or_left_out(karate):
    graph = KARATE.copy()
    graph.add_node("alone")
    graph.add_edge("x", "y")
    whole = cv.fit_network(graph)
    assert (whole.optimum, len(whole.positions)) == ("disconnected", 37)
    assert "3 components, with 1 isolated node" in whole.notes[0]
    assert whole.loglik * whole.network.dyads > karate.loglik * 561 - 4
    part = cv.fit_network(graph, largest_component=True)
    assert np.array_equal(part.positions, karate.positions)
    assert "3 nodes in 2 other components" in part.notes[0]


def test_missing_dyads_do_not_reach_the_fit():
    hidden = [(0, 1), (0, 33), (32, 33)]
    flipped = nx.symmetric_difference(KARATE, nx.compose(nx.empty_graph(34), nx.Graph(hidden)))
    first, second = (cv.fit_network(graph, missing=hidden) for graph in (KARATE, flipped))
    assert np.array_equal(first.positions, second.positions)
    seen = [pair not in hidden for pair in itertools.combinations(range(34), 2)]
    assert flat_terms(first)[1][seen].mean() == pytest.approx(first.loglik)


@pytest.mark.parametrize("manifold", ["euclidean", "hyperbolic", "sphere"])
@pytest.mark.parametrize("graph", [nx.path_graph(2), nx.complete_graph(4), nx.star_graph(3)])
def test_tiny_graphs_are_separable(graph, manifold):
    assert "separable" in cv.fit_network(graph, manifold).optimum


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"manifold": "torus"}, "unknown manifold"),
        ({"manifold": "hyperbolic", "dim": 1}, "dim of at least 2"),
        ({"dim": 0}, "dim must be"),
        ({"radius": -1}, "radius must be"),
        ({"manifold": "auto", "radius": 3}, "one manifold"),
        ({"missing": [(0, 99)]}, "no node named '99'"),
        ({"missing": (0, 1)}, "two nodes"),
        ({"graph": nx.empty_graph(3)}, "no edges"),
        ({"graph": nx.path_graph(4), "manifold": "auto"}, "at least 10 edges"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises(cv.InputError, match=cause):
        cv.fit_network(**({"graph": KARATE} | arguments))


@pytest.mark.parametrize("truth", ["euclidean", "sphere"])
def test_auto_finds_the_true_manifold(truth):
    space = cv.LatentSpace.standard(truth, n=64, radius=8, threshold=8, temperature=0.5)
    fit = cv.fit_network(cv.simulate(space, n=64).adjacency, "auto", effort=0.3)
    verdicts = dict(zip(fit.comparison["model"], fit.comparison["verdict"], strict=True))
    assert (fit.manifold, verdicts[truth], verdicts["constant"]) == (truth, "chosen", "worse")


def test_cross_validation_finds_no_geometry_in_noise(tmp_path):
    nx.write_gml(nx.gnp_random_graph(60, 0.3, seed=1), tmp_path / "noise.gml")
    table = cv.compare_manifolds(tmp_path / "noise.gml", "euclidean", 2, effort=0.1)
    assert abs(table["auc"][0] - 0.5) < 4 * table["auc_se"][0]
    assert table["raw_log_loss"][0] > table["raw_log_loss"][2]
    assert "no better than a model without geometry" in selection.comparison_notes(table)[1]


def test_folds_part_the_observed_dyads():
    network = as_network(KARATE).hiding(np.array([[0, 1]]))
    pairs = np.vstack(selection._folds(network, np.random.default_rng(0)))
    assert sorted(map(tuple, pairs)) == list(itertools.combinations(range(34), 2))[1:]


@pytest.mark.parametrize(
    ("nats", "noise", "verdicts"),
    [(9, 0, ["chosen", "tied"]), (11, 0, ["worse", "chosen"]), (15, 1, ["chosen", "tied"])],
)
def test_the_plane_is_kept_unless_clearly_beaten(nats, noise, verdicts):
    flat = np.full(100, 2.0)
    losses = [flat, flat - nats / 100 + noise * (-1) ** np.arange(100)]
    table = pd.DataFrame({"model": ["euclidean", "sphere"], "dim": 2, "log_loss": [2, 1.9]})
    assert list(selection._judged(table, losses)["verdict"]) == verdicts


def test_the_auc_is_mann_and_whitneys_and_its_error_is_its_spread():
    rng, present = np.random.default_rng(0), np.arange(200) < 40
    draws = np.round(rng.normal(present, 1, (400, 200)), 1)
    areas, errors = np.transpose(
        [scores.area_under_curve([scores.placements(d, present)]) for d in draws]
    )
    u = stats.mannwhitneyu(draws[0][present], draws[0][~present]).statistic
    assert areas[0] == pytest.approx(u / (40 * 160))
    assert errors.mean() == pytest.approx(areas.std(), rel=0.12)


def test_the_degree_model_matches_degrees_and_recalibration_finds_the_slope():
    network = as_network(KARATE)
    chances = scores.degree_chances(network, np.argwhere(~np.eye(34, dtype=bool)))
    assert chances.reshape(34, 33).sum(axis=1) == pytest.approx(network.degrees, abs=0.55)
    rng = np.random.default_rng(0)
    logits = rng.normal(-1, 2, 50_000)
    present = rng.random(len(logits)) < special.expit(logits)
    assert scores.recalibrated(2.5 * logits, present)[1] == pytest.approx(0.4, abs=0.015)


@pytest.mark.parametrize("chance", [0.008, 0.2])
def test_features_agree_with_networkx(chance):
    graph = nx.gnp_random_graph(200, chance, seed=2)
    found = goodness.features(as_network(graph).adjacency)
    lengths = [d for _, row in nx.shortest_path_length(graph) for d in row.values()]
    assert found.distributions["path length"] == pytest.approx(np.bincount(lengths)[1:] / 39_800)
    assert list(found.distributions["degree"] * 200) == pytest.approx(nx.degree_histogram(graph))
    wide = [node for node in graph if graph.degree[node] > 1]
    assert found.summary["mean clustering"] == pytest.approx(nx.average_clustering(graph, wide))


def test_the_bootstrap_measures_a_refit(karate):
    boot = cv.bootstrap_network(karate, 8)
    mean = boot.summary.set_index("quantity")["mean"]
    assert (boot.rows["error"] == "").all()
    assert (boot.rows["loglik_gain"] > 0).all()
    # Wilks' heuristic is dim/n; so small a network is several times worse.
    assert 2 / 34 < mean["kl_gap"] < 8 / 34
    assert mean["gamma_lower"] < mean["gamma_upper"] <= mean["gamma_trivial"] < mean["gamma_bound"]
    hubs, fringe = (boot.uncertainty.query(f"degree {d}")["median"] for d in (">= 9", "<= 2"))
    assert hubs.median() < fringe.median()
    pd.testing.assert_frame_equal(cv.bootstrap_network(karate, 3).rows, boot.rows[:3])


def test_the_bootstrap_says_when_its_errors_are_the_searchs(karate, monkeypatch):
    def stuck(network, space, **_):
        return Fit(karate.positions[::-1], -9.0, converged=True, evaluations=1, space=space)

    monkeypatch.setattr(bootstrap, "refit", stuck)
    notes = cv.bootstrap_network(dataclasses.replace(karate, optimum="separable"), 1).notes
    assert "is no maximum" in notes[1]
    assert "where the search stopped" in notes[2]


def test_the_bootstrap_keeps_to_its_time_and_counts_failures(karate, monkeypatch):
    assert "No bootstrap replicate was run" in cv.bootstrap_network(karate, seconds=1e-9).notes[0]
    monkeypatch.setattr(bootstrap, "refit", lambda *_, **__: 1 / 0)
    boot = cv.bootstrap_network(karate, 2)
    assert len(boot.rows) == 2
    assert "2 failed" in boot.notes[0]
    assert "ZeroDivisionError" in boot.notes[0]
