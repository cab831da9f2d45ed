"""The main study: its rows against plain NumPy, and its verdicts."""

import numpy as np
import pandas as pd
import pytest
from clsverify.experiments import consistency
from clsverify.experiments.consistency import Parameters, replicate
from scipy.special import expit, rel_entr

import clsverify as cv
from clsverify._utils import registry
from clsverify.cli import main


def plain_logits(manifold, x, n, temperature):
    """From the textbook embeddings, for the dyads p < q."""
    r = np.linalg.norm(x, axis=1)
    cosines = x @ x.T / np.outer(r, r).clip(1e-300)
    if manifold == "euclidean":
        distance = np.linalg.norm(x[:, None] - x, axis=-1)
    elif manifold == "hyperbolic":
        inner = np.outer(np.cosh(r), np.cosh(r)) - np.outer(np.sinh(r), np.sinh(r)) * cosines
        distance = np.arccosh(inner.clip(1))
    else:
        scale = 2 * np.log(n) / np.pi
        cos, sin = np.cos(r / scale), np.sin(r / scale)
        inner = np.outer(cos, cos) + np.outer(sin, sin) * cosines
        distance = scale * np.arccos(inner.clip(-1, 1))
    return (np.log(n) - distance[np.triu_indices(n, 1)]) / (2 * temperature)


@pytest.mark.parametrize("manifold", ["euclidean", "hyperbolic", "sphere"])
def test_every_column_equals_a_plain_recomputation(manifold):
    values, _, saved = replicate(Parameters(manifold, n=64, truth_start=True), seed=5)
    edges = saved["adjacency"][np.triu_indices(64, 1)]
    true, fitted, witness = (
        plain_logits(manifold, saved[name], 64, 0.5)
        for name in ("true_positions", "fitted_positions", "witness")
    )
    p = expit(true)

    def divergence(q):
        return np.mean(rel_entr(p, q) + rel_entr(1 - p, 1 - q))

    expected = {
        "loglik_true": np.mean(edges * true - np.logaddexp(0, true)),
        "loglik_fit": np.mean(edges * fitted - np.logaddexp(0, fitted)),
        "kl_gap": divergence(expit(fitted)),
        "kl_null": divergence(p.mean()),
        "wilks_ratio": 32 * divergence(expit(fitted)),
        "gamma_lower": abs(np.mean((edges - p) * witness)),
        "gamma_trivial": np.log(64) * np.abs(edges - p).mean(),
        "sigma": np.sqrt(np.mean(p * (1 - p))),
        "edge_density": edges.mean(),
        "v_n": np.log(64),
        "optimisation_gap": len(edges) * (values["loglik_truth_start"] - values["loglik_fit"]),
    }
    assert {name: values[name] for name in expected} == pytest.approx(expected, rel=1e-6)
    assert values["gamma_bound"] == pytest.approx(6.0341, abs=1e-4)
    assert values["gamma_lower"] <= values["gamma_upper"] <= values["gamma_trivial"]
    reach = np.log(64) * (2 if manifold == "sphere" else 1)
    for name in ("true_positions", "fitted_positions", "witness"):
        assert np.linalg.norm(saved[name], axis=1).max() <= reach * (1 + 1e-12)


def test_the_witness_does_not_depend_on_the_estimator():
    first, second = (replicate(Parameters(n=64, estimator=e), 1) for e in ("mle", "none"))
    assert np.array_equal(first.replay_arrays["witness"], second.replay_arrays["witness"])


def test_fixed_positions_are_shared_and_their_graphs_are_not():
    keys = Parameters(n=64, positions="fixed", estimator="none", gamma="none")
    first, second = (replicate(keys, seed).replay_arrays for seed in (1, 2))
    assert np.array_equal(first["true_positions"], second["true_positions"])
    assert not np.array_equal(first["adjacency"], second["adjacency"])


def test_without_gamma_no_dense_matrix_of_probabilities_is_made(monkeypatch):
    monkeypatch.setattr(cv, "edge_probabilities", None)
    values = replicate(Parameters(n=64, gamma="none"), 1).values
    assert values["gamma_lower"] is None and values["kl_gap"] > 0
    assert consistency.cost(Parameters(n=32_768, gamma="none")).bytes < 4e9
    assert consistency.cost(Parameters(n=8192)).bytes < 4e9


def test_the_step_link_is_simulated_but_not_fitted():
    with pytest.raises(cv.Impossible, match="step link cannot be fitted"):
        Parameters(link="step")
    assert (
        replicate(Parameters(link="step", estimator="none", gamma="none"), 1)[0]["edge_density"] > 0
    )


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("delta=1", "between 0 and 1"),
        ("estimator=mel", "unknown estimator"),
        ("gamma=both", "bracket, lower, none"),
        ("n=20000", "with gamma=none"),
    ],
)
def test_bad_keys_are_refused_before_any_work(override, message, tmp_path, capsys):
    assert main(["run", override, f"out={tmp_path / 'out'}"]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_small_run_gives_verdicts_figures_and_conditions(run, verdicts):
    _, report = run("consistency", "manifold=sphere", "temperature=0.5", "n=32,64,128")
    assert verdicts(report, "check in ['bound', 'inequality']") == {"vacuous"}
    assert verdicts(report, "check not in ['bound', 'inequality']") == {"supported"}
    assert [picture.stem for picture in report.pictures] == ["gamma", "kl_gap", "positions"]
    conditions = pd.read_csv(report.page.with_name("conditions.csv")).iloc[0]
    assert conditions[["complete_manifold", "v_n_is_o_root_n"]].tolist() == ["yes", "yes"]


def test_a_single_size_is_drawn_too_and_fits_a_narrow_column(run):
    _, report = run("consistency", "n=64", "temperature=0.5", "replicates=2")
    narrow = cv.write_report(report.page.parent, width=3.4)
    assert narrow.problems == [] and len(narrow.pictures) == 3


def decide(claim, name, **columns):
    (check,) = (
        c for c in consistency.CHECKS if (c.claim, c.name, c.form) == (claim, name, "printed")
    )
    return check.rule.decide(pd.DataFrame(columns)).verdict


@pytest.mark.parametrize(
    ("count", "lower", "upper", "trivial", "verdict"),
    [
        (59, 0.1, 0.2, 0.9, "vacuous"),
        (59, 0.1, 0.2, 1.5, "supported"),
        (8, 0.1, 0.2, 1.5, "inconclusive"),
        (59, 0.1, 1.2, 1.5, "inconclusive"),
        (59, 1.1, 1.2, 1.5, "refuted"),
    ],
)
def test_the_bound_needs_the_upper_end_and_enough_replicates(count, lower, upper, trivial, verdict):
    ends = {"gamma_lower": lower, "gamma_upper": upper, "gamma_trivial": trivial}
    assert decide("theorem4", "bound", n=[64] * count, gamma_bound=1, delta=0.05, **ends) == verdict


@pytest.mark.parametrize(
    ("lower", "upper", "verdict"),
    [(-0.5, -0.4, "supported"), (-0.5, 0.2, "inconclusive"), (0.2, 0.2, "inconclusive")],
)
def test_a_weak_search_cannot_make_gamma_seem_to_fall(lower, upper, verdict):
    n = np.repeat([64, 128, 256], 8)
    noise = np.random.default_rng(0).normal(1, 0.02, len(n))
    ends = {"gamma_lower": n**lower * noise, "gamma_upper": 2 * n**upper * noise}
    assert decide("theorem4", "rate", n=n, **ends) == verdict


@pytest.mark.parametrize(
    ("gap", "verdict"), [(1, "supported"), (3, "inconclusive"), (5, "refuted")]
)
def test_the_inequality_is_open_inside_the_bracket(gap, verdict):
    assert decide("corollary5", "inequality", kl_gap=[gap], gamma_lower=1, gamma_upper=2) == verdict


def test_an_estimator_that_leaves_the_domain_fails_its_replicate(monkeypatch):
    far = {"far": lambda graph, space, seed: np.full((64, 2), space.manifold.radius)}
    monkeypatch.setitem(registry._PARTS, "estimator", far)
    with pytest.raises(ValueError, match="in the domain"):
        replicate(Parameters(n=64, estimator="far", gamma="none"), 1)
