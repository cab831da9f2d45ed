"""Averages over the permutations of a graph or a sequence, with their uncertainty."""

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from .._utils.arguments import check_count, generator
from .._utils.errors import InputError
from ..models.graphs import square_matrix
from .motifs import local_densities, motif_size
from .samplers.induced import distinct_tuples

_TUPLES_AT_ONCE = 2**16
_MIN_PER_VERTEX = 16
"""Sampled tuples through one vertex: enough to tell its own effect from their noise."""


class GroupAverage(NamedTuple):
    """A group average F_n and its errors. For a stack of graphs each number is an array.

    Attributes
    ----------
    value : float
        F_n.
    eta : float
        The jackknife estimate of η, the standard deviation of √n·(F_n − E f).
    standard_error : float
        Of ``value`` as an estimate of E f: η/√n and ``sampling_error`` together.
    sampling_error : float
        Of ``value`` as an estimate of F_n: zero if every tuple was counted.
    is_density : bool
        Whether ``value`` is the density of a motif.
    """

    value: Any
    eta: Any
    standard_error: Any
    sampling_error: Any
    is_density: bool = False

    def interval(self, level: float = 0.95) -> tuple[Any, Any]:
        """A normal confidence interval for E f; under a random graphon w, for E[f | w].

        A motif's density is skewed, so its interval is made on the logit scale, and is NaN at a
        density of 0 or 1. Where η is zero, as in an Erdős–Rényi graph, the interval is too wide.

        Parameters
        ----------
        level : float
            The probability with which it should cover.

        Returns
        -------
        low, high : float
        """
        if not 0 < level < 1:
            raise InputError(f"level must lie strictly between 0 and 1, not {level}")
        margin = special.ndtri((1 + level) / 2) * self.standard_error
        if not self.is_density:
            return self.value - margin, self.value + margin
        inside = np.where((self.value > 0) & (self.value < 1), self.value, np.nan)
        centre, margin = special.logit(inside), margin / (inside * (1 - inside))
        return special.expit(centre - margin), special.expit(centre + margin)


def group_average(
    data: Any,
    f: str | Callable[[np.ndarray], Any],
    k: int | None = None,
    *,
    samples: int = 200_000,
    seed: int = 0,
) -> GroupAverage:
    """F_n(f, X) = Σ_φ f(φX)/n!, over the permutations φ of n vertices, for f of the first ``k``.

    Parameters
    ----------
    data : array_like, sparse matrix or networkx graph
        A graph or a sequence; with a motif, also a stack of graphs.
    f : str or callable
        A motif (see `count_motifs`), whose density is then exact. Or a function that maps a stack
        of (k, k) submatrices, or of k entries of a sequence, to one number each.
    k : int, optional
        The number of vertices that a function reads.
    samples : int
        A function is averaged over all ordered k-tuples if there are at most so many, and otherwise
        over about so many random ones. If it is the same on all of those, the errors are NaN.
    seed : int
        Seeds every random draw.

    Returns
    -------
    GroupAverage

    Examples
    --------
    >>> import clsverify as cv
    >>> path = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    >>> round(float(cv.group_average(path, "edge").value), 3)
    0.667
    """
    if isinstance(f, str):
        if k not in (None, motif_size(f)):
            raise InputError(f"a {f} has {motif_size(f)} vertices, so k cannot be {k}")
        return _from_local(local_densities(data, f), motif_size(f))._replace(is_density=True)
    if not callable(f) or k is None:
        raise InputError("f must be a motif's name, or a function with k, its number of vertices")
    data = _validate(data)
    n = data.shape[0]
    check_count("k", k, most=n)
    check_count("samples", samples, least=1000, most=10**8)
    if math.perm(n, k) > samples:
        return _sampled(data, f, k, samples, generator(seed))
    tuples = np.fromiter(itertools.permutations(range(n), k), np.dtype((int, (k,))))
    totals = np.bincount(tuples.ravel(), _evaluate(data, f, tuples).repeat(k))
    return _from_local(totals * n / tuples.size, k)


def _validate(data: Any) -> Any:
    if sparse.issparse(data) or hasattr(data, "is_multigraph"):
        return square_matrix(data)
    data = np.asarray(data)
    if data.ndim not in (1, 2) or data.shape[0] != data.shape[-1] or data.dtype.kind not in "biuf":
        raise InputError(
            f"a function is averaged over one sequence or square matrix of numbers, not over "
            f"{data.dtype} of shape {data.shape}"
        )
    return data


def _evaluate(data: Any, f: Callable[[np.ndarray], Any], tuples: np.ndarray) -> np.ndarray:
    values = []
    for part in np.array_split(tuples, math.ceil(len(tuples) / _TUPLES_AT_ONCE)):
        if data.ndim == 1:
            pieces = data[part]
        else:
            rows, columns = np.broadcast_arrays(part[:, :, None], part[:, None, :])
            pieces = data[rows.ravel(), columns.ravel()].reshape(rows.shape)
        # As floats, since sums and matrix products of booleans would silently be logical ones.
        values.append(np.asarray(f(pieces.astype(float)), float))
        if values[-1].shape != (len(part),):
            raise InputError(
                f"f must give one number for each item of a stack: from shape {pieces.shape} it "
                f"gave {values[-1].shape}. Index the stack as a[:, 0, 1]"
            )
        if not np.isfinite(values[-1]).all():
            raise InputError("f gave NaN or an infinite value")
    return np.concatenate(values)


def _eta(variance: Any, n: int, k: int) -> Any:
    """Deleting a vertex moves F_n by k/(n − k) times the distance from F_n of its local mean."""
    return np.sqrt(variance) * (k * (n - 1) / (n - k) if n > k else np.nan)


def _from_local(local: np.ndarray, k: int) -> GroupAverage:
    n, value = local.shape[-1], local.mean(axis=-1)
    eta = _eta(local.var(axis=-1) * n / max(n - 1, 1), n, k)
    return GroupAverage(value, eta, eta / np.sqrt(n), np.zeros_like(value)[()])


def _sampled(
    data: Any, f: Callable[[np.ndarray], Any], k: int, samples: int, rng: np.random.Generator
) -> GroupAverage:
    """Tuples are drawn in groups through one vertex each, which estimates its local mean."""
    n = data.shape[0]
    anchors = min(n, samples // _MIN_PER_VERTEX)
    anchor = rng.choice(n, anchors, replace=False).repeat(samples // anchors)[:, None]
    others = distinct_tuples(n - 1, k - 1, len(anchor), rng)
    others = np.where(others >= anchor, others + 1, others)
    tuples = rng.permuted(np.hstack([anchor, others]), axis=1)
    values = _evaluate(data, f, tuples).reshape(anchors, -1)
    if np.ptp(values) == 0:
        return GroupAverage(values.mean(), np.nan, np.nan, np.nan)
    noise = values.var(axis=1, ddof=1).mean() / values.shape[1]
    between = max(0, values.mean(axis=1).var(ddof=1) - noise)
    eta = _eta(between, n, k)
    sampling_error = np.sqrt((noise + (1 - anchors / n) * between) / anchors)
    return GroupAverage(values.mean(), eta, np.hypot(eta / n**0.5, sampling_error), sampling_error)
