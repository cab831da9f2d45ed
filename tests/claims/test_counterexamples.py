"""The counterexamples to printed statements, and their corrections, against plain NumPy."""

import dataclasses
import itertools

import numpy as np
import pandas as pd
import pytest
import reference
from clsverify.experiments import consistency, misspecification
from clsverify.experiments.complexity.bumps import construct
from clsverify.experiments.misspecification.simulation import sphere_moments
from scipy import integrate
from scipy.special import expit

import clsverify as cv


def test_one_monotone_link_shatters_the_six_graphs_on_five_nodes():
    space = cv.LatentSpace.standard("sphere", n=5)
    built = construct(space, 5, 600, np.random.default_rng(0))
    patterns = set()
    for positions in built.positions:
        assert reference.in_domain(space, positions)
        # Along one geodesic, distance is the difference of the first coordinates.
        chances = expit(
            built.link.logit(reference.dyads(np.abs(positions[:, :1] - positions[:, 0])))
        )
        logliks = np.log(np.where(built.graphs, chances, 1 - chances)).sum(axis=1)
        patterns.add(tuple(logliks > built.thresholds))
    assert patterns == set(itertools.product([False, True], repeat=6))
    link = built.link
    across_bumps = link.centres[:, None] + link.widths[:, None] * np.linspace(-1, 1, 21)
    assert (np.diff(link.logit(across_bumps), axis=1) < 0).all()
    assert built.realised(dataclasses.replace(link, heights=0 * link.heights)) == 0


def test_two_cold_clusters_break_the_printed_bound_but_not_the_corrected_one(tmp_path):
    keys = {"manifold": "sphere", "n": 64, "temperature": 0.001, "density": "two_clusters"}
    rows = cv.run_study(consistency, tmp_path, estimator="none", **keys).current
    assert rows["gamma_bound"].mean() == pytest.approx(89.3, abs=0.05)
    assert rows["gamma_lower"].min() > 110
    verdicts = cv.judge(rows, [check for check in consistency.CHECKS if check.name == "bound"])
    assert verdicts[["form", "verdict"]].to_numpy().tolist() == [
        ["printed", "refuted"],
        ["corrected", "vacuous"],
    ]


@pytest.mark.parametrize("manifold", reference.MANIFOLDS)
@pytest.mark.parametrize("link", ["logistic", "bounded"])
def test_the_two_steps_of_the_corrected_bound(manifold, link):
    rng, n = np.random.default_rng(0), 40
    for dim in (2, 5):
        space = cv.LatentSpace.standard(
            manifold, n=n, dim=dim, link=link, threshold=rng.uniform(1, 8)
        )
        logits = np.full((n, n), reference.logits(space, np.zeros((2, dim)))[0])
        dyads = np.triu_indices(n, 1)
        logits[dyads] = logits[dyads[::-1]] = reference.logits(
            space, cv.sample_positions(space, n=n)
        )
        values = np.linalg.eigvalsh(logits)
        assert values[1] > -1e-7 and np.abs(values).sum() <= 3 * n * space.logit_bound
    coins = np.triu(rng.choice([-0.5, 0.5], (n, n)), 1)
    bound = cv.deviation_bound(n=n, dim=2, logit_bound=1, form="corrected")
    assert 3 * np.linalg.norm(coins + coins.T, 2) / (n - 1) < bound


def test_random_positions_keep_the_deviation_at_the_covariance():
    keys = {"radius": 4, "threshold": 4, "centring": "unconditional", "estimator": "none"}
    parameters = misspecification.Parameters("sphere", n=128, **keys)
    values, _, saved = misspecification.replicate(parameters, 0)

    def mean(function):
        return integrate.quad(lambda t: function(4 - 8 * t / np.pi) * np.sin(t) / 2, 0, np.pi)[0]

    assert reference.dyads(saved["probabilities"]) == pytest.approx(mean(expit))
    assert values["plateau"] == pytest.approx(mean(lambda logit: expit(logit) * logit))
    assert values["plain_deviation"] == pytest.approx(values["plateau"], rel=0.1)
    assert values["gamma_upper"] >= values["plain_deviation"]


def test_the_coins_plateau_ends_if_only_the_threshold_grows():
    def plateau(n, radius):
        space = cv.LatentSpace.standard("sphere", n=64, radius=radius, threshold=np.log(n))
        return 0.8 * np.log(n) * sphere_moments(space)["variance"]

    assert plateau(1e6, 4) == pytest.approx(0.002, abs=3e-4)
    assert plateau(1e6, np.log(1e6)) == pytest.approx(0.8 * np.pi / 4, rel=0.03)


@pytest.mark.parametrize(
    ("truth", "radius", "threshold", "verdict"),
    [
        ("coin", np.nan, np.nan, "refuted"),
        ("coin", 4, 4, "refuted"),
        ("coin", 4, np.nan, "inconclusive"),
        ("sphere", 4, 4, "refuted"),
        ("flat_coin", 4, 4, "not applicable"),
    ],
)
def test_only_a_plateau_that_lasts_refutes(truth, radius, threshold, verdict):
    n = np.repeat([64, 128, 256], 12)
    level = np.random.default_rng(0).normal(0.5, 0.005, len(n))
    keys = vars(misspecification.Parameters(truth, centring="unconditional"))
    keys |= {"n": n, "radius": radius, "threshold": threshold, "role": "check", "seed": 0}
    ends = dict.fromkeys(["plain_deviation", "gamma_lower", "gamma_upper", "gamma_trivial"], level)
    rows = pd.DataFrame(keys | {"replicate": 0} | ends)
    checks = [check for check in misspecification.CHECKS if check.name == "centring"]
    assert cv.judge(rows, checks)["verdict"].tolist() == [verdict]
