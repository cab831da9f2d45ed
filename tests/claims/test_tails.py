"""Lemmas 9 and 10: the formulas, and the simulated tails against exact ones."""

import itertools

import numpy as np
import pytest
from clsverify.experiments.tails import Parameters, replicate
from clsverify.experiments.tails.simulation import MULTIPLES
from scipy import stats

import clsverify as cv


def test_bounds_at_three_standard_deviations():
    logits, epsilon = 1 - np.eye(50), 3 * 0.5 / 35
    forms = [cv.lemma9_bound(epsilon, logits, form) for form in ("corrected", "4.10", "4.13")]
    assert forms == pytest.approx(2 * np.exp([-4.5, -9, -18]))
    # With every logit at v_n, Lemma 10 is Lemma 9.
    tens = [cv.lemma10_bound(epsilon, n=50, logit_bound=1, form=f) for f in ("corrected", "4.14")]
    assert tens == pytest.approx(forms[:2])
    assert cv.lemma9_bound(0.1, np.zeros((3, 3))) == 0
    with pytest.raises(cv.InputError, match="unknown form"):
        cv.lemma9_bound(0.1, logits, "printed")


def assert_counts_match(values, exact):
    counts = np.array([values[f"count_{index}"] for index in range(len(MULTIPLES))])
    low, high = stats.binom.interval(1 - 1e-6, values["trials"], exact.clip(0, 1))
    assert ((low <= counts) & (counts <= high)).all()


def test_fair_edges_have_the_binomial_tail():
    values = replicate(Parameters(source="fair", n=50, at="origin"), 0).values
    exact = 2 * stats.binom.sf(np.floor(612.5 + 17.5 * MULTIPLES), 1225, 0.5)
    assert exact[MULTIPLES == 3] == pytest.approx(0.00244, abs=1e-5)
    assert_counts_match(values, exact)


def test_the_tail_is_that_of_the_log_likelihood_over_all_graphs_on_four_nodes():
    keys = Parameters(n=4, temperature=0.5)
    space, dyads = keys.space(), np.triu_indices(4, 1)
    x = cv.sample_positions(space, n=4, seed=0)
    p = cv.edge_probabilities(space, x)
    chances, deviations = [], []
    for edges in itertools.product([0, 1], repeat=6):
        graph = np.zeros((4, 4))
        graph[dyads] = edges
        chances.append(np.where(edges, p[dyads], 1 - p[dyads]).prod())
        deviations.append(
            cv.log_likelihood(space, graph + graph.T, x) - cv.log_likelihood(space, p, x)
        )
    values = replicate(keys, 1).values
    epsilon = values["scale"] * MULTIPLES
    exact = (np.abs(deviations) > epsilon[:, None]) @ chances
    assert_counts_match(values, exact)
    assert (exact <= cv.lemma9_bound(epsilon, cv.logits(space, x))).all()


@pytest.mark.parametrize(("centring", "shift"), [("conditional", 0), ("unconditional", 0.1)])
def test_the_coin_adds_its_variance_unless_the_centre_follows_it(centring, shift):
    keys = Parameters(source="coin", at="origin", centring=centring)
    expected = keys.space().logit_bound * np.sqrt(0.24 / 276 + shift**2)
    assert replicate(keys, 2).values["rms_deviation"] == pytest.approx(expected, rel=0.01)


def test_printed_forms_are_refuted_and_corrected_ones_supported(run, verdicts):
    _, report = run("tails", "replicates=1")
    assert set(report.verdicts.query("role == 'control'")["verdict"]) == {"refuted"}
    assert verdicts(report, "form == 'corrected'") == {"supported"}
    assert verdicts(report, "form == 'printed' and case.str.contains('fair')") == {"refuted"}
    assert verdicts(report, "form == 'printed' and check == 'centring'") == {"refuted"}
