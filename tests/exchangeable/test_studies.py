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
    subsampling,
)
from scipy import integrate, special, stats

import clsverify as cv
from clsverify.cli import main

# Smaller than size quick, so a check may be inconclusive; controls keep their own sizes.
SMALL = {
    "exchangeability": ["replicates=4", "draws=1000"],
    "subsampling": ["replicates=6", "draws=5000"],
    "p_sampling": ["replicates=5", "draws=50"],
    "edge_exchangeability": ["replicates=4", "draws=1000"],
    "involution": ["replicates=5", "n=10000", "draws=5000"],
    "lln": ["replicates=4", "n=8,32,128"],
    "clt": ["replicates=4", "n=8,16,32", "draws=200"],
    "berry_esseen": ["replicates=3", "draws=30000", "n=8,16,32"],
    "concentration": ["replicates=2", "n=12"],
    "density": ["replicates=3", "draws=2"],
    "diameter": ["replicates=7", "n=32,128"],
    "selection_bias": ["replicates=4", "n=250,1000,4000"],
    "unbiased_gradients": ["replicates=6", "draws=20"],
    "embedding_limit": ["replicates=2", "law=disassortative"],
}


@pytest.mark.parametrize("claim", SMALL)
def test_controls_are_refuted_and_true_claims_are_not(claim, tmp_path):
    assert not main(["run", f"experiment={claim}", *SMALL[claim], "workers=0", f"out={tmp_path}"])
    assert (cv.load_results(tmp_path)["status"] == "ok").all()
    verdicts = pd.read_csv(tmp_path / "verdicts.csv")
    assert set(verdicts["claim"]) == {claim}
    controls, checks = (verdicts[verdicts["role"] == role] for role in ("control", "check"))
    assert set(controls["verdict"]) == {"refuted"}
    refuted = checks.loc[checks["verdict"] == "refuted", ["check", "case"]].to_numpy().tolist()
    assert refuted == ([["any_graphon", "law=band"]] if claim == "diameter" else [])
    assert len(pd.read_csv(tmp_path / "figures" / f"{claim}.csv"))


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
    rows = pd.DataFrame([cv.spread(bias=line) for line in values])
    assert common.zeros_rule("bias", tolerance=0.05).decide(rows).verdict == verdict
