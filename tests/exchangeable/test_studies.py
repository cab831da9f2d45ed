"""The studies of the slides' claims: their closed forms, verdicts and figures."""

import itertools

import networkx
import numpy as np
import pandas as pd
import pytest
from clsverify.experiments.exchangeable import (
    berry_esseen,
    clt,
    common,
    diameter,
    enumeration,
    laws,
    lln,
    p_sampling,
    rules,
    selection_bias,
    subsampling,
)
from scipy import integrate, special, stats

import clsverify as cv
from clsverify.cli import main

# Smaller than size quick, so a check or its own control may be inconclusive.
SMALL = {
    "exchangeability": ["replicates=4", "draws=500", "n=4"],
    "subsampling": ["replicates=4", "draws=3000"],
    "p_sampling": ["replicates=16", "draws=60", "law=graphex"],
    "edge_exchangeability": ["replicates=4", "draws=500"],
    "involution": ["replicates=8", "n=10000", "draws=3000"],
    "lln": ["replicates=8", "n=16,32,64", "draws=200"],
    "clt": ["replicates=8", "n=16,32,64", "draws=200"],
    "berry_esseen": ["replicates=4", "draws=10000", "n=8,16,32"],
    "concentration": ["replicates=2", "n=12"],
    "density": ["replicates=3", "draws=2", "n=64,128,512"],
    "diameter": ["replicates=7", "n=16,32,64"],
    "selection_bias": ["replicates=4", "n=250,1000,4000", "draws=500"],
    "unbiased_gradients": ["replicates=4", "draws=10", "sampler=p_sampling,node2vec"],
    "embedding_limit": ["replicates=8", "law=disassortative", "negative_dims=0", "steps=60"],
}
COUNTEREXAMPLES = {"diameter": "any_graphon", "lln": "random_graphon", "clt": "random_graphon"}


@pytest.mark.parametrize("claim", SMALL)
def test_only_counterexamples_and_controls_are_refuted(claim, tmp_path):
    assert not main(["run", f"experiment={claim}", *SMALL[claim], "workers=0", f"out={tmp_path}"])
    assert (cv.load_results(tmp_path)["status"] == "ok").all()
    verdicts = pd.read_csv(tmp_path / "verdicts.csv")
    assert set(verdicts["claim"]) == {claim}
    controls, checks = (verdicts[verdicts["role"] == role] for role in ("control", "check"))
    assert {"refuted"} <= set(controls["verdict"]) <= {"refuted", "inconclusive"}
    refuted = checks.loc[checks["verdict"] == "refuted", ["check", "kind"]].to_numpy().tolist()
    expected = [[COUNTEREXAMPLES[claim], "counterexample"]] if claim in COUNTEREXAMPLES else []
    assert refuted == expected
    assert len(pd.read_csv(tmp_path / "figures" / f"{claim}.csv"))


@pytest.mark.parametrize(
    ("study", "keys", "verdicts"),
    [
        (clt, {"n": [5, 6, 7], "draws": 10}, {"inconclusive", "vacuous"}),
        (berry_esseen, {"n": [16, 64, 256], "draws": 10}, {"inconclusive", "vacuous"}),
        (diameter, {"law": "blocks", "n": [8, 12, 16]}, {"inconclusive"}),
        (berry_esseen, {"average": "balanced", "n": [4, 8, 16], "draws": 99}, {"not applicable"}),
        (lln, {"average": "cauchy", "n": [8, 32, 128]}, {"not applicable"}),
        (subsampling, {"population": "oscillating", "n": [8, 16, 32]}, {"not applicable"}),
        (p_sampling, {"time": 1.0, "p": 0.01, "draws": 2}, {"inconclusive"}),
        (selection_bias, {"graph": "ring", "n": 10_000, "k": 2, "draws": 2}, {"inconclusive"}),
        (p_sampling, {"keep": "edges", "draws": 10}, {"not applicable"}),
    ],
)
def test_small_sizes_noise_and_broken_hypotheses_refute_nothing(study, keys, verdicts, tmp_path):
    rows = cv.run_study(study.__name__, tmp_path, replicates=12, workers=0, **keys).current
    found = cv.judge(rows, study.CHECKS).query("role == 'check'")
    assert len(found) and set(found["verdict"]) <= verdicts


def test_the_mixed_normal_deciles_are_those_of_its_draws():
    rng = np.random.default_rng(0)
    draws = np.sqrt(3) * rng.random(10**6) * rng.standard_normal(10**6)
    expected = np.quantile(draws, np.arange(1, 10) / 10)
    np.testing.assert_allclose(clt.deciles(mixed=True), expected, atol=0.01)


@pytest.mark.parametrize(
    ("tilts", "role", "verdict"),
    [
        ((0.5, 0.2, 0.0), "check", "supported"),
        ((0.1, 0.1, 0.1), "check", "inconclusive"),
        ((0.5, 0.5, 0.5), "check", "inconclusive"),
        ((0.5, 0.5, 0.5), "control", "refuted"),
    ],
)
def test_a_law_must_approach_its_limit_and_not_only_lie_near_it(tilts, role, verdict):
    rng, signs = np.random.default_rng(0), np.resize([1, -1], 10)
    counts = [rng.multinomial(20_000, (1 + tilt * signs) / 10) for tilt in tilts]
    rows = pd.DataFrame([cv.spread(decile=each) for each in counts]).assign(
        n=[8, 32, 128], role=role
    )
    assert rules.law_limit_rule("decile", 0.08).decide(rows).verdict == verdict


def test_the_slides_statistic_is_off_by_the_gap_between_eta_and_the_exact_deviation():
    keys = berry_esseen.Parameters("nonlocal", n=256, beta=1.25, draws=100_000)
    head = (np.arange(1, 257) ** -1.25).sum()
    gap = 1 - np.sqrt(head**2 + 256 * special.zeta(2.5, 257)) / special.zeta(1.25)
    values = berry_esseen.replicate(keys, 0).values
    assert values["eta_distance"] == pytest.approx(gap * np.sqrt(2 / np.pi), rel=0.04)
    assert values["distance"] < values["eta_distance"] / 5


def test_the_balanced_model_has_its_exact_moments():
    n, total = 4, np.zeros(2)
    first, second = np.triu_indices(n, 1)
    edges = np.array(list(itertools.product([0, 1], repeat=6)))
    for signs in np.array(list(itertools.product([-1, 1], repeat=n))):
        w = 0.5 + 0.4 * signs[first] * signs[second]
        chances = np.where(edges, w, 1 - w).prod(axis=1) / 2**n
        total += chances @ (n * (edges.mean(axis=1) - 0.5))[:, None] ** [2, 3]
    assert total == pytest.approx([0.5 * n / (n - 1), 0.512 * n * (n - 2) / (n - 1) ** 2])


def test_the_gallery_shows_every_law(tmp_path):
    assert not main(["run", "experiment=gallery", "n=20", "workers=0", f"out={tmp_path}"])
    panels = pd.read_csv(tmp_path / "figures" / "gallery.csv")["panel"]
    assert {panel.split()[0] for panel in panels} == set(laws.NAMES)


def test_pattern_limits():
    assert subsampling.limit("product")[7] == pytest.approx(1 / 27)
    assert subsampling.limit("product")[[1, 3, 5, 7]].sum() == pytest.approx(1 / 4)
    assert subsampling.limit("blocks")[7] == pytest.approx((0.9**3 + 3 * 0.9 * 0.1**2) / 4)


def test_graphex_means():
    assert p_sampling.expected_counts("graphex", 10) == pytest.approx((28.80, 50), abs=0.005)
    density = lambda w: (np.sqrt(1 + 2 * w) - 1) * w**-1.5 * np.exp(-w) / np.sqrt(np.pi)  # noqa: E731
    edges = 100 * (integrate.quad(density, 0, 1)[0] + integrate.quad(density, 1, np.inf)[0])
    assert p_sampling.expected_counts("caron_fox", 10)[1] == pytest.approx(edges)


@pytest.mark.parametrize(
    ("motif", "k", "degree"), [("edge", 2, 1), ("triangle", 3, 2), ("4-cycle", 4, 2)]
)
def test_eta_under_the_product_graphon(motif, k, degree):
    power = stats.beta(1 / degree, 1)  # The law of U ** degree.
    expected = power.mean() ** k, k**2 * power.var() * power.mean() ** (2 * k - 2)
    assert clt.MOMENTS[motif] == pytest.approx(expected)


def test_the_sphere_has_the_expected_log_likelihood():
    space = laws.sphere()
    sample = cv.simulate(space, n=1000, seed=0)
    found = cv.log_likelihood(space, sample.adjacency, sample.positions)
    assert found == pytest.approx(lln.expected_loglik(), abs=0.003)


def test_the_edge_constant():
    term = integrate.quad(lambda x: abs(x**2 - 1) * stats.norm.pdf(x), -9, 9, points=[-1, 1])[0]
    assert pytest.approx(np.sqrt(3) / 6 * term) == berry_esseen.EDGE_CONSTANT
    assert round(berry_esseen.EDGE_CONSTANT, 3) == 0.279


def test_the_fast_edge_count_has_the_law_of_the_library():
    rng = np.random.default_rng(0)
    samples = (
        berry_esseen.product_edges(4, 20_000, rng),
        laws.densities(laws.dense_law("product"), "edge", 4, 20_000, rng),
    )
    table = [np.bincount((6 * sample).round().astype(int)) for sample in samples]
    assert stats.chi2_contingency(table).pvalue > 1e-4


def test_the_nonlocal_average_is_a_multiple_of_the_mean():
    x, weights = np.array([0.3, -1.0, 2.0, 0.7]), np.arange(1.0, 5) ** -2
    average = np.mean([weights @ order for order in itertools.permutations(x)])
    assert average == pytest.approx(weights.sum() * x.mean())
    found = berry_esseen.replicate(berry_esseen.Parameters("nonlocal", n=4, draws=200_000), 0)
    expected = weights.sum() ** 2 + 4 * special.zeta(4, 5)
    assert found.values["scaled_variance"] == pytest.approx(expected, rel=0.02)


def test_normal_distance_matches_scipy():
    values = np.random.default_rng(0).exponential(size=5000) - 1
    normal = stats.norm.ppf((np.arange(100_000) + 0.5) / 100_000)
    expected = stats.wasserstein_distance(values, normal)
    assert common.normal_distance(values) == pytest.approx(expected, abs=1e-3)


def test_largest_distances_match_networkx():
    stack = cv.BlockModel([[0.15]]).sample_many(10, count=60, seed=0).adjacency
    lengths = (dict(networkx.shortest_path_length(networkx.Graph(graph))) for graph in stack)
    expected = [max(max(row.values()) for row in table.values()) for table in lengths]
    assert diameter.largest_distances(stack).tolist() == expected


def test_the_enumerated_gradient_is_that_of_the_enumerated_risk():
    vectors, direction = np.random.default_rng(0).normal(size=(2, enumeration.VERTICES, 2))
    up, down = (
        enumeration.exact_risk("node2vec", vectors + h * direction)[0] for h in (1e-6, -1e-6)
    )
    gradient = enumeration.exact_risk("node2vec", vectors)[1]
    assert (up - down) / 2e-6 == pytest.approx((gradient * direction).sum(), rel=1e-5)


@pytest.mark.parametrize(
    ("shift", "noise", "verdict"),
    [
        (0, 0.01, "supported"),
        (0, 1, "inconclusive"),
        (0.03, 0.01, "refuted"),
        (0.001, 0, "supported"),
        (2, 0, "refuted"),
    ],
)
def test_the_rule_for_a_vector_of_zeros(shift, noise, verdict):
    values = np.random.default_rng(0).normal([0, 0, shift], noise, (20, 3))
    rows = pd.DataFrame([cv.spread(bias=line) for line in values]).assign(draws=1000)
    assert rules.zeros_rule("bias", tolerance=0.05, jump=1).decide(rows).verdict == verdict
