"""Intervals that a verdict can rest on: exact where the outcome allows, cautious elsewhere.

Student's interval has zero width on an outcome that happens not to vary, and misses far too often
on a skewed one. docs/verdicts.md gives the measured error rates of the intervals here.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Range = tuple[float, float]
SKEWNESS = 2.0
"""The skewness that intervals allow for by default: the exponential law's."""
FAR_TAIL = 0.01
FAR_TAIL_FACTOR = 2.0
"""Beyond `FAR_TAIL`, skewness matters more than its first-order term says, by about this much."""
ROUNDING = 1e-12
"""Values that differ by less than this share of their size count as equal."""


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


def critical_value(freedom: Any, outside: float, skewness: Any) -> Any:
    """Student's two-sided quantile, widened by Cornish and Fisher's term for a skewed outcome."""
    from scipy.special import ndtri, stdtrit

    if outside < FAR_TAIL:
        skewness = FAR_TAIL_FACTOR * skewness
    widening = 1 - skewness * ndtri(outside / 2) / (3 * np.sqrt(freedom + 1))
    return -stdtrit(freedom, outside / 2) * widening


def mean_interval(values: ArrayLike, outside: float = 0.05, skewness: float = SKEWNESS) -> Range:
    """The interval for a mean that the bundled rules use.

    It is Student's, widened for skewness and, where values repeat, for a rare one not yet seen.
    For values that are all 0 or 1 the 95% interval is the exact binomial one. Any other values
    that never vary say nothing of how far a rare one may lie, and give (−∞, ∞).

    Parameters
    ----------
    values : array
        Independent draws of the outcome.
    outside : float
        The probability with which the interval may miss.
    skewness : float
        The skewness to allow for; a side with a long tail gets more. The default suits outcomes as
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
    sample = np.asarray(values, float).reshape(1, -1)
    if sample.size < 2 or not np.isfinite(sample).all():
        return -math.inf, math.inf
    low, high = mean_intervals(sample, outside, skewness)
    return float(low[0]), float(high[0])


def mean_intervals(
    samples: np.ndarray, outside: float, skewness: float
) -> tuple[np.ndarray, np.ndarray]:
    """`mean_interval` for each row of a matrix."""
    ordered = np.sort(samples, axis=1)
    count, mean = ordered.shape[1], ordered.mean(axis=1)
    width = ordered[:, -1] - ordered[:, 0]
    constant = width <= ROUNDING * np.abs(mean)
    binary = ((ordered == 0) | (ordered == 1)).all(axis=1)
    width[constant] = 1
    # In units of the range, no square overflows or vanishes.
    centred = (ordered - mean[:, None]) / width[:, None]
    variance = np.where(constant, 1, (centred**2).mean(axis=1))
    seen = (centred**2 * centred).mean(axis=1) / variance**1.5
    error = np.where(binary, 0, np.sqrt(variance / (count - 1)))
    below = error * critical_value(count - 1, outside, _allowance(skewness, -seen))
    above = error * critical_value(count - 1, outside, _allowance(skewness, seen))

    tied = (np.diff(ordered, axis=1) == 0).any(axis=1) | binary
    below[tied] = np.maximum(below[tied], _gaffke_limit(-centred[tied], outside))
    above[tied] = np.maximum(above[tied], _gaffke_limit(centred[tied], outside))
    low, high = mean - width * below, mean + width * above
    if outside >= FAR_TAIL:
        # A refutation keeps the room for unseen values: a count or a difference can look binary.
        low[binary], high[binary] = binomial_interval(ordered[binary].sum(axis=1), count, outside)
    unknown = constant & ~binary
    return np.where(unknown, -np.inf, low), np.where(unknown, np.inf, high)


def _allowance(skewness: float, seen: np.ndarray) -> np.ndarray:
    """A sample shows only a part of a long tail's skewness, so that side gets more."""
    return np.maximum(seen, skewness * (1 + np.maximum(seen, 0)))


def _gaffke_limit(samples: np.ndarray, outside: float) -> np.ndarray:
    """Gaffke's upper limit for each row's mean, under a ceiling above the largest value seen.

    It is a quantile of the Dirichlet-weighted mean of the sample and that ceiling, here that of
    the beta law with the same mean and variance. Values are in units of their range.
    """
    from scipy.special import betaincinv

    # The second term is the greatest Poisson mean that could give this many zeros.
    room = 1 + math.log(2 / outside) / samples.shape[1]
    least, ceiling = samples.min(axis=1, keepdims=True), samples.max(axis=1, keepdims=True) + room
    shares = (np.hstack([samples, ceiling]) - least) / (ceiling - least)
    mean, variance = shares.mean(axis=1), shares.var(axis=1) / (shares.shape[1] + 1)
    size = mean * (1 - mean) / variance - 1
    quantile = betaincinv(mean * size, (1 - mean) * size, 1 - outside / 2)
    return least[:, 0] + (ceiling - least)[:, 0] * quantile


def relative_gap(value: ArrayLike, limit: ArrayLike) -> np.ndarray:
    """The margin of ``value ≤ limit``, for a `Finding`.

    Parameters
    ----------
    value, limit : float or array

    Returns
    -------
    array
        g/(|g| + |limit|) for the gap g = limit − value, with 1 in place of a limit of 0. It lies
        between −1 and 1, and is negative where the inequality is broken.

    Examples
    --------
    >>> import clsverify as cv
    >>> cv.relative_gap([0, 2, 4], 2).tolist()
    [0.5, 0.0, -0.5]
    """
    value, limit = np.asarray(value, float), np.asarray(limit, float)
    with np.errstate(invalid="ignore"):
        gap = np.where(value == limit, 0.0, limit - value)
        scale = np.where(limit == 0, 1.0, np.abs(limit))
        return np.where(np.isinf(gap), np.sign(gap), gap / (np.abs(gap) + scale))
