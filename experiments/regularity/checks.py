"""The verdicts on the condition v_n = o(√n), and on the domain of the supremum."""

import math

import numpy as np
import pandas as pd

import clsverify as cv

from ..deviation import GAMMA_RIVALS, both_ends, shrinking_rule
from ..hypotheses import AT_EACH_SIZE, REGULAR, gamma_slope, logit_power, wilks_slope

CLAIMS = {
    "regularity": "Γ_n vanishes if the logits are bounded by some v_n = o(√n): Definition 1(4). "
    "For the logistic link §3.2 prints this as T_n = o(ln n/√n), for distances up to ln n, and "
    "§3.3 as T_n = o(1/√n), on the whole hyperbolic plane."
}

WHOLE_SPACE = 10_000
"""From this search radius, the bounded link's certificate is that of all of Euclidean space."""
LEVEL = 0.05
"""Γ_n has levelled off if it grows more slowly than this power of the domain's radius."""
SERIES = "search_radius.isna() and not nested"
SCHEDULE = f"{SERIES} and link == 'logistic' and anchor > 1"
BOUNDED = f"{SERIES} and link == 'bounded'"
DOMAIN = f"0 < search_radius < {WHOLE_SPACE}"
WHOLE = f"search_radius >= {WHOLE_SPACE} and link == 'bounded' and manifold == 'euclidean'"
COLD = f"{SERIES} and link == 'logistic' and anchor == 1 and manifold == 'sphere'"


def _printed_schedules(rows: pd.DataFrame) -> pd.Series:
    return (cv.evaluate(rows, SCHEDULE) > 0) & (logit_power(rows) >= 0.5)


def _regular_schedules(rows: pd.DataFrame) -> pd.Series:
    return (cv.evaluate(rows, SCHEDULE) > 0) & (logit_power(rows) < 0.5)


def _freezes(rows: pd.DataFrame) -> pd.Series:
    """With T_n ≪ ln n/n a node has ever fewer uncertain edges, and Γ_n tends to the trivial bound.

    In hyperbolic space that bound vanishes.
    """
    return (logit_power(rows) >= 1) & (rows["manifold"] != "hyperbolic")


def _decide_logit_bound(rows: pd.DataFrame) -> cv.Finding:
    power = logit_power(rows).iloc[0]
    ratios = cv.evaluate(rows, "v_n / n ** 0.5").groupby(rows["n"]).mean()
    evidence = (
        f"v_n is of order n^{power:g}·ln n; v_n/√n is {ratios.iloc[0]:.3g} at n = "
        f"{ratios.index[0]} and {ratios.iloc[-1]:.3g} at n = {ratios.index[-1]}"
    )
    margin = float(cv.relative_gap(power, 0.5))
    return cv.Finding("supported" if power < 0.5 else "refuted", evidence, margin)


_logit_rule = cv.Rule(
    "Supported if v_n = ln n/(2T_n) grows as a power of n below 1/2; otherwise refuted.",
    _decide_logit_bound,
    ("n",),
)
_level = cv.mean_rule("growth", (-math.inf, LEVEL), skewness=0.5)


def _decide_level(rows: pd.DataFrame) -> cv.Finding:
    radii = np.unique(rows["search_radius"])[-2:]
    if len(radii) < 2:
        return cv.Finding("inconclusive", "this needs two values of search_radius")

    def decide_end(end: str) -> cv.Finding:
        # The radii share their graphs, so each graph gives one growth rate.
        ends = rows.pivot(index="replicate", columns="search_radius", values=end)[radii].dropna()
        growth = np.log(ends[radii[1]] / ends[radii[0]]) / np.log(radii[1] / radii[0])
        return _level.decide(pd.DataFrame({"growth": growth}))

    found = both_ends(decide_end("gamma_lower"), decide_end("gamma_upper"))
    evidence = f"power of the radius from {radii[0]:g} to {radii[1]:g}, {found.evidence}"
    return cv.Finding(found.verdict, evidence, found.margin)


_level_rule = cv.about_limit(
    cv.Rule(
        "Each graph gives the power of the radius at which Γ_n grows between the two widest "
        "domains. Supported if for both ends of the bracket the 95% interval for its mean lies "
        f"below {LEVEL:g}; refuted if the lower end's exceeds that, at p < 1e-5.",
        _decide_level,
        ("search_radius",),
    ),
    # One node, sent far away, makes the deviation grow in proportion to its distance.
    explained="link == 'logistic'",
)
_NOT_COMPACT = {"the space is not compact": "manifold != 'sphere'"}

CHECKS = [
    cv.Check(
        "regularity",
        "logit_bound",
        "T_n = o(ln n/√n) makes v_n = o(√n).",
        _logit_rule,
        where=_printed_schedules,
        across=("manifold",),
        kind="algebra",
    ),
    cv.Check(
        "regularity",
        "logit_bound",
        "T_n ≫ ln n/√n makes v_n = o(√n).",
        _logit_rule,
        where=_regular_schedules,
        form="corrected",
        across=("manifold",),
        kind="algebra",
    ),
    cv.Check(
        "regularity",
        "temperature",
        "Γ_n vanishes if T_n = o(ln n/√n), that is for exponents of 1/2 and more.",
        shrinking_rule(explained=_freezes),
        where=_printed_schedules,
        borderline="temperature_exponent < 1.25",
        hypotheses=AT_EACH_SIZE,
        rivals=GAMMA_RIVALS,
    ),
    cv.Check(
        "regularity",
        "temperature",
        "Γ_n vanishes if T_n ≫ ln n/√n, that is for exponents below 1/2.",
        shrinking_rule(),
        where=_regular_schedules,
        form="corrected",
        borderline="temperature_exponent > 0.3",
        hypotheses=REGULAR,
        rivals=GAMMA_RIVALS,
    ),
    cv.Check(
        "regularity",
        "plateau",
        "On the sphere with T_n ≪ ln n/n, which meets the printed condition, Γ_n tends to π/2.",
        cv.limit_rule("gamma_lower", math.pi / 2, 0.4, skewness=1),
        where=COLD,
        control=f"{COLD} and temperature_exponent == 0",
        form="beyond",
        hypotheses={"T_n ≪ ln n/n": _freezes, "the sphere has two dimensions": "dim == 2"},
    ),
    cv.Check(
        "regularity",
        "bounded_link",
        "Under the bounded link with v_n = o(√n), Γ_n vanishes.",
        shrinking_rule(),
        where=BOUNDED,
        hypotheses=REGULAR,
        rivals=GAMMA_RIVALS,
    ),
    cv.Check(
        "regularity",
        "whole_space",
        "So does its supremum over the whole of Euclidean space. This is Theorem 4 for a model "
        "that is not compact and meets Definition 1 to the letter.",
        shrinking_rule(),
        where=WHOLE,
        hypotheses=REGULAR,
        rivals=GAMMA_RIVALS,
    ),
    cv.Check(
        "regularity",
        "domain",
        "Under the logistic link Γ_n is finite on the whole of a non-compact space: for one graph, "
        "it levels off as the domain of the supremum grows.",
        _level_rule,
        where=f"{DOMAIN} and link == 'logistic'",
        kind="counterexample",
        hypotheses=_NOT_COMPACT,
    ),
    cv.Check(
        "regularity",
        "domain",
        "It levels off if the logit is bounded on the whole space, as the bounded link's is.",
        _level_rule,
        where=f"{DOMAIN} and link == 'bounded'",
        form="corrected",
        kind="construction",
        hypotheses=_NOT_COMPACT,
    ),
]

_SERIES_IN_N = f"({SERIES}) or ({WHOLE})"
RATES = [
    cv.Rate("gamma_lower", gamma_slope, where=_SERIES_IN_N),
    cv.Rate("gamma_upper", gamma_slope, where=_SERIES_IN_N),
    cv.Rate("gamma_trivial", where=_SERIES_IN_N),
    cv.Rate("kl_gap", wilks_slope, where=SERIES),
    cv.Rate(
        "gamma_lower",
        lambda rows: rows["link"].map({"logistic": 1, "bounded": 0}),
        x="search_radius",
        where=DOMAIN,
    ),
]
