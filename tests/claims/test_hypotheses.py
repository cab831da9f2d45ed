"""Cases outside a statement's hypotheses, or passed by a trivial rival, get no false verdict."""

import numpy as np
import pandas as pd
import pytest
from clsverify.experiments import consistency, hypotheses

import clsverify as cv


@pytest.fixture
def judged(tmp_path):
    def judged(claim, name, **keys):
        keys = {"n": [32, 64, 128], "manifold": "sphere", "replicates": 5} | keys
        rows = cv.run_study(consistency, tmp_path, **keys).current
        checks = [c for c in consistency.CHECKS if (c.claim, c.name) == (claim, name)]
        return cv.judge(rows, checks).query("role == 'check'")

    return judged


def test_random_positions_do_not_support_the_corollary(judged):
    keys = {"manifold": "hyperbolic", "temperature": 0.1, "estimator": "random", "gamma": "none"}
    (line,) = judged("corollary5", "rate", **keys).itertuples()
    assert line.verdict == "not applicable" and "maximises the likelihood" in line.evidence


def test_random_positions_do_not_refute_the_corollary(judged):
    (line,) = judged(
        "corollary5", "inequality", n=128, temperature=0.1, estimator="random", replicates=1
    ).itertuples()
    assert line.verdict == "not applicable" and "holds in 0 of 1" in line.evidence


def test_a_hot_model_at_small_sizes_does_not_refute_the_corollary(judged):
    (line,) = judged("corollary5", "rate", temperature=50, gamma="none", replicates=24).itertuples()
    assert line.verdict == "inconclusive" and "does not settle the limit" in line.evidence


def test_an_irregular_model_does_not_refute_theorem_4(judged):
    keys = {"temperature": 20, "temperature_exponent": 1, "estimator": "none"}
    (line,) = judged("theorem4", "rate", **keys).itertuples()
    assert line.verdict == "not applicable" and "v_n = o(√n)" in line.evidence


def test_theorem_4_is_judged_once_however_many_estimators_share_the_graphs(judged):
    keys = {"estimator": ["none", "random"], "gamma": "saturated", "replicates": 2}
    assert len(judged("theorem4", "rate", **keys)) == 1


def fitted_rows(**columns):
    n = np.repeat([512, 1024, 2048], 24)
    noise = np.random.default_rng(0).normal(1, 0.03, len(n))
    keys = vars(consistency.Parameters()) | {"n": n, "role": "check", "seed": 0, "replicate": 0}
    measured = {"kl_gap": 2 / n, "kl_null": 0.3, "loglik_fit": -0.4, "loglik_true": -0.5}
    rows = pd.DataFrame(keys | measured)
    rows = rows.assign(**{name: cv.evaluate(rows, value) for name, value in columns.items()})
    return rows.assign(kl_gap=rows["kl_gap"] * noise, kl_null=rows["kl_null"] * noise[::-1])


@pytest.mark.parametrize(
    ("name", "columns", "verdict"),
    [
        ("rate", {}, "supported"),
        ("rate", {"kl_null": "n ** -0.3"}, "vacuous"),
        ("relative", {"kl_null": "n ** -0.3"}, "supported"),
        ("rate", {"loglik_true": "-0.5 + 0.2 * (n == 2048)"}, "not applicable"),
        ("wilks", {}, "supported"),
        ("wilks", {"kl_gap": "1.77 * 2 / n"}, "refuted"),
    ],
)
def test_the_corollary_on_known_divergences(name, columns, verdict):
    checks = [c for c in consistency.CHECKS if (c.claim, c.name) == ("corollary5", name)]
    assert cv.judge(fitted_rows(**columns), checks)["verdict"][0] == verdict


@pytest.mark.parametrize(
    ("keys", "regular", "slope"),
    [
        ({}, 1, -0.5),
        ({"temperature_exponent": 0.4}, 1, -0.3),
        ({"temperature_exponent": 0.5}, 0, -0.25),
        ({"temperature_exponent": 1.5}, 0, 0),
        ({"temperature_exponent": -0.25}, 1, -0.75),
        ({"temperature_exponent": 0.75, "density": "two_clusters"}, 0, 0.25),
        ({"temperature_exponent": 1, "link": "bounded", "logit_exponent": 0.2}, 1, -0.4),
        ({"manifold": "hyperbolic"}, 1, np.nan),
        ({"radius": 4.0}, 1, np.nan),
        ({"temperature": "20 / n ** 0.8"}, 0, np.nan),
        ({"temperature": "1 / log(n)"}, 1, np.nan),
        ({"temperature": "log(n) / sqrt(n)"}, np.nan, np.nan),
        ({"radius": "n ** 0.6"}, 0, np.nan),
        ({"mean_degree": 10.0}, 0, np.nan),
        ({"mean_degree": 10.0, "manifold": "hyperbolic"}, 1, np.nan),
        ({"link": "mine"}, np.nan, np.nan),
    ],
)
def test_regularity_and_the_predicted_slope_follow_the_keys(keys, regular, slope):
    rows = pd.DataFrame([{"manifold": "euclidean", "dim": 2, "temperature": 0.5} | keys])
    assert hypotheses.slow_logits(rows)[0] == pytest.approx(regular, nan_ok=True)
    predicted = cv.evaluate(rows, consistency.RATES[0].predicted)[0]
    assert predicted == pytest.approx(slope, nan_ok=True)
