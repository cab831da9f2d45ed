"""The studies of Definition 1, Propositions 2, 3 and 7, Lemma 6, and Theorems 8 and 11."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from clsverify.experiments import complexity, isometry, misspecification, regularity

import clsverify as cv

MANIFOLDS = ["euclidean", "hyperbolic", "sphere"]


@pytest.mark.parametrize("count", [1, 2, 7, 28, 500])
def test_the_least_unshattered_size_is_the_first_to_meet_4_5(count):
    meets = (m for m in itertools.count(count) if 1 + count * math.log2(math.e * m / count) < m)
    assert cv.least_unshattered(count) == next(meets)


@pytest.mark.parametrize("manifold", MANIFOLDS)
def test_as_many_graphs_are_shattered_as_there_are_degrees_of_freedom(manifold):
    values, arrays, _ = complexity.replicate(complexity.Parameters(manifold=manifold, n=4), 0)
    assert values["shattered"] == 2 * 4 - 3
    found = arrays["dichotomies"]
    assert found[:2].tolist() == [2, 4]
    assert (np.diff(found) >= 0).all() and (found[1:] <= 2 * found[:-1]).all()


def test_complexity(run, verdicts):
    rows, report = run("complexity", "manifold=sphere", "dim=2", "n=4,16", "replicates=1")
    shattered = rows.query("n >= 14").groupby(["family", "n"])["shattered"].max()
    assert shattered["latent", 16] == 29 and shattered["saturated", 14] == 91
    assert verdicts(report, "kind == 'counterexample'") == {"refuted"}
    assert verdicts(report, "kind != 'counterexample'") == {"supported"}


@pytest.mark.parametrize("manifold", MANIFOLDS)
def test_positions_rebuilt_from_probabilities_have_the_true_distances(manifold):
    keys = isometry.Parameters(pair="reconstruction", manifold=manifold)
    values, _, saved = isometry.replicate(keys, 3)
    distances = [cv.distances(keys.space(), saved[name]) for name in "xy"]
    assert distances[0] == pytest.approx(distances[1], abs=1e-7)
    assert np.abs(saved["x"] - saved["y"]).max() > 0.1 > 1e-6 > values["class_distance"]


def test_exact_checks_stop_before_rounding_could_refute_them():
    assert isometry.Parameters(pair="fit", n=2048).n == 2048
    with pytest.raises(cv.Impossible, match="up to 256"):
        isometry.Parameters(manifold="hyperbolic", n=2048)
    values = isometry.replicate(isometry.Parameters(manifold="hyperbolic", n=256), 0).values
    assert values["class_distance"] < 1e-6 and values["aligned_images"] == 1


def test_isometry(run, verdicts):
    rows, report = run("isometry", "manifold=hyperbolic", "n=64", "replicates=2")
    assert verdicts(report, "claim != ''") == {"supported"}
    assert report.verdicts["check"].nunique() == 4
    assert rows.query("pair == 'isometry'")["mirror_distance"].min() > 0.5


def test_likelihood(run, verdicts):
    _, report = run("likelihood", "manifold=euclidean")
    assert verdicts(report, "claim == 'lemma6'") == {"supported"}


def test_schedules_pass_through_the_anchor():
    def space(n, **keys):
        return regularity.Parameters(n=n, temperature=0.5, logit_bound=2, **keys).space()

    assert space(64, temperature_exponent=1.5).link.temperature == pytest.approx(0.5)
    assert space(256, temperature_exponent=1.5).link.temperature == pytest.approx(0.5 / 8)
    assert space(256, link="bounded", logit_exponent=0.5).logit_bound == pytest.approx(4)


@pytest.mark.parametrize(
    ("exponent", "trivial", "verdict"),
    [
        (0.5, 0, "supported"),
        (0.95, 0, "inconclusive"),
        (1.5, 0, "refuted"),
        (0.5, -0.3, "vacuous"),
    ],
)
def test_a_slowly_vanishing_gamma_is_never_refuted(exponent, trivial, verdict):
    n = np.repeat([64, 128, 256, 512], 20)
    noise = np.random.default_rng(0).normal(1, 0.01, len(n))
    gamma = np.sqrt(np.log(n) * n ** (exponent - 1)) * noise
    ends = {"gamma_lower": gamma, "gamma_upper": gamma, "gamma_trivial": 99 * n**trivial * noise}
    keys = vars(regularity.Parameters(temperature_exponent=exponent)) | {"search_radius": np.nan}
    rows = pd.DataFrame(keys | {"n": n, "role": "check", "seed": 0, "replicate": 0} | ends)
    checks = [check for check in regularity.CHECKS if check.name == "temperature"]
    assert cv.judge(rows, checks)["verdict"][0] == verdict


@pytest.mark.parametrize(("power", "verdict"), [(0.3, "inconclusive"), (0.01, "supported")])
def test_a_slow_power_of_the_radius_is_not_levelling_off(power, verdict):
    radius = np.repeat([7, 28, 112], 8)
    gamma = radius**power * np.random.default_rng(0).normal(1, 0.01, len(radius))
    columns = {"link": "bounded", "search_radius": radius, "replicate": np.arange(24) % 8}
    rows = pd.DataFrame(columns | {"gamma_lower": gamma, "gamma_upper": gamma})
    rule = next(check.rule for check in regularity.CHECKS if check.name == "domain")
    assert rule.decide(rows).verdict == verdict


def test_regularity(run, verdicts):
    overrides = ["manifold=euclidean", "n=32,64,128", "temperature_exponent=0,1.5", "replicates=8"]
    _, report = run("regularity", *overrides, "logit_exponent=0", "estimator=none")
    bounded = "check in ['bounded_link', 'whole_space']"
    assert verdicts(report, f"form == 'printed' and not ({bounded})") == {"refuted"}
    assert verdicts(report, f"(form == 'corrected' or {bounded})") == {"supported"}
    slopes = pd.read_csv(report.page.parent / "figures/temperature.csv")
    assert set(slopes["predicted"]) == {-0.5, 0}


def test_the_coin_leaves_the_expected_graph_that_of_the_model():
    def probabilities(centring, seed):
        keys = misspecification.Parameters("coin", n=64, centring=centring, estimator="none")
        return misspecification.replicate(keys, seed).replay_arrays["probabilities"]

    signs = set()
    for seed in range(4):
        given, mean = (probabilities(each, seed) for each in ("conditional", "unconditional"))
        assert np.abs(given - mean) == pytest.approx(0.8 * mean * (1 - mean))
        signs.add(np.sign((given - mean).sum()))
    assert signs == {-1, 1}


def test_misspecification(run, verdicts):
    blocks = "experiment.blocks={smallest:null,coin:null,fixed_coin:null,filling:null}"
    overrides = ["truth=block,sphere", "manifold=sphere", "n=32,64,128", "replicates=6", blocks]
    rows, report = run("misspecification", *overrides)
    printed = "form == 'printed' and check == 'deviation' and case.str.contains"
    assert verdicts(report, f"{printed}('block')") == {"not applicable"}
    assert verdicts(report, f"{printed}('sphere')") == {"supported"}
    assert verdicts(report, "form == 'beyond' and check == 'deviation'") == {"supported"}
    assert "supported" not in verdicts(report, "form == 'printed' and check == 'centring'")
    least = rows.groupby("truth")["kl_pseudo"].max()
    assert least["sphere"] < 1e-4 < 0.05 < least["block"]
