"""Adds replicates until an estimate's 95% interval is as narrow as was asked.

Stopping when an interval first looks narrow enough favours samples whose variance happens to be
low, and their intervals cover too seldom, the more so for a skewed measure. So the rule uses an
upper confidence limit of each variance, and does not stop before each cell has the replicates
that its skewness calls for. benchmarks/precision.py measures the coverage. Replicates are shared
among the cells by Neyman's allocation with costs.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._utils.errors import InputError
from ..study.summary import estimate_mean, estimate_slope, evaluate, measured_columns
from .plan import Cell, Plan

FIRST_REPLICATES = 40
"""With fewer, a variance is too uncertain to stop on."""
PER_SQUARED_SKEWNESS = 50
"""Further replicates. Cochran's rule has 25, but a sample that stops early understates skewness."""
CONSTANT_REPLICATES = 60
"""For values that all agree: another value with a chance of 5% has then probably been seen."""
MAX_REPLICATES = 1000
"""The default cap for one cell."""
MAX_GROWTH = 4
"""In one round. More would trust a rough variance too far; less would add rounds."""
VARIANCE_QUANTILE = 1.28
"""In standard errors: a 90% upper limit. Higher covers better, and takes more replicates."""
OVERSHOOT = 1.05
"""A round aims this far past the goal, so that the next is seldom needed for a few replicates."""
_Z = 1.959964


class Goal(NamedTuple):
    """The half-width asked for: of a measure's slope in n, or relative to each of its means."""

    measure: str
    margin: float
    cap: int = MAX_REPLICATES


class Series(NamedTuple):
    """The cells behind one estimate, and how it stands."""

    goal: Goal
    cells: list[Cell]
    margin: float
    """Of the interval that tables show. NaN if there is none."""
    wanted: list[int]
    """The replicates that each cell should have next."""
    met: bool


def slope_weights(sizes: Sequence[float]) -> np.ndarray:
    """The least-squares slope on ln n is the sum of these times the logarithms of the means."""
    centred = np.log(sizes) - np.log(sizes).mean()
    return centred / (centred @ centred)


def relative_variance(values: np.ndarray) -> float:
    """An upper confidence limit of one replicate's variance over its squared mean."""
    count, mean = len(values), values.mean()
    if mean == 0 or not np.isfinite(mean):
        return math.inf
    deviations = values / mean - 1
    if np.ptp(values) == 0:
        # By the rule of three, a share 3/count of other values may have gone unseen.
        return (3 / _Z) ** 2 / count
    variance = deviations @ deviations / (count - 1)
    # A small sample understates its kurtosis, so it is taken to be at least the normal law's.
    kurtosis = max(3.0, np.mean(deviations**4) / np.mean(deviations**2) ** 2)
    return variance * math.exp(VARIANCE_QUANTILE * math.sqrt((kurtosis - 1) / count))


def min_count(values: np.ndarray) -> float:
    """The replicates from which Student's interval can be trusted for a sample of this shape."""
    if np.ptp(values) == 0:
        return CONSTANT_REPLICATES
    deviations = (values - values.mean()) / values.std()
    return FIRST_REPLICATES + PER_SQUARED_SKEWNESS * np.mean(deviations**3) ** 2


def next_counts(
    samples: Sequence[np.ndarray], weights: np.ndarray, seconds: np.ndarray, margin: float, cap: int
) -> np.ndarray:
    """How many values each cell should have after the next round; no more, once the goal is met.

    The estimate is the sum of ``weights`` times the logarithms of the samples' means.
    """
    from scipy.special import stdtrit

    counts = np.array([len(sample) for sample in samples])
    limit = np.maximum(counts, np.minimum(cap, MAX_GROWTH * counts))
    spreads = np.array([relative_variance(sample) for sample in samples])
    if not np.isfinite(spreads).all():
        return np.where(np.isfinite(spreads), counts, limit)
    terms = weights**2 * spreads
    allowed = (margin / stdtrit(counts[terms.argmax()] - 1, 0.975)) ** 2
    ceiling = np.maximum(counts, cap)
    # The middle of three sizes has no weight in their slope.
    weighty = np.abs(weights) > 1e-9
    trusted = np.where(weighty, [min_count(sample) for sample in samples], 0)
    floor = np.where(counts < np.floor(trusted), np.ceil(OVERSHOOT * trusted), counts)
    floor = np.minimum(floor, ceiling)
    if (terms / floor).sum() <= allowed:
        return np.minimum(floor, limit).astype(int)
    # The cheapest counts are proportional to these, as far as the cap and the stored ones allow.
    shares = np.sqrt(terms / seconds)
    shares = shares / shares.max()
    low, high = 0.0, 100.0 * cap
    for _ in range(50):
        middle = (low + high) / 2
        if (terms / np.clip(middle * shares, floor, ceiling)).sum() > allowed / OVERSHOOT:
            low = middle
        else:
            high = middle
    return np.minimum(np.maximum(np.ceil(high * shares), floor), limit).astype(int)


def start(plan: Plan, goals: Sequence[Goal]) -> None:
    """Give each check its first replicates, and those that an interrupted round left out."""
    first = min(FIRST_REPLICATES, *(goal.cap for goal in goals))
    for cell in plan.cells:
        if cell.key["role"] == "check":
            cell.replicates = max(cell.replicates, first, max(cell.labels, default=0) + 1)
    plan.survey()


def extend(plan: Plan, goals: Sequence[Goal]) -> list[Series]:
    """Plan the next round, which retries no failure, and say how each estimate stands."""
    rows = plan.survey().rows
    found = []
    for goal in goals:
        if goal.measure not in measured_columns(rows) and (rows["status"] == "ok").any():
            raise InputError(
                f"--precision names {goal.measure}, which the study does not measure here: "
                f"choose from {', '.join(measured_columns(rows))}. The rows so far are stored"
            )
        if goal.measure in rows:
            done = rows[rows["status"] == "ok"]
            done = done[evaluate(done, goal.measure).notna()]
            found += [_assess(goal, cells, done) for cells in _series(plan, done)]
    for cell in plan.cells:
        cell.missing = []
    for series in found:
        for cell, wanted in zip(series.cells, series.wanted, strict=True):
            cell.replicates = max(cell.replicates, wanted)
            cell.missing = [k for k in range(cell.replicates) if k not in cell.labels]
    return found


def _own_rows(cell: Cell, done: pd.DataFrame) -> pd.DataFrame:
    return done.loc[done.index.intersection(list(cell.labels.values()))]


def _series(plan: Plan, done: pd.DataFrame) -> Iterator[list[Cell]]:
    """The checks that differ in n alone, if a slope can be fitted to them; else each by itself."""
    groups: dict[tuple[Any, ...], list[Cell]] = {}
    for cell in plan.cells:
        if cell.key["role"] == "check" and len(_own_rows(cell, done)):
            others = tuple(value for key, value in cell.key.items() if key != "n")
            groups.setdefault(others, []).append(cell)
    for cells in groups.values():
        yield from [cells] if len(cells) >= 3 else ([cell] for cell in cells)


def _assess(goal: Goal, cells: list[Cell], done: pd.DataFrame) -> Series:
    tables = [_own_rows(cell, done) for cell in cells]
    samples = [evaluate(table, goal.measure).to_numpy() for table in tables]
    counts, tried = np.array([len(s) for s in samples]), np.array([c.replicates for c in cells])
    if len(cells) > 1:
        weights = slope_weights([cell.key["n"] for cell in cells])
        low, high = estimate_slope(pd.concat(tables), goal.measure).interval()
        margin = (high - low) / 2
    else:
        weights = np.ones(1)
        low, high = estimate_mean(pd.Series(samples[0])).interval()
        margin = (high - low) / abs(high + low) if high + low else math.nan
    # No number of replicates gives a slope to a negative measure, or a mean to an infinite one.
    hopeless = any(not np.isfinite(s).all() or (len(cells) > 1 and s.max() < 0) for s in samples)
    if counts.min() < 2 or hopeless:
        return Series(goal, cells, math.nan, tried.tolist(), met=False)
    seconds = np.array([max(cell.seconds or 0.0, 1e-9) for cell in cells])
    more = next_counts(samples, weights, seconds, goal.margin, goal.cap) - counts
    if not more.any() and not margin <= goal.margin:
        # The interval that is shown allows for more than the variance, or does not exist yet.
        more = np.ceil(counts / 2).astype(int)
    wanted = np.maximum(tried, np.minimum(tried + more, goal.cap))
    # At the cap the counts no longer depend on the data, so the interval needs no allowance.
    met = bool(margin <= goal.margin and (wanted == tried).all())
    return Series(goal, cells, margin, wanted.tolist(), met)
