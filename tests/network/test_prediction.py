"""Predictions, their calibration, and the choice of geometry."""

import dataclasses
import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import clsverify as cv
from clsverify.network import calibration, holdout, scores, selection
from clsverify.network.calibration import Calibration, Context
from clsverify.network.graph import as_network

KARATE = nx.karate_club_graph()


def two_mode():
    graph = nx.davis_southern_women_graph()
    sides = np.array([side == 1 for _, side in graph.nodes(data="bipartite")])
    return dataclasses.replace(as_network(graph), sides=sides)


def test_predictions_of_hidden_dyads_beat_the_plug_in_and_a_constant():
    space = cv.LatentSpace.standard("euclidean", n=64, radius=7, threshold=3)
    sample, pairs = cv.simulate(space, n=64), np.column_stack(np.triu_indices(64, 1))
    hidden = np.random.default_rng(0).permutation(pairs)[:400]
    fit = cv.fit_network(sample.adjacency, missing=hidden, iterations=200, effort=0.1)
    true = cv.edge_probabilities(space, sample.positions)[tuple(hidden.T)]

    def loss(chances):
        return -(special.xlogy(true, chances) + special.xlog1py(1 - true, -chances)).mean()

    default = fit.probabilities(hidden)
    assert loss(default) < 0.95 * loss(fit.probabilities(hidden, plug_in=True))
    assert loss(default) < 0.8 * loss(true.mean())
    assert default.min() > 1e-5
    unsampled = dataclasses.replace(fit, iterations=0)
    assert unsampled.posterior is None
    assert loss(unsampled.probabilities(hidden)) < 0.85 * loss(true.mean())


def test_the_posterior_shrinks_the_threshold_and_is_surer_of_hubs():
    fit = cv.fit_network(KARATE, iterations=500, effort=0.1)
    [link] = fit.posterior.link.itertuples()
    assert link.low < link.median < link.high < link.mle == fit.space.link.threshold
    hubs, fringe = (fit.posterior.nodes.query(f"degree {d}")["q90"] for d in (">= 9", "<= 2"))
    assert hubs.median() < fringe.median()


def test_a_two_mode_network_has_only_dyads_across_its_sides():
    network = two_mode()
    fit = cv.fit_network(network, iterations=200, effort=0.1)
    chances = fit.probabilities(itertools.product(network.names, repeat=2)).reshape(32, 32)
    across = network.sides[:, None] != network.sides
    assert np.array_equal(chances > 0, across)
    # Were pairs of one side taken for non-edges, only half of the edges would be expected here.
    assert chances.sum() / 2 == pytest.approx(89, rel=0.12)
    edges = cv.bootstrap_network(fit, 1).goodness.iloc[0]
    assert edges["low"] < 89 < edges["high"]


def test_auto_finds_the_true_manifold():
    truth = "sphere"
    space = cv.LatentSpace.standard(truth, n=64, radius=8, threshold=8, temperature=0.5)
    graph = cv.simulate(space, n=64).adjacency
    fit = cv.fit_network(graph, ["euclidean", "sphere"], effort=0.3, iterations=100)
    verdicts = dict(zip(fit.comparison["model"], fit.comparison["verdict"], strict=True))
    assert (fit.manifold, verdicts[truth], verdicts["constant"]) == (truth, "chosen", "worse")


def test_cross_validation_finds_no_geometry_in_noise():
    graph = nx.gnp_random_graph(60, 0.3, seed=1)
    table = cv.compare_manifolds(graph, "euclidean", 2, effort=0.1, iterations=100)
    assert abs(table["auc"][0] - 0.5) < 4 * table["auc_se"][0]
    assert table["log_loss"][0] == pytest.approx(table["log_loss"][2], rel=0.01)
    assert "no better than a model without geometry" in selection.comparison_notes(table)[1]


@pytest.mark.parametrize("network", [as_network(KARATE).hiding(np.array([[0, 1]])), two_mode()])
def test_folds_part_the_observed_dyads(network):
    folds = holdout.deal_folds(network, np.random.default_rng(0))
    pairs, present, weights = map(np.concatenate, zip(*folds, strict=True))
    assert len({frozenset(pair) for pair in pairs.tolist()}) == len(pairs) == network.dyads
    assert network.hiding(pairs).dyads == 0
    assert np.array_equal(present, network.adjacency[tuple(pairs.T)])
    assert (weights == 1).all()


def test_a_large_networks_fold_is_small_and_weighted_to_the_density_that_is_left():
    n = 200_000
    ring = cv.graph_from_edges(np.column_stack([np.arange(n), np.roll(np.arange(n), 1)]), n)
    network = cv.Network(list(map(str, range(n))), ring)
    [fold] = holdout.deal_folds(network, np.random.default_rng(0))
    assert len(fold.pairs) < 6 * n
    left = network.hiding(fold.pairs)
    assert np.average(fold.present, weights=fold.weights) == pytest.approx(left.edges / left.dyads)


@pytest.mark.parametrize(
    ("nats", "noise", "verdicts"),
    [(9, 0, ["chosen", "tied"]), (11, 0, ["worse", "chosen"]), (15, 1, ["chosen", "tied"])],
)
def test_the_plane_is_kept_unless_clearly_beaten(nats, noise, verdicts):
    flat = np.full(100, 2.0)
    losses = [flat, flat - nats / 100 + noise * (-1) ** np.arange(100)]
    table = pd.DataFrame({"model": ["euclidean", "sphere"], "dim": 2, "log_loss": [2, 1.9]})
    assert list(selection._judged(table, losses, np.ones(100))["verdict"]) == verdicts


def test_the_auc_is_mann_and_whitneys_and_its_error_is_its_spread():
    rng, present = np.random.default_rng(0), np.arange(200) < 40
    draws = np.round(rng.normal(present, 1, (400, 200)), 1)
    areas, errors = np.transpose(
        [scores.area_under_curve([scores.placements(d, present)]) for d in draws]
    )
    u = stats.mannwhitneyu(draws[0][present], draws[0][~present]).statistic
    assert areas[0] == pytest.approx(u / (40 * 160))
    assert errors.mean() == pytest.approx(areas.std(), rel=0.12)


@pytest.mark.parametrize("network", [as_network(KARATE), two_mode()])
def test_the_degree_model_matches_degrees(network):
    pairs = np.argwhere(np.ones((network.nodes,) * 2))
    chances = special.expit(scores.degree_logits(network, pairs)) * network.are_dyads(pairs)
    assert chances.reshape(network.nodes, -1).sum(axis=1) == pytest.approx(
        network.degrees, abs=0.55
    )


def test_calibration_finds_the_slope_and_the_edges_that_nothing_explains():
    rng, weights = np.random.default_rng(0), np.ones(100_000)
    logits, floor = rng.normal(-4, 4, len(weights)), np.full(len(weights), -1.0)
    present = rng.random(len(logits)) < special.expit(logits)
    assert scores.calibration_slope(2.5 * logits, present, weights) == pytest.approx(0.4, abs=0.01)
    assert np.isnan(scores.calibration_slope(logits, logits > 0, weights))
    context = Context(floor, rng.random(len(logits)))
    chances = 0.9 * special.expit(logits + context.closure) + 0.1 * special.expit(floor)
    found = Calibration.learn(2.5 * logits + 1, context, rng.random(len(logits)) < chances, weights)
    assert special.expit(found.apply(2.5 * logits + 1, context)) == pytest.approx(chances, rel=0.08)


@pytest.mark.parametrize("n", [100, 3000])
def test_shared_neighbours_agree_with_networkx(n, monkeypatch):
    monkeypatch.setattr(calibration, "_LOOKUPS", 50)
    graph = nx.powerlaw_cluster_graph(n - 1, 3, 0.5, seed=0)
    graph.add_node(n - 1)
    pairs = np.array([(n - 1, 0), *itertools.combinations(range(20), 2)])
    expected = [len(nx.common_neighbors(graph, a, b)) for a, b in pairs]
    assert list(calibration.shared_neighbours(as_network(graph).adjacency, pairs)) == expected
