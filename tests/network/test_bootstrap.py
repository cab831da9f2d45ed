"""The parametric bootstrap, and goodness of fit."""

import dataclasses
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import clsverify as cv
from clsverify.network import bootstrap, goodness
from clsverify.network.graph import as_network

KARATE = nx.karate_club_graph()


@pytest.fixture(scope="module")
def karate():
    return cv.fit_network(KARATE, effort=0.5)


@pytest.mark.parametrize("chance", [0.008, 0.2])
def test_features_agree_with_networkx(chance):
    graph = nx.gnp_random_graph(200, chance, seed=2)
    found = goodness.features(as_network(graph).adjacency)
    lengths = [d for _, row in nx.shortest_path_length(graph) for d in row.values()]
    assert found.distributions["path length"] == pytest.approx(np.bincount(lengths)[1:] / 39_800)
    assert list(found.distributions["degree"] * 200) == pytest.approx(nx.degree_histogram(graph))
    wide = [node for node in graph if graph.degree[node] > 1]
    assert found.summary["mean clustering"] == pytest.approx(nx.average_clustering(graph, wide))


def test_a_large_graphs_features_come_from_samples():
    found = goodness.features(
        sparse.csr_array(nx.adjacency_matrix(nx.circulant_graph(10_001, [1, 2])), dtype=bool)
    )
    assert found.summary["mean clustering"] == 0.5
    assert found.summary["mean path length"] == pytest.approx(1250.5)


def test_the_bootstrap_measures_a_refit(karate):
    boot = cv.bootstrap_network(karate)
    mean = boot.summary.set_index("quantity")["mean"]
    assert (boot.rows["error"] == "").all()
    assert (boot.rows["loglik_gain"] > 0).all()
    # Maximum likelihood overestimates the threshold of so small a network.
    assert boot.rows["threshold"].median() > karate.space.link.threshold
    # Wilks' heuristic is dim/n; so small a network is several times worse.
    assert 2 / 34 < mean["kl_gap"] < 30 / 34
    assert mean["gamma_lower"] < mean["gamma_upper"] <= mean["gamma_trivial"] < mean["gamma_bound"]
    hubs, fringe = (boot.uncertainty.query(f"degree {d}")["median"] for d in (">= 9", "<= 2"))
    assert hubs.median() < fringe.median()
    pd.testing.assert_frame_equal(cv.bootstrap_network(karate, 2).rows, boot.rows[:2])


def test_the_bootstrap_says_when_its_errors_are_the_searchs(karate, monkeypatch):
    def stuck(network, space, **_):
        return SimpleNamespace(
            positions=karate.positions[::-1], loglik=-9.0, converged=True, space=space
        )

    monkeypatch.setattr(bootstrap, "refit", stuck)
    notes = cv.bootstrap_network(dataclasses.replace(karate, optimum="separable"), 1).notes
    assert "is no maximum" in notes[1]
    assert "where the search stopped" in notes[2]


def test_the_bootstrap_counts_failures(karate, monkeypatch):
    monkeypatch.setattr(bootstrap, "refit", lambda *_, **__: 1 / 0)
    boot = cv.bootstrap_network(karate, 2)
    assert len(boot.rows) == 2
    assert "2 failed" in boot.notes[0]
    assert "ZeroDivisionError" in boot.notes[0]
