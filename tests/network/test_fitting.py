"""Fits of networks, against plain NumPy, networkx and other tools' likelihoods."""

import itertools
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import reference
from scipy import special
from scipy.spatial.distance import pdist

import clsverify as cv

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
    assert karate.probabilities(itertools.combinations(KARATE, 2), plug_in=True) == pytest.approx(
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
    fit = cv.fit_network(GRAPHS / name, manifold, effort=0.3 if manifold == "hyperbolic" else 1)
    assert cv.log_likelihood(fit.space, fit.network.adjacency, fit.positions) == pytest.approx(
        fit.loglik
    )
    assert fit.loglik * fit.network.dyads >= theirs


def test_a_tight_domain_costs_likelihood_and_is_reported(karate):
    tight = cv.fit_network(KARATE, radius=4, effort=0.1)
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
    curved = cv.fit_network(nx.florentine_families_graph(), "hyperbolic", effort=0.25)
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
    first, second = (
        cv.fit_network(graph, missing=hidden, effort=0.1) for graph in (KARATE, flipped)
    )
    assert np.array_equal(first.positions, second.positions)
    seen = [pair not in hidden for pair in itertools.combinations(range(34), 2)]
    assert flat_terms(first)[1][seen].mean() == pytest.approx(first.loglik)


@pytest.mark.parametrize("manifold", ["euclidean", "hyperbolic", "sphere"])
@pytest.mark.parametrize("graph", [nx.path_graph(2), nx.complete_graph(4), nx.star_graph(3)])
def test_tiny_graphs_are_separable(graph, manifold):
    assert "separable" in cv.fit_network(graph, manifold, effort=0.25).optimum


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"manifold": "torus"}, "unknown manifold"),
        ({"manifold": "hyperbolic", "dim": 1}, "dim of at least 2"),
        ({"dim": 0}, "dim must be"),
        ({"iterations": 5}, "iterations, unless 0, must"),
        ({"link": "step"}, "step link cannot be fitted"),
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


@pytest.mark.parametrize(
    ("graph", "manifold"),
    [
        (nx.path_graph(2), "euclidean"),
        (nx.complete_graph(4), "hyperbolic"),
        (
            nx.disjoint_union_all([nx.cycle_graph(8), nx.path_graph(2), nx.empty_graph(2)]),
            "euclidean",
        ),
    ],
)
def test_a_fit_with_no_finite_optimum_has_a_finite_posterior(graph, manifold):
    fit = cv.fit_network(graph, manifold, iterations=200, effort=0.1)
    assert np.isfinite(fit.posterior.nodes["q90"]).all()
    assert (fit.posterior.link["low"] < fit.posterior.link["high"]).all()
    assert 0.3 < fit.probabilities([(0, 1)])[0] < 1


def test_another_link_is_fitted_and_sampled():
    fit = cv.fit_network(KARATE, link=cv.Bounded, iterations=100, effort=0.1)
    assert fit.loglik == pytest.approx(
        reference.loglik(fit.space, fit.network.adjacency.toarray(), fit.positions)
    )
    assert isinstance(fit.space.link, cv.Bounded)
    assert list(fit.posterior.link["quantity"]) == ["threshold"]
    assert (fit.posterior.draws.threshold > 0).all()
