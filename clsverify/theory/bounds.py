"""The bound behind Theorem 4 and Corollary 5, as a formula."""

import math

from scipy import special

from .._utils.arguments import check_count
from .._utils.errors import InputError
from ..models.space import LatentSpace


def pseudo_dimension_bound(n: int, dim: int, components: int = 2) -> float:
    """2·log₂B + 2·n·dim·log₂(2/ln 2), from (4.8); B counts the isometry group's components."""
    return 2 * math.log2(components) + 2 * float(n) * dim * math.log2(2 / math.log(2))


def theorem4_bound(space: LatentSpace, *, n: int, delta: float = 0.05) -> float:
    """The ε at which the bound (4.19) with (4.20) on P(Γ_n ≥ ε) equals ``delta``.

    With pseudo-dimension k it solves 4e(1 + k)(32e/ε)^k · exp(−ε²·n(n − 1)/(8·v_n²)) = δ.
    Corollary 5's bound on the KL gap is twice it.
    """
    check_count("n", n, least=2)
    if not 0 < delta < 1:
        raise InputError(f"delta must be between 0 and 1, not {delta!r}")
    if math.isinf(space.logit_bound):
        return math.inf
    k = pseudo_dimension_bound(n, space.manifold.dim)
    rate = float(n) * (n - 1) / (4 * k * space.logit_bound**2)
    # For u = rate·ε² the equation is u + ln u = level, which Wright's omega function solves.
    level = 2 * math.log(4 * math.e * (1 + k) / delta) / k + math.log(rate * (32 * math.e) ** 2)
    return math.sqrt(special.wrightomega(level) / rate)
