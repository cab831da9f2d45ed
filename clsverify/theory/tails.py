"""Bounds on P(|ℓ(x) − ℓ̄(x)| > ε) at one fixed configuration x: Lemmas 9 and 10.

ℓ is the mean over dyads, as in (3.6). The paper's proofs count each dyad half as much, so for this
ℓ the printed exponents are too large; docs/claims.md derives the corrected ones.
"""

import numpy as np
from numpy.typing import ArrayLike

from .._utils.errors import InputError

_LEMMA9_FACTORS = {"corrected": 0.5, "4.10": 1.0, "4.13": 2.0}
_LEMMA10_FACTORS = {"corrected": 1.0, "4.14": 2.0}


def lemma9_bound(epsilon: ArrayLike, logits: ArrayLike, form: str = "corrected") -> np.ndarray:
    """Lemma 9's bound on the tail at one configuration, 2·exp(−c·ε²n²(n − 1)²/Σ_{p<q} λ²).

    Parameters
    ----------
    epsilon : float or array
    logits : (n, n) array
        The logits λ of the configuration.
    form : {"corrected", "4.10", "4.13"}
        c is 1/2, or as printed in those equations, 1 or 2.

    Returns
    -------
    array
    """
    logits = np.asarray(logits, float)
    n, squares = len(logits), (np.triu(logits, 1) ** 2).sum()
    return _gaussian_tail(epsilon, squares / (n * (n - 1)) ** 2, _LEMMA9_FACTORS, form)


def lemma10_bound(
    epsilon: ArrayLike, *, n: int, logit_bound: float, form: str = "corrected"
) -> np.ndarray:
    """Lemma 10's bound on the tail at one configuration, 2·exp(−c·ε²n(n − 1)/v_n²).

    Parameters
    ----------
    epsilon : float or array
    n : int
    logit_bound : float
        v_n.
    form : {"corrected", "4.14"}
        c is 1, or as printed in that equation, 2.

    Returns
    -------
    array
    """
    return _gaussian_tail(epsilon, logit_bound**2 / n / (n - 1), _LEMMA10_FACTORS, form)


def _gaussian_tail(
    epsilon: ArrayLike, scale: float, factors: dict[str, float], form: str
) -> np.ndarray:
    if form not in factors:
        raise InputError(f"unknown form {form!r}: choose from {', '.join(map(repr, factors))}")
    with np.errstate(over="ignore"):
        return 2 * np.exp(-factors[form] * np.square(epsilon) / max(scale, np.finfo(float).tiny))
