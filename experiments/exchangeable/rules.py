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
_ROUNDING = 0.01
"""The share of a tolerance within which an exact zero is not refuted, for float32's sake."""


def _batch_skewness(rows: pd.DataFrame) -> float:
    return max(_MIN_SKEWNESS, _DRAW_SKEWNESS / math.sqrt(rows["draws"].min()))


def of_batches(make: Callable[..., "cv.Rule"], *arguments: Any, **options: Any) -> "cv.Rule":
    """A rule for the mean of each replicate's ``draws``, whose skewness falls as 1/√draws."""

    def decide(rows: pd.DataFrame) -> cv.Finding:
        return make(*arguments, **options, skewness=_batch_skewness(rows)).decide(rows)

    return make(*arguments, **options)._replace(decide=decide)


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


def vanishes_rule(y: str, tolerance: float) -> "cv.Rule":
    """An unbiased estimate of a distance, which may be negative, tends to zero as n grows."""
    small = cv.mean_rule(y, (-np.inf, tolerance), skewness=1.0)
    limit = at_largest(small)

    def decide(rows: pd.DataFrame) -> cv.Finding:
        found = limit.decide(rows)
        if found.verdict != "supported":
            return found
        sizes = rows["n"]
        first = cv.mean_interval(rows.loc[sizes == sizes.min(), y], skewness=1.0)[0]
        last = cv.mean_interval(rows.loc[sizes == sizes.max(), y], skewness=1.0)[1]
        evidence = f"{found.evidence}; at least {first:.3g} at n = {sizes.min()}"
        return cv.Finding("supported" if last < first else "inconclusive", evidence, found.margin)

    text = f"{limit.text} Support also needs that interval to lie below the one at the smallest n."
    return cv.Rule(text, decide, ("n",))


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
        margin = cv.relative_gap(largest, tolerance)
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
