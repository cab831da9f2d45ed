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
    """2·exp(−c·ε²n²(n − 1)²/Σ_{p<q} λ²), for the (n, n) ``logits`` λ of x.

    c is 1/2 in the ``"corrected"`` form, 1 as printed in ``"4.10"`` and 2 in ``"4.13"``.
    """
    logits = np.asarray(logits, float)
    n, squares = len(logits), (np.triu(logits, 1) ** 2).sum()
    return _gaussian_tail(epsilon, squares / (n * (n - 1)) ** 2, _LEMMA9_FACTORS, form)


def lemma10_bound(
    epsilon: ArrayLike, *, n: int, logit_bound: float, form: str = "corrected"
) -> np.ndarray:
    """2·exp(−c·ε²n(n − 1)/v_n²); c is 1 in the ``"corrected"`` form and 2 in ``"4.14"``."""
    return _gaussian_tail(epsilon, logit_bound**2 / n / (n - 1), _LEMMA10_FACTORS, form)


def _gaussian_tail(
    epsilon: ArrayLike, scale: float, factors: dict[str, float], form: str
) -> np.ndarray:
    if form not in factors:
        raise InputError(f"unknown form {form!r}: choose from {', '.join(map(repr, factors))}")
    with np.errstate(over="ignore"):
        return 2 * np.exp(-factors[form] * np.square(epsilon) / max(scale, np.finfo(float).tiny))
