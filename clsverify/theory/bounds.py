"""Bounds on the uniform deviation Γ_n, as formulas. docs/claims.md derives them."""

import math
from typing import TYPE_CHECKING

from .._utils.arguments import check_count
from .._utils.errors import InputError

if TYPE_CHECKING:
    from ..models.space import LatentSpace

_FORMS = ("printed", "corrected")


def pseudo_dimension_bound(n: int, dim: int, components: int = 2) -> float:
    """The bound of Theorem 8: 2·log₂B + 2·n·dim·log₂(2/ln 2), from (4.8).

    Parameters
    ----------
    n, dim : int
        The nodes, and the dimension of the manifold.
    components : int
        B, the connected components of the group of isometries.

    Returns
    -------
    float
    """
    return 2 * math.log2(components) + 2 * float(n) * dim * math.log2(2 / math.log(2))


def deviation_bound(
    *, n: int, dim: int, logit_bound: float, delta: float = 0.05, form: str = "printed"
) -> float:
    """An ε that Γ_n is said to exceed with probability at most δ.

    Parameters
    ----------
    n, dim : int
        The nodes, and the dimension of the manifold.
    logit_bound : float
        v_n, the largest size of a logit over the domain.
    delta : float
    form : {"printed", "corrected"}
        ``printed`` solves 4e(1 + k)(32e/ε)^k·exp(−ε²n(n − 1)/(8v_n²)) = δ, which is (4.19) with
        (4.20), for k = `pseudo_dimension_bound`. It is false for large v_n. ``corrected`` is
        6v_n·√(n·ln 9 + ln(2/δ))/(n − 1), which holds on the bundled manifolds, in any dimension,
        with the logistic or the bounded link.

    Returns
    -------
    float

    Examples
    --------
    >>> import clsverify as cv
    >>> forms = ("printed", "corrected")
    >>> [round(cv.deviation_bound(n=64, dim=2, logit_bound=2000, form=f)) for f in forms]
    [89, 2288]
    """
    from scipy.special import wrightomega  # A plain table need not wait for SciPy.

    check_count("n", n, least=2)
    if not 0 < delta < 1:
        raise InputError(f"delta must be between 0 and 1, not {delta!r}")
    if form not in _FORMS:
        raise InputError(f"unknown form {form!r}: choose from {', '.join(map(repr, _FORMS))}")
    if not logit_bound >= 0:
        raise InputError(f"logit_bound must be at least 0, not {logit_bound!r}")
    if logit_bound in (0, math.inf):
        return float(logit_bound)
    if form == "corrected":
        return 6 * logit_bound * math.sqrt(n * math.log(9) + math.log(2 / delta)) / (n - 1)
    k = pseudo_dimension_bound(n, dim)
    rate = float(n) * (n - 1) / (4 * k * logit_bound**2)
    # For u = rate·ε² the equation is u + ln u = level, which Wright's omega function solves.
    level = 2 * math.log(4 * math.e * (1 + k) / delta) / k + math.log(rate * (32 * math.e) ** 2)
    return math.sqrt(wrightomega(level) / rate)


def theorem4_bound(space: "LatentSpace", *, n: int, delta: float = 0.05) -> float:
    """The ε at which the paper's bound (4.19) with (4.20) on P(Γ_n ≥ ε) equals δ.

    Corollary 5's bound on the KL gap is twice it. It is false for large v_n: `deviation_bound`
    has the formula, and a corrected one.

    Parameters
    ----------
    space : LatentSpace
    n : int
    delta : float

    Returns
    -------
    float
    """
    dim, logit_bound = space.manifold.dim, space.logit_bound
    return deviation_bound(n=n, dim=dim, logit_bound=logit_bound, delta=delta)
