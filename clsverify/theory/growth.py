"""Proposition 7: how many ways a class with few parameters can split m graphs in two."""

import bisect
import math

import numpy as np
from numpy.typing import ArrayLike


def log2_growth_bound(graphs: ArrayLike, parameters: int, components: int = 2) -> np.ndarray:
    """log₂ of the bound (4.4) on the growth function, B·(e·m/k)^k.

    Parameters
    ----------
    graphs : int or array
        m, which is at least k.
    parameters, components : int
        k and B.

    Returns
    -------
    array
    """
    return math.log2(components) + parameters * np.log2(math.e * np.asarray(graphs) / parameters)


def least_unshattered(parameters: int, components: int = 2) -> int:
    """The least m ≥ k at which (4.4) falls below 2^m, so that no m graphs are shattered: (4.5).

    Parameters
    ----------
    parameters, components : int
        k and B.

    Returns
    -------
    int
    """
    # The gap m − log₂(4.4) is convex and negative at m = k, so it changes sign once.
    sizes = range(parameters, 8 * parameters + 4 * components)
    first = bisect.bisect(
        sizes, False, key=lambda m: bool(log2_growth_bound(m, parameters, components) < m)
    )
    return sizes[first]
