"""Rules for means, slopes, identities and inequalities. Each function here makes a `Rule`.

A report holds about a hundred checks, so ``refuted`` needs p < 1e-5. ``supported`` needs a 95%
interval inside a stated range: a mere failure to reject is ``inconclusive``.
"""

import functools
import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from .._utils.errors import InputError
from .checks import Finding, Rule, Verdict
from .intervals import SKEWNESS, Range, critical_value, mean_interval, relative_gap
from .summary import Estimate, Measure, check_one_cell, estimate_slope, evaluate, measure_name

REFUTE = 1e-5
SUPPORT = 0.05
MARGIN = 0.32
"""A margin gives the statement one standard error's benefit, so that a search chases no noise."""
SLOPE_SKEWNESS = 0.1
"""Little skewness reaches a slope: the logarithm takes some, and the sizes' shares cancel."""


def verdict_of(refuted: bool, supported: bool) -> Verdict:
    if refuted:
        return "refuted"
    return "supported" if supported else "inconclusive"


def slope_interval(estimate: Estimate, outside: float) -> Range:
    """The interval of ``rates.csv`` for support, and a wider one for refuting."""
    skewness = SLOPE_SKEWNESS if outside < SUPPORT else 0.0
    reach = estimate.error * critical_value(estimate.freedom, outside, skewness)
    return estimate.value - reach, estimate.value + reach


def _range_text(low: float, high: float) -> str:
    if low == high:
        return f"at {low:g}"
    if np.isinf(low) or np.isinf(high):
        return f"below {high:g}" if np.isinf(low) else f"above {low:g}"
    return f"between {low:g} and {high:g}"


def _interval_text(quantity: str, within: Range, allowed: Range) -> str:
    for low, high in (within, allowed):
        if not low <= high:
            raise InputError(f"a range is (low, high), not ({low:g}, {high:g})")
    return (
        f"Supported if the 95% interval for {quantity} lies {_range_text(*within)}; refuted if "
        f"a test rejects, at p < 1e-5, that it lies {_range_text(*allowed)}."
    )


def _place(
    estimate: str, interval: Callable[[float], Range], within: Range, allowed: Range, basis: str
) -> Finding:
    low, high = interval(SUPPORT)
    lowest, highest = interval(REFUTE)
    verdict = verdict_of(
        highest < allowed[0] or lowest > allowed[1], within[0] <= low <= high <= within[1]
    )
    evidence = f"{estimate} (95% interval {low:.4g} to {high:.4g}; {basis})"
    if verdict == "inconclusive" and (high < within[0] or low > within[1]):
        evidence += f", which is not {_range_text(*within)}, though short of a refutation"
    below, above = interval(MARGIN)
    margin = min(relative_gap(below, allowed[1]), relative_gap(-above, -allowed[0]))
    return Finding(verdict, evidence, float(margin))


def slope_rule(y: Measure, within: Range, x: str = "n", allowed: Range | None = None) -> Rule:
    """The log-log slope of y's mean, over the sizes that were run, lies in a range.

    Parameters
    ----------
    y : measure
        A column, an expression in the columns, or a function of the rows.
    within : (float, float)
        The range that supports the statement. Its ends may be infinite.
    x : str
        The key that one case spans.
    allowed : (float, float), optional
        The statement is refuted outside this range; by default ``within``.

    Returns
    -------
    Rule
        If the statement is about a limit, pass it through `about_limit`.
    """
    allowed = allowed or within

    def decide(rows: pd.DataFrame) -> Finding:
        estimate = estimate_slope(rows, y, x)
        if np.isnan(estimate.value):
            needs = f"three values of {x}, each with two replicates and a positive mean"
            return Finding("inconclusive", f"a slope needs {needs}")
        if lacking := evaluate(rows, y).isna().sum():
            return Finding("inconclusive", f"{lacking} of {len(rows)} replicates have no value")
        sizes = evaluate(rows, x)
        basis = f"{x} = {sizes.min():g} to {sizes.max():g}, {len(rows)} replicates"
        interval = functools.partial(slope_interval, estimate)
        return _place(f"slope {estimate.value:.4g}", interval, within, allowed, basis)

    quantity = f"the slope of ln(mean of {measure_name(y)}) on ln {x}"
    return Rule(_interval_text(quantity, within, allowed), decide, (x,))


def mean_rule(
    y: Measure, within: Range, allowed: Range | None = None, skewness: float = SKEWNESS
) -> Rule:
    """The mean of y in one cell lies in a range.

    Parameters
    ----------
    y : measure
        A column, an expression in the columns, or a function of the rows.
    within : (float, float)
        The range that supports the statement. Its ends may be infinite.
    allowed : (float, float), optional
        The statement is refuted outside this range; by default ``within``.
    skewness : float
        As for `mean_interval`.

    Returns
    -------
    Rule

    Examples
    --------
    >>> import clsverify as cv, pandas as pd
    >>> rule = cv.mean_rule("hit", (0.9, 1))
    >>> [rule.decide(pd.DataFrame({"hit": [1] * count})).verdict for count in (8, 40)]
    ['inconclusive', 'supported']
    """
    allowed = allowed or within

    def decide(rows: pd.DataFrame) -> Finding:
        check_one_cell(rows)
        values = evaluate(rows, y)
        if values.count() < 3 or not np.isfinite(values).all():
            return Finding("inconclusive", "a mean needs three replicates, all with finite values")
        interval = functools.partial(mean_interval, values, skewness=skewness)
        if math.isinf(interval(SUPPORT)[0]):
            return Finding(
                "inconclusive",
                f"all {len(values)} replicates gave {values.mean():.4g}, which says nothing of "
                "rare values; for an outcome that cannot vary, use identity_rule or at_most_rule",
            )
        basis = f"{len(values)} replicates"
        return _place(f"mean {values.mean():.4g}", interval, within, allowed, basis)

    return Rule(_interval_text(f"the mean of {measure_name(y)}", within, allowed), decide)


def near_rule(
    y: Measure, target: float, tolerance: float, exact: bool = False, skewness: float = SKEWNESS
) -> Rule:
    """The mean of y in one cell is near a target. For a limit in n, use `limit_rule`.

    Parameters
    ----------
    y : measure
        For a target that varies, pass a ratio.
    target, tolerance : float
        The statement is supported within ``target ± tolerance``.
    exact : bool
        Whether any difference beyond Monte Carlo error refutes it, or only one beyond the
        tolerance.
    skewness : float
        As for `mean_interval`.

    Returns
    -------
    Rule
    """
    within = (target - tolerance, target + tolerance)
    return mean_rule(y, within, (target, target) if exact else None, skewness)


def identity_rule(error: Measure, tolerance: float = 1e-9) -> Rule:
    """An error is zero but for rounding, in every replicate.

    Parameters
    ----------
    error : measure
    tolerance : float
        The largest error that counts as rounding.

    Returns
    -------
    Rule
    """

    def decide(rows: pd.DataFrame) -> Finding:
        errors = evaluate(rows, error).abs()
        return Finding(
            verdict_of(errors.max() > tolerance, errors.notna().all()),
            f"largest error {errors.max():.3g} in {errors.count()} of {len(rows)} replicates",
            float(relative_gap(errors.max(), tolerance)),
        )

    name = measure_name(error)
    text = f"Supported if |{name}| ≤ {tolerance:g} in every replicate; otherwise refuted."
    return Rule(text, decide)


def inequality_margins(rows: pd.DataFrame, y: Measure, limit: Measure) -> pd.Series:
    """The margin of ``y ≤ limit`` in each row, on the scale of the side that is a number if any."""
    values, limits = evaluate(rows, y), evaluate(rows, limit)
    if isinstance(y, int | float):
        values, limits = -limits, -values
    return pd.Series(relative_gap(values, limits), index=rows.index)


def at_most_rule(y: Measure, limit: Measure, allowed: Measure | None = None) -> Rule:
    """An inequality, y ≤ limit, that admits no exception.

    Parameters
    ----------
    y, limit : measure
    allowed : measure, optional
        Where the limit is only bracketed, or is open to rounding, its upper end: only a y above
        this refutes. By default ``limit``.

    Returns
    -------
    Rule
    """
    ceiling = limit if allowed is None else allowed

    def decide(rows: pd.DataFrame) -> Finding:
        margins, outer = (inequality_margins(rows, y, side) for side in (limit, ceiling))
        if margins.isna().all():
            return Finding("inconclusive", "no replicate has both sides")
        refuted = (outer < 0).any()
        shown, side = (outer, ceiling) if refuted else (margins, limit)
        worst = int(np.nanargmin(shown))
        value, against = (evaluate(rows, measure).iloc[worst] for measure in (y, side))
        return Finding(
            verdict_of(refuted, (margins >= 0).all()),
            f"holds in {(shown >= 0).sum()} of {len(rows)} replicates; "
            f"at worst {value:.4g} against {against:.4g}",
            outer.min(),
        )

    name = measure_name(y)
    otherwise = "otherwise refuted"
    if allowed is not None:
        otherwise = f"refuted if {name} > {measure_name(allowed)} in any"
    text = f"Supported if {name} ≤ {measure_name(limit)} in every replicate; {otherwise}."
    return Rule(text, decide)
