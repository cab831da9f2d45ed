"""Γ_n = sup |Δ(x)| as an interval: a witness below it and a certificate above."""

from typing import Any, Literal, NamedTuple

import numpy as np

from ..._jax.precision import float64
from ..._jax.threads import in_threads, single_blas_thread
from ..._jax.tiles import SIDE, dyad_mean, padded
from ..._utils.arguments import check_count, check_positive
from ..._utils.errors import Impossible, InputError
from ...geometry.conformance import check_bounds
from ...models.likelihood import tile_logits
from ...models.matrices import dense, symmetric
from ...models.space import LatentSpace
from .annealer import Annealer
from .certificate import certified_sum
from .witness import find_witness

MAX_NODES = 16_384
"""The search holds the matrix in float32, and the certificate another copy in float64."""

_TWO_FACTORS_UP_TO = 8192
"""Beyond it the two sides are certified in turn, to save memory."""
_SIGNS = {"both": (1, -1), "above": (1,), "below": (-1,)}


class Bracket(NamedTuple):
    """An interval that holds the supremum."""

    lower: float
    """The deviation of ``witness``, in float64."""
    upper: float
    witness: np.ndarray
    """(n, dim) positions in the domain."""
    certificate: Literal["semidefinite", "trivial"]
    """Which bound gave ``upper``."""
    trivial: float
    """v_n·mean|E|, which always holds."""


@float64
@single_blas_thread
def sup_deviation(
    residual: Any,
    space: LatentSpace,
    *,
    seed: int = 0,
    side: Literal["both", "above", "below"] = "both",
    certify: bool = True,
    effort: float = 1.0,
) -> Bracket:
    """Bracket the supremum over the domain of |Δ(x)|, Δ = the mean over dyads of E·λ(x).

    ``residual`` is any symmetric matrix E; its diagonal is ignored. ``side="above"`` brackets
    sup Δ alone, and ``"below"`` sup −Δ. With ``certify=False`` the upper end is the trivial one.
    ``effort`` scales the length of the search for the witness.
    """
    space.check_fittable()
    if not np.isfinite(space.logit_bound):
        raise Impossible("Γ_n is not finite, since the link's logit is unbounded on the domain")
    check_count("seed", seed, least=0)
    check_positive("effort", effort, most=1000)
    if side not in _SIGNS:
        raise InputError(f"side must be one of {', '.join(_SIGNS)}, not {side!r}")
    checked = symmetric(residual, "the residual")
    n = checked.shape[0]
    check_count("for a bracket on Γ_n, n", n, least=2, most=MAX_NODES)
    check_bounds(space.manifold)
    has_diagonal = bool(checked.diagonal().any())
    matrix = dense(checked).astype(float, copy=has_diagonal)
    if has_diagonal:
        np.fill_diagonal(matrix, 0)
    weights, size, mean_size = _normalised(matrix)
    trivial = space.logit_bound * mean_size
    annealer = Annealer(weights)

    def deviation(x: np.ndarray) -> float:
        return dyad_mean(
            n,
            lambda tile: np.vdot(
                padded(matrix[tuple(tile)], (SIDE, SIDE)),
                np.where(tile.dyads(), tile_logits(space, x, tile), 0),
            ),
        )

    def search(sign: int) -> tuple[float, np.ndarray]:
        rng = np.random.default_rng([seed, sign + 1])
        witness = find_witness(annealer, sign, space, effort, rng)[:n]
        return float(sign * deviation(witness)), witness

    lower, witness = max(in_threads(search, _SIGNS[side], worthwhile=n > 200), key=lambda x: x[0])
    proven = np.inf
    if certify and mean_size:
        guide = np.ascontiguousarray(weights[:n, :n])

        def prove(sign: int) -> float:
            rng = np.random.default_rng([seed, sign + 1])
            return certified_sum(guide, matrix, size, sign, space, rng)

        sums = in_threads(prove, _SIGNS[side], worthwhile=400 < n <= _TWO_FACTORS_UP_TO)
        proven = float(max(sums)) / (n * (n - 1) / 2)
    if not lower <= min(proven, trivial) + 1e-6 * trivial:
        raise InputError(
            f"a witness reaches {lower:.6g} against a bound of {min(proven, trivial):.6g}: check "
            "the manifold's distance, radius and kappa, and the link's is_bernstein"
        )
    kind: Any = "semidefinite" if proven < trivial else "trivial"
    # Where the witness attains a bound, rounding may put it a last digit above.
    return Bracket(lower, max(lower, min(proven, trivial)), witness, kind, max(lower, trivial))


def _normalised(matrix: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The dyads in padded float32 over their largest size; that size; and their mean size."""
    n = len(matrix)
    largest = total = 0.0
    for start in range(0, n, SIDE):
        block = np.abs(matrix[start : start + SIDE])
        largest, total = max(largest, float(block.max())), total + float(block.sum())
    weights = np.zeros((-(-n // 64) * 64,) * 2, np.float32)
    for start in range(0, n, SIDE):
        block = matrix[start : start + SIDE] / (largest or 1)
        # Subnormal float32 numbers would slow every product.
        weights[start : start + len(block), :n] = np.where(np.abs(block) > 1e-15, block, 0)
    return weights, largest, total / (n * (n - 1))
