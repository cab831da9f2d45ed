"""The verdicts on the condition v_n = o(√n), and on the domain of the supremum."""

import math

import numpy as np
import pandas as pd

import clsverify as cv

from ..deviation import FALLS, bracket_rule, shrinking_rule

CLAIMS = {
    "regularity": "Γ_n vanishes if the logits are bounded by some v_n = o(√n): Definition 1(4). "
    "For the logistic link §3.2 prints this as T_n = o(ln n/√n), for distances up to ln n, and "
    "§3.3 as T_n = o(1/√n), on the whole hyperbolic plane."
}

SERIES = "search_radius != search_radius and not nested"
SCHEDULE = f"{SERIES} and link == 'logistic' and anchor > 1"
BOUNDED = f"{SERIES} and link == 'bounded'"
DOMAIN = "search_radius > 0"
COLD = f"{SERIES} and link == 'logistic' and anchor == 1 and manifold == 'sphere'"
GROWS = 0.05
"""Room for the finite-size drift of Γ_n/√ln n, whose slope is otherwise (α − 1)/2."""
_FROZEN = "10 * temperature * n ** (1 - temperature_exponent) < log(n)"
_STEEP = "temperature_exponent > 1"


def gamma_lower_over_root_log_n(rows: pd.DataFrame) -> pd.Series:
    return rows["gamma_lower"] / np.sqrt(np.log(rows["n"]))


def v_n_over_root_n_log_n(rows: pd.DataFrame) -> pd.Series:
    return rows["v_n"] / (np.sqrt(rows["n"]) * np.log(rows["n"]))


def _decide_vanishing(rows: pd.DataFrame) -> cv.Finding:
    bracket = shrinking_rule().decide(rows)
    if bracket.verdict == "supported":
        return bracket
    trivial = cv.slope_rule("gamma_trivial", (-math.inf, FALLS)).decide(rows)
    if trivial.verdict == "supported":
        return cv.Finding("supported", f"trivial bound: {trivial.evidence}; {bracket.evidence}")
    growth = cv.slope_rule(gamma_lower_over_root_log_n, (-math.inf, GROWS)).decide(rows)
    return cv.Finding(
        "refuted" if growth.verdict == "refuted" else "inconclusive",
        f"lower end over √ln n: {growth.evidence}; {bracket.evidence}",
    )


_vanishing = cv.Rule(
    f"Supported if the 95% intervals for the log-log slopes in n lie below {FALLS:g} for both ends "
    "of the bracket, or for the trivial bound. Otherwise refuted if the slope of the lower end "
    f"over √ln n exceeds {GROWS:g}, by Student's test at p < 1e-5: a Γ_n that vanishes slowly can "
    "still grow as √ln n does over these sizes.",
    _decide_vanishing,
    ("n",),
)
_logit_rule = cv.slope_rule(v_n_over_root_n_log_n, (-math.inf, 0))
_domain_rule = bracket_rule("search_radius", 0.5, 0.5)

CHECKS = [
    cv.Check(
        "regularity",
        "logit_bound",
        "T_n = o(1/√n) makes v_n = o(√n).",
        _logit_rule,
        where=f"{SCHEDULE} and temperature_exponent > 0.5",
        control=_STEEP,
        across=("manifold",),
    ),
    cv.Check(
        "regularity",
        "logit_bound",
        "T_n ≫ ln n/√n makes v_n = o(√n).",
        _logit_rule,
        where=f"{SCHEDULE} and temperature_exponent < 0.5",
        control=_STEEP,
        form="corrected",
        across=("manifold",),
    ),
    cv.Check(
        "regularity",
        "temperature",
        "Γ_n vanishes if T_n = o(ln n/√n), that is for exponents of 1/2 and more.",
        _vanishing,
        where=f"{SCHEDULE} and temperature_exponent >= 0.5",
        control=_STEEP,
        borderline="manifold != 'hyperbolic' and temperature_exponent < 1.5",
    ),
    cv.Check(
        "regularity",
        "temperature",
        "Γ_n vanishes if T_n ≫ ln n/√n, that is for exponents below 1/2.",
        _vanishing,
        where=f"{SCHEDULE} and temperature_exponent < 0.5",
        control=_STEEP,
        form="corrected",
        borderline="temperature_exponent > 0.3",
    ),
    cv.Check(
        "regularity",
        "plateau",
        "On the sphere with T_n ≪ ln n/n, which meets the printed condition, Γ_n stays near π/2.",
        cv.near_rule("gamma_lower", math.pi / 2, 0.4),
        where=f"{COLD} and {_STEEP} and {_FROZEN}",
        control=f"{COLD} and temperature_exponent == 0",
        form="corrected",
        across=("n",),
    ),
    cv.Check(
        "regularity",
        "bounded_link",
        "Under the bounded link with v_n = o(√n), Γ_n vanishes.",
        _vanishing,
        where=f"{BOUNDED} and logit_exponent < 0.5",
        control=_STEEP,
    ),
    cv.Check(
        "regularity",
        "domain",
        "Under the logistic link Γ_n is finite on the whole of a non-compact space: for one graph, "
        "it levels off as the domain of the supremum grows.",
        _domain_rule,
        where=f"{DOMAIN} and link == 'logistic'",
        control=DOMAIN,
    ),
    cv.Check(
        "regularity",
        "domain",
        "It levels off if the logit is bounded on the whole space, as the bounded link's is.",
        _domain_rule,
        where=f"{DOMAIN} and link == 'bounded'",
        control=DOMAIN,
        form="corrected",
    ),
]


def predicted_slope(rows: pd.DataFrame) -> pd.Series:
    """Γ_n is about v_n·σ/√n with σ² ∝ 1/v_n, until it meets the trivial bound."""
    exponent = rows["temperature_exponent"].where(
        rows["link"] == "logistic", rows["logit_exponent"]
    )
    return ((exponent - 1) / 2).where((rows["manifold"] != "hyperbolic") & (rows["anchor"] > 1))


RATES = [
    cv.Rate("gamma_lower", predicted_slope, where=SERIES),
    cv.Rate("gamma_upper", predicted_slope, where=SERIES),
    cv.Rate("gamma_trivial", where=SERIES),
    cv.Rate("kl_gap", -1, where=SERIES),
    cv.Rate(
        "gamma_lower",
        lambda rows: rows["link"].map({"logistic": 1, "bounded": 0}),
        x="search_radius",
        where=DOMAIN,
    ),
]
