"""Intervals that a verdict can rest on: exact where the outcome allows, cautious elsewhere.

Student's interval has zero width on an outcome that happens not to vary, and misses far too often
on a skewed one. docs/verdicts.md gives the measured error rates of the intervals here.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

Range = tuple[float, float]
SKEWNESS = 2.0
"""The skewness that intervals allow for by default: the exponential law's."""
REFUTING_ALLOWANCE = 2.0
"""Far tails feel skewness more than its first-order term says, so they get this much more."""


def binomial_interval(count: Any, trials: Any, outside: float = 0.05) -> tuple[Any, Any]:
    """Clopper and Pearson's exact interval for a probability.

    Parameters
    ----------
    count, trials : int or array
        The successes, and the trials that they came from.
    outside : float
        Each end errs with probability at most half of this.

    Returns
    -------
    low, high : array
    """
    from scipy.special import betaincinv  # A plain table need not wait for SciPy.

    low = betaincinv(np.maximum(count, 1), trials - count + 1, outside / 2)
    high = betaincinv(count + 1, np.maximum(trials - count, 1), 1 - outside / 2)
    return np.where(count > 0, low, 0.0), np.where(count < trials, high, 1.0)


def critical_value(freedom: float, outside: float, skewness: float) -> float:
    """Student's quantile, widened by Cornish and Fisher's term for a skewed outcome."""
    from scipy.special import ndtri, stdtrit

    if outside < 0.01:
        skewness *= REFUTING_ALLOWANCE
    widening = 1 - skewness * ndtri(outside / 2) / (3 * math.sqrt(freedom + 1))
    return float(-stdtrit(freedom, outside / 2) * widening)


def mean_interval(
    values: Sequence[float] | Any, outside: float = 0.05, skewness: float = SKEWNESS
) -> Range:
    """The interval for a mean that the bundled rules use.

    It is exact for values that are all 0 or 1. Otherwise it is Student's, widened for skewness.
    Values that never vary say nothing of how far a rare one may lie, and give (−∞, ∞).

    Parameters
    ----------
    values : array
        Independent draws of the outcome.
    outside : float
        The probability with which the interval may miss.
    skewness : float
        The skewness to allow for, unless the values show more. The default suits outcomes as
        skewed as an exponential; a mean of a large batch needs little.

    Returns
    -------
    low, high : float

    Examples
    --------
    >>> import clsverify as cv
    >>> [round(end, 2) for end in cv.mean_interval([1] * 8)]
    [0.63, 1.0]
    """
    values = np.asarray(values, float)
    count = len(values)
    if count < 2 or not np.isfinite(values).all():
        return -math.inf, math.inf
    if np.isin(values, (0, 1)).all():
        low, high = binomial_interval(values.sum(), count, outside)
        return float(low), float(high)
    if values.min() == values.max():
        return -math.inf, math.inf
    mean = values.mean()
    seen = np.mean(((values - mean) / values.std()) ** 3)
    error = values.std(ddof=1) / math.sqrt(count)
    below = critical_value(count - 1, outside, max(skewness, -seen))
    above = critical_value(count - 1, outside, max(skewness, seen))
    return float(mean - below * error), float(mean + above * error)


def relative_gap(value: Any, limit: Any) -> Any:
    """(limit − value)/(|limit| + |value|): the margin of ``value ≤ limit``, from −1 to 1."""
    value, limit = np.asarray(value, float), np.asarray(limit, float)
    with np.errstate(invalid="ignore", divide="ignore"):
        gap = (limit - value) / (np.abs(limit) + np.abs(value))
        gap = np.where(np.isinf(value) | np.isinf(limit), np.sign(limit - value), gap)
    return np.where(value == limit, 0.0, gap)
