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
from .annealer import padded_size
from .certificate import certified_sum
from .witness import WitnessSearch

MAX_NODES = 16_384
"""The search holds the matrix in float32, and the certificate another copy in float64."""

_TWO_FACTORS_UP_TO = 8192
"""Beyond it the two sides are certified in turn, to save memory."""
_THREADED_SEARCH_FROM, _THREADED_CERTIFICATE_FROM = 200, 400
"""Below these sizes a second thread costs more than it saves."""
_NEGLIGIBLE = 1e-15
"""The search drops weights below this share of the largest: subnormal float32 products are slow."""
_ROUNDING = 1e-6
"""The share of the trivial bound by which a witness may pass a bound through rounding alone."""
_SIGNS = {"both": (1, -1), "above": (1,), "below": (-1,)}


class Bracket(NamedTuple):
    """An interval that holds the supremum of a deviation.

    Attributes
    ----------
    lower : float
        The deviation of ``witness``, in float64.
    upper : float
        A bound that no positions in the domain exceed.
    witness : numpy.ndarray
        (n, dim) positions in the domain.
    certificate : {"semidefinite", "trivial"}
        Which bound gave ``upper``.
    trivial : float
        v_n·mean|E|, which always holds.
    """

    lower: float
    upper: float
    witness: np.ndarray
    certificate: Literal["semidefinite", "trivial"]
    trivial: float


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
    """Bracket Γ_n: the supremum over the domain of |Δ(x)|, Δ = the mean over dyads of E·λ(x).

    The lower end is a witness found by simulated annealing. The upper end is the dual of a
    semidefinite relaxation where the manifold and link have one, or else the trivial bound.

    Parameters
    ----------
    residual : array_like or sparse matrix
        Any symmetric matrix E of at most 16,384 rows, usually G − P. Its diagonal is ignored.
    space : LatentSpace
        The domain and the link.
    seed : int
        Seeds the searches.
    side : {"both", "above", "below"}
        ``"above"`` brackets sup Δ alone, and ``"below"`` sup −Δ.
    certify : bool
        If false, the upper end is the trivial one.
    effort : float
        Scales the length of the search for the witness.

    Returns
    -------
    Bracket

    Examples
    --------
    >>> import clsverify as cv
    >>> space = cv.LatentSpace.standard("sphere", n=64)
    >>> positions, graph = cv.simulate(space, n=64)
    >>> gamma = cv.sup_deviation(graph - cv.edge_probabilities(space, positions), space)
    >>> 0 < gamma.lower <= gamma.upper < gamma.trivial
    True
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
    weights, largest, mean_size = _normalised(matrix)
    trivial = space.logit_bound * mean_size
    witness_search = WitnessSearch(weights, n, space, effort)

    def deviation(x: np.ndarray) -> float:
        return dyad_mean(
            n,
            lambda tile: np.vdot(
                padded(matrix[tile.rows, tile.columns], (SIDE, SIDE)),
                np.where(tile.dyads(), tile_logits(space, x, tile), 0),
            ),
        )

    def search(sign: int) -> tuple[float, np.ndarray]:
        rng = np.random.default_rng([seed, sign + 1])
        witness = witness_search.find(sign, rng)
        return float(sign * deviation(witness)), witness

    found = in_threads(search, _SIGNS[side], worthwhile=n > _THREADED_SEARCH_FROM)
    lower, witness = max(found, key=lambda value_and_witness: value_and_witness[0])
    proven = np.inf
    if certify and mean_size:
        guide = np.ascontiguousarray(weights[:n, :n])

        def prove(sign: int) -> float:
            rng = np.random.default_rng([seed, sign + 1])
            return certified_sum(guide, matrix, largest, sign, space, rng)

        at_once = _THREADED_CERTIFICATE_FROM < n <= _TWO_FACTORS_UP_TO
        sums = in_threads(prove, _SIGNS[side], worthwhile=at_once)
        proven = float(max(sums)) / (n * (n - 1) / 2)
    if not lower <= min(proven, trivial) + _ROUNDING * trivial:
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
    weights = np.zeros((padded_size(n), padded_size(n)), np.float32)
    for start in range(0, n, SIDE):
        block = matrix[start : start + SIDE] / (largest or 1)
        weights[start : start + len(block), :n] = np.where(np.abs(block) > _NEGLIGIBLE, block, 0)
    return weights, largest, total / (n * (n - 1))
