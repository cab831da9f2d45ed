"""Rules that several of these studies use."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import clsverify as cv

SUPPORT, REFUTE = 0.05, 1e-5
FALLS = (-np.inf, -0.25)
"""The log-log slopes that count as falling, where theory predicts −1/2 or steeper."""
_DRAW_SKEWNESS = 10.0
"""Allowed for in one draw. A squared normal error has 2.8, and an event of chance 1% has 9.9."""
_MIN_SKEWNESS = 0.5
_MIN_EXPECTED = 20
"""With fewer events in a batch, its count is too skewed for an interval, or is always zero."""
_ROUNDING = 0.01
"""The share of a tolerance within which an exact zero is not refuted, for float32's sake."""


def _batch_skewness(rows: pd.DataFrame) -> float:
    return max(_MIN_SKEWNESS, _DRAW_SKEWNESS / math.sqrt(rows["draws"].min()))


def of_batches(make: Callable[..., "cv.Rule"], *arguments: Any, **options: Any) -> "cv.Rule":
    """A rule for the mean of each replicate's ``draws``, whose skewness falls as 1/√draws."""

    def decide(rows: pd.DataFrame) -> cv.Finding:
        return make(*arguments, **options, skewness=_batch_skewness(rows)).decide(rows)

    return make(*arguments, **options)._replace(decide=decide)


def count_rule(count: str, expected: str, tolerance: float) -> "cv.Rule":
    """The mean of a count in each draw is exactly as expected. A rare count is not judged."""
    rule = cv.near_rule(f"{count} / {expected}", 1, tolerance, exact=True, skewness=1)

    def decide(rows: pd.DataFrame) -> cv.Finding:
        fewest = (rows[expected] * rows["draws"]).min()
        if fewest < _MIN_EXPECTED:
            evidence = f"a batch holds about {fewest:.2g} {count}, and needs {_MIN_EXPECTED}"
            return cv.Finding("inconclusive", evidence)
        return rule.decide(rows)

    return rule._replace(decide=decide)


def falls_rule(y: str, explained: Any = False) -> "cv.Rule":
    """The mean of y tends to zero as a power of n."""
    return cv.about_limit(cv.slope_rule(y, FALLS), explained)


def at_largest(rule: "cv.Rule", explained: Any = False) -> "cv.Rule":
    """A limit in n, judged by ``rule`` at the largest of three or more sizes."""

    def decide(rows: pd.DataFrame) -> cv.Finding:
        if rows["n"].nunique() < 3:
            return cv.Finding("inconclusive", "a limit needs three values of n")
        largest = rows["n"].max()
        found = rule.decide(rows[rows["n"] == largest])
        return cv.Finding(found.verdict, f"at n = {largest}, {found.evidence}", found.margin)

    text = f"At the largest of three or more sizes: {rule.text}"
    return cv.about_limit(cv.Rule(text, decide, ("n",)), explained)


def law_limit_rule(counts: str, tolerance: float) -> "cv.Rule":
    """A law tends to its limit as n grows. ``counts`` is `spread` over the limit's quantiles.

    The total variation is the largest excess of any set of classes. Hoeffding's inequality for
    each set bounds it from both sides, whatever the number of draws.
    """

    def distance(rows: pd.DataFrame, n: int, outside: float) -> tuple[float, float, float]:
        """The estimate at this n, with its lower and upper limits."""
        pooled = cv.gather(rows[rows["n"] == n], counts).sum(axis=0)
        estimate = np.abs(pooled / pooled.sum() - 1 / len(pooled)).sum() / 2
        below, above = np.sqrt(
            np.log(np.array([2 ** len(pooled), 1]) / outside) / (2 * pooled.sum())
        )
        return estimate, max(estimate - below, 0), estimate + above

    def decide(rows: pd.DataFrame) -> cv.Finding:
        sizes = sorted(rows["n"].unique())
        if len(sizes) < 3:
            return cv.Finding("inconclusive", "a limit needs three values of n")
        found = {n: distance(rows, n, SUPPORT) for n in sizes}
        (_, first_low, _), (_, low, high) = found[sizes[0]], found[sizes[-1]]
        listed = ", ".join(f"{found[n][0]:.3g} at n = {n}" for n in sizes)
        evidence = f"total variation {listed}; at the last, {low:.3g} to {high:.3g} (95% limits)"
        margin = float(cv.relative_gap(low, tolerance))
        if distance(rows, sizes[-1], REFUTE)[1] > tolerance:
            return cv.Finding("refuted", evidence, margin)
        supported = high <= tolerance and high <= first_low / 2
        return cv.Finding("supported" if supported else "inconclusive", evidence, margin)

    text = (
        f"Supported if, from the smallest to the largest of three or more sizes, the total "
        f"variation between {counts} and equal shares has at least halved and fallen below "
        f"{tolerance:g}, by its 95% limits; refuted if at the largest it exceeds that, at p < 1e-5."
    )
    return cv.about_limit(cv.Rule(text, decide, ("n",)))


def zeros_rule(name: str, tolerance: float, jump: float = 0.0) -> "cv.Rule":
    """Every entry of the `spread` vector ``name`` has mean zero. Rows are batches of ``draws``.

    Where entries count rare events, ``jump`` is the most that one draw adds to one. Intervals then
    allow for an event that was never seen.
    """

    def intervals(rows: pd.DataFrame, outside: float) -> np.ndarray:
        unseen = -math.log(outside) * jump / rows["draws"].sum()
        ends = [
            (entry[0], entry[0])
            if jump and np.ptp(entry) == 0
            else cv.mean_interval(entry, outside, _batch_skewness(rows))
            for entry in cv.gather(rows, name).T
        ]
        return np.add(ends, [-unseen, unseen])

    def decide(rows: pd.DataFrame) -> cv.Finding:
        values = cv.gather(rows, name)
        count, entries = values.shape
        if count < 3 or not np.isfinite(values).all():
            return cv.Finding("inconclusive", "a mean needs three replicates, all finite")
        farthest = np.abs(intervals(rows, SUPPORT)).max()
        low, high = intervals(rows, REFUTE / entries).T
        refuted = max(low.max(), -high.min()) > _ROUNDING * tolerance
        largest = np.abs(values.mean(axis=0)).max()
        evidence = (
            f"largest |mean| {largest:.3g}, all 95% intervals within ±{farthest:.3g}; "
            f"{entries} entries, {count} replicates"
        )
        margin = float(cv.relative_gap(largest, tolerance))
        if refuted:
            return cv.Finding("refuted", evidence, -abs(margin))
        return cv.Finding(
            "supported" if farthest <= tolerance else "inconclusive", evidence, margin
        )

    text = (
        f"Refuted if, at p < 1e-5 after Bonferroni's correction, some entry of {name} has a mean "
        f"beyond ±{_ROUNDING * tolerance:g}; otherwise supported if every entry's 95% interval "
        f"lies within ±{tolerance:g}."
    )
    return cv.Rule(text, decide)


def vector_rival(
    title: str, name: str, size: int, values: Callable[[pd.DataFrame], np.ndarray]
) -> "cv.Rival":
    """A control that replaces the `spread` vector ``name`` with the (rows, size) ``values``."""
    columns = {
        f"{name}_{index}": lambda rows, index=index: values(rows)[:, index] for index in range(size)
    }
    return cv.Rival(title, columns, control=True)
