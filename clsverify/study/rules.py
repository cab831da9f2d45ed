"""Verdict rules. Each function here makes a `Rule`.

A report holds about a hundred checks, so ``refuted`` needs p < 1e-5. ``supported`` needs a 95%
interval inside a stated range: a mere failure to reject is ``inconclusive``.
"""

import functools
from collections.abc import Callable

import numpy as np
import pandas as pd

from .checks import Finding, Rule, Verdict
from .counts import gather, tail_table
from .intervals import SKEWNESS, Range, binomial_interval, mean_interval, relative_gap
from .summary import Measure, check_one_cell, estimate_slope, evaluate

REFUTE = 1e-5
SUPPORT = 0.05
RESOLVED = 30
"""A tail bound can be supported where it allows at least this many exceedances."""


def _verdict(refuted: bool, supported: bool) -> Verdict:
    return "refuted" if refuted else "supported" if supported else "inconclusive"


def _name(measure: Measure) -> str:
    return measure.__name__.strip("_").replace("_", " ") if callable(measure) else str(measure)


def _range_text(low: float, high: float) -> str:
    if low == high:
        return f"at {low:g}"
    if np.isinf(low) or np.isinf(high):
        return f"below {high:g}" if np.isinf(low) else f"above {low:g}"
    return f"between {low:g} and {high:g}"


def _interval_text(quantity: str, within: Range, allowed: Range) -> str:
    return (
        f"Supported if the 95% interval for {quantity} lies {_range_text(*within)}; refuted if "
        f"Student's test rejects, at p < 1e-5, that it lies {_range_text(*allowed)}."
    )


def _place(
    name: str,
    value: float,
    interval: Callable[[float], Range],
    within: Range,
    allowed: Range,
    basis: str,
) -> Finding:
    low, high = interval(SUPPORT)
    lowest, highest = interval(REFUTE)
    return Finding(
        _verdict(
            highest < allowed[0] or lowest > allowed[1], within[0] <= low <= high <= within[1]
        ),
        f"{name} {value:.4g} (95% interval {low:.4g} to {high:.4g}; {basis})",
        min(relative_gap(low, allowed[1]), relative_gap(allowed[0], high)),
    )


def slope_rule(y: Measure, within: Range, x: str = "n", allowed: Range | None = None) -> Rule:
    """The log-log slope of y's mean lies ``within`` a range, whose ends may be infinite.

    It is refuted outside ``allowed``, by default the same range.
    """
    allowed = allowed or within

    def decide(rows: pd.DataFrame) -> Finding:
        estimate = estimate_slope(rows, y, x)
        if np.isnan(estimate.value):
            needs = f"three values of {x}, each with two replicates and a positive mean"
            return Finding("inconclusive", f"a slope needs {needs}")
        basis = f"{x} = {rows[x].min():g} to {rows[x].max():g}, {len(rows)} replicates"
        return _place("slope", estimate.value, estimate.interval, within, allowed, basis)

    quantity = f"the slope of ln(mean of {_name(y)}) on ln {x}"
    return Rule(_interval_text(quantity, within, allowed), decide, (x,))


def mean_rule(
    y: Measure, within: Range, allowed: Range | None = None, skewness: float = SKEWNESS
) -> Rule:
    """The mean of y lies ``within`` a range. It is refuted outside ``allowed`` (the same range)."""
    allowed = allowed or within

    def decide(rows: pd.DataFrame) -> Finding:
        values = evaluate(rows, y)
        if values.count() < 3 or not np.isfinite(values).all():
            return Finding("inconclusive", "a mean needs three replicates, all with finite values")
        check_one_cell(rows)
        interval = functools.partial(mean_interval, values, skewness=skewness)
        return _place("mean", values.mean(), interval, within, allowed, f"{len(values)} replicates")

    return Rule(_interval_text(f"the mean of {_name(y)}", within, allowed), decide)


def near_rule(
    y: Measure, target: float, tolerance: float, exact: bool = False, skewness: float = SKEWNESS
) -> Rule:
    """The mean of y is within ``tolerance`` of a target; for a target that varies, pass a ratio.

    An ``exact`` form is refuted by any difference beyond Monte Carlo error, a limit only by one
    beyond the tolerance.
    """
    return mean_rule(
        y, (target - tolerance, target + tolerance), (target, target) if exact else None, skewness
    )


def identity_rule(error: Measure, tolerance: float = 1e-9) -> Rule:
    """An error that is zero but for rounding, in every replicate."""

    def decide(rows: pd.DataFrame) -> Finding:
        errors = evaluate(rows, error).abs()
        return Finding(
            _verdict(errors.max() > tolerance, errors.notna().all()),
            f"largest error {errors.max():.3g} in {errors.count()} of {len(rows)} replicates",
        )

    text = f"Supported if |{_name(error)}| ≤ {tolerance:g} in every replicate; otherwise refuted."
    return Rule(text, decide)


def at_most_rule(y: Measure, limit: Measure) -> Rule:
    """An inequality that admits no exception."""

    def decide(rows: pd.DataFrame) -> Finding:
        values, limits = evaluate(rows, y), evaluate(rows, limit)
        excess = values - limits
        if excess.isna().all():
            return Finding("inconclusive", "no replicate has both sides")
        worst = excess.idxmax()
        return Finding(
            _verdict(excess[worst] > 0, excess.notna().all()),
            f"holds in {(excess <= 0).sum()} of {len(rows)} replicates; "
            f"at worst {values[worst]:.4g} against {limits[worst]:.4g}",
        )

    text = f"Supported if {_name(y)} ≤ {_name(limit)} in every replicate; otherwise refuted."
    return Rule(text, decide)


def exceedance_rule(event: Measure, rate: Measure, possible: Measure | None = None) -> Rule:
    """An event, seen once per replicate, has probability at most ``rate``.

    Where the event is only bracketed, ``event`` says that it surely happened, which counts towards
    refuting, and ``possible`` that it may have, which counts against supporting.
    """

    def decide(rows: pd.DataFrame) -> Finding:
        sure = int((evaluate(rows, event) > 0).sum())
        maybe = int((evaluate(rows, event if possible is None else possible) != 0).sum())
        limit = evaluate(rows, rate).mean()
        lowest = binomial_interval(sure, len(rows), 2 * REFUTE)[0]
        high = binomial_interval(maybe, len(rows), 2 * SUPPORT)[1]
        seen = f"{sure}" if sure == maybe else f"{sure} to {maybe}"
        return Finding(
            _verdict(lowest > limit, high <= limit),
            f"{seen} of {len(rows)} replicates; rate at most {high:.3g} (95%) against {limit:.3g}",
        )

    text = (
        f"Supported if the exact one-sided 95% limit for the share of replicates with "
        f"{_name(event if possible is None else possible)} is at most {_name(rate)}; refuted if "
        f"the share with {_name(event)} is greater, at binomial p < 1e-5."
    )
    return Rule(text, decide)


def tail_rule(count: str, trials: Measure, bound: str) -> Rule:
    """Tail probabilities obey a bound. Rows are batches; ``count`` and ``bound`` are `spread`."""

    def decide(rows: pd.DataFrame) -> Finding:
        table = tail_table(rows, count, trials, bound)
        table = table[table[bound] < 1]
        if table.empty:
            return Finding("vacuous", "the bound is at least 1 at every threshold")
        hits, total, limit = (table[name].to_numpy() for name in ("count", "trials", bound))
        broken = binomial_interval(hits, total, 2 * REFUTE / len(table))[0] > limit
        held = binomial_interval(hits, total, 2 * SUPPORT)[1] <= limit
        resolved = limit * total >= RESOLVED
        shown = table[broken if broken.any() else resolved if resolved.any() else ~resolved]
        worst = shown.loc[(shown["frequency"] / shown[bound].clip(lower=1e-300)).idxmax()]
        tally = (
            f"exceeded at {broken.sum()} of {len(table)}"
            if broken.any()
            else f"held at {(held & resolved).sum()} of {resolved.sum()} resolved"
        )
        return Finding(
            _verdict(broken.any(), resolved.any() and held[resolved].all()),
            f"{tally} thresholds; at worst frequency {worst['frequency']:.3g} (95% interval "
            f"{worst['low']:.3g} to {worst['high']:.3g}) against {worst[bound]:.3g}; "
            f"{total[0]:,.0f} draws",
        )

    text = (
        f"Refuted if at some threshold the frequency exceeds {bound}, at exact binomial p < 1e-5 "
        "after Bonferroni's correction; supported if its exact one-sided 95% limit is below the "
        f"bound at every threshold where the bound allows {RESOLVED} or more exceedances; vacuous "
        "if the bound is never below 1."
    )
    return Rule(text, decide)


def same_law_rule(counts: str, other: str, tolerance: float = 0.02, known: bool = False) -> Rule:
    """Two laws on the same categories are equal. Rows are batches of independent draws.

    ``counts`` is `spread` over the categories. So is ``other``: the counts of an independent
    sample or, if ``known``, the exact probabilities.
    """

    def decide(rows: pd.DataFrame) -> Finding:
        from scipy import stats  # Slow to import, and needed by no other rule.

        first, second = gather(rows, counts).sum(axis=0), gather(rows, other).sum(axis=0)
        size, other_size = first.sum(), second.sum()
        if not (size > 0 and other_size > 0):
            return Finding("inconclusive", "there are no draws to compare")
        if known:
            null = stats.binom(size, second / other_size)
        else:
            null = stats.hypergeom(size + other_size, first + second, size)
        p = min(1.0, 2 * len(first) * np.fmin(null.cdf(first), null.sf(first - 1)).min())
        distance = np.abs(first / size - second / other_size).sum() / 2
        # The empirical distance is biased upwards (Jensen) and concentrated (McDiarmid).
        variance = 1 / size + (0 if known else 1 / other_size)
        high = distance + np.sqrt(-np.log(SUPPORT) / 2 * variance)
        return Finding(
            _verdict(p < REFUTE, high <= tolerance),
            f"total variation {distance:.3g}, at most {high:.3g} (95%); p = {p:.2g}; "
            f"{size:,.0f} draws in {len(first)} categories",
        )

    text = (
        f"Refuted if some category's frequency in {counts} differs from that in {other}, by an "
        "exact test at p < 1e-5 after Bonferroni's correction; otherwise supported if a 95% upper "
        f"limit for their total variation distance is at most {tolerance:g}."
    )
    return Rule(text, decide)
