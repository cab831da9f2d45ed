"""Rules for statements about a limit, which no small n can refute."""

import numpy as np
import pandas as pd

from .checks import Finding, Rule
from .intervals import SKEWNESS, mean_interval, relative_gap
from .rules import MARGIN, REFUTE, SUPPORT, slope_interval
from .summary import Measure, check_one_cell, estimate_slope, evaluate, measure_name

FALLS = -0.1
"""A log-log slope below this counts as falling: n^(−1/2)·ln n has −0.26 at n = 64."""


def about_limit(rule: Rule, explained: Measure = False) -> Rule:
    """Mark a rule as judging a limit: it refutes only what theory says will last.

    A quantity may stay level, or grow, over any range of sizes and still tend to zero. So a case
    that the rule refutes is inconclusive, unless it is explained or is a control.

    Parameters
    ----------
    rule : Rule
        Such as ``slope_rule("error", (-inf, -0.1))``.
    explained : condition
        The cases for which an argument shows that the plateau or growth lasts for all n.

    Returns
    -------
    Rule
    """

    def decide(rows: pd.DataFrame) -> Finding:
        finding = rule.decide(rows)
        if finding.verdict != "refuted" or (evaluate(rows, explained) > 0).all():
            return finding
        if "role" in rows and (rows["role"] == "control").all():
            return finding
        evidence = f"{finding.evidence}; it fails at these sizes, which does not settle the limit"
        return Finding("inconclusive", evidence, finding.margin)

    text = f"{rule.text} A limit is refuted only where theory says that the failure lasts."
    return Rule(text, decide, rule.across)


def limit_rule(
    y: Measure,
    target: Measure,
    tolerance: float,
    x: str = "n",
    explained: Measure = False,
    skewness: float = SKEWNESS,
) -> Rule:
    """The mean of y tends to a target as x grows. One case spans three or more sizes.

    It is supported if the mean lies within the tolerance at the largest size, and is not moving
    away. It is refuted if it lies outside, has stopped approaching, and is ``explained``.

    Parameters
    ----------
    y, target : measure
        The outcome, and its limit.
    tolerance : float
        How near the target the mean must be at the largest size.
    x : str
        The key that grows.
    explained : condition
        As for `about_limit`.
    skewness : float
        As for `mean_interval`.

    Returns
    -------
    Rule
    """

    def decide(rows: pd.DataFrame) -> Finding:
        check_one_cell(rows, [x])
        values, targets, sizes = evaluate(rows, y), evaluate(rows, target), evaluate(rows, x)
        counts = sizes.value_counts().sort_index()
        if len(counts) < 3 or counts.iloc[-3:].min() < 3 or not np.isfinite(values - targets).all():
            needs = f"three values of {x}, each with three replicates, all finite"
            return Finding("inconclusive", f"a limit needs {needs}")

        def distance(size: float, outside: float) -> tuple[float, float]:
            """The least and the greatest distance of the mean from the target."""
            here = sizes == size
            if targets[here].nunique() == 1:
                low, high = np.subtract(
                    mean_interval(values[here], outside, skewness), targets[here].iloc[0]
                )
            else:
                low, high = mean_interval((values - targets)[here], outside, skewness)
            return max(low, -high, 0.0), max(-low, high)

        *earlier, largest = counts.index[-3:]
        nearest, farthest = distance(largest, SUPPORT)
        receding = any(nearest > distance(size, SUPPORT)[1] for size in earlier)
        gaps = (values - targets) * np.sign((values - targets)[sizes == largest].mean())
        last = sizes >= earlier[0]
        slope = estimate_slope(rows[last], lambda _: gaps[last], x)
        level = slope_interval(slope, REFUTE)[0] > FALLS
        means = ", ".join(
            f"{values[sizes == size].mean():.4g} at {x} = {size:g}" for size in counts.index[-3:]
        )
        evidence = (
            f"mean {means}; at the last, {nearest:.3g} to {farthest:.3g} from "
            f"{targets[sizes == largest].mean():.4g} (95%; {counts[largest]} replicates)"
        )
        margin = float(relative_gap(distance(largest, MARGIN)[0], tolerance))
        if level and distance(largest, REFUTE)[0] > tolerance:
            return Finding("refuted", f"{evidence}, and not approaching it", margin)
        if receding:
            return Finding("inconclusive", f"{evidence}, and moving away", margin)
        return Finding("supported" if farthest <= tolerance else "inconclusive", evidence, margin)

    text = (
        f"Supported if at the largest {x} the 95% interval for the mean of {measure_name(y)} lies "
        f"within {tolerance:g} of {measure_name(target)}, and no farther from it than at the two "
        "sizes before. Refuted if, at p < 1e-5, it lies farther and over those sizes the distance "
        f"falls more slowly than {x}^({FALLS:g})."
    )
    return about_limit(Rule(text, decide, (x,)), explained)
