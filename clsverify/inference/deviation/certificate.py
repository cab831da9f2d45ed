"""The upper end of Γ_n, from the dual of a semidefinite relaxation; docs/methods.md derives it.

The relaxation is solved in the low-rank form of Burer and Monteiro, "A nonlinear programming
algorithm for solving semidefinite programs via low-rank factorization", Mathematical Programming 95
(2003). The dual vector that this suggests is then verified by a Cholesky factorisation, as in Rump,
"Verification of positive definiteness", BIT 46 (2006).
"""

import jax.numpy as jnp
import numpy as np
from scipy import linalg

from ...models.space import LatentSpace

_MAX_ROUNDS, _STEPS = 40, 25
"""The duality gap is estimated after each round of so many steps."""
_GAP = 2e-3
"""The ascent stops once its dual bound is estimated to be this close to the relaxation's value."""
_RANK_STEP, _NODES_PER_SQUARED_STEP, _MAX_RANK = 8, 144, 64
"""The rank grows as √n, in whole vectors. A lower rank could only loosen the bound."""
_RESTART_FACTOR, _BACKTRACK_FACTOR, _MIN_MOMENTUM_STEPS = 1.1, 2.0, 3
"""A step that loses shortens the next: a little if momentum was to blame, otherwise by half."""
_FLOAT32_NOISE = 1e-6
_KRYLOV_BLOCKS = 3
_FIRST_MARGIN, _GUESS_MARGIN = 5e-4, 0.25
"""The first shift tried above the Ritz value: these shares of the diagonal and of that value."""
_TINY = 1e-12


def certified_sum(
    weights: np.ndarray,
    residual: np.ndarray,
    scale: float,
    sign: int,
    space: LatentSpace,
    rng: np.random.Generator,
) -> float:
    """An upper bound on sign·Σ_{p<q} E_pq·λ_pq over the domain; infinite if the space has none.

    ``residual`` is E with a zero diagonal, and ``weights`` is E/scale in float32, which only guides
    the choice of a dual vector. That is then checked against ``residual`` in float64.
    """
    kappa = space.manifold.kappa()
    if kappa is None or not space.link.is_bernstein:
        return np.inf
    # λ = λ(0) − ψ, where ψ(distance) is of negative type too, and its κ is ψ(2κ)/2.
    at_zero, at_mean = np.asarray(space.link.logit(jnp.array([0.0, 2 * kappa])))
    if not at_zero >= at_mean:
        return np.inf
    row_sums, on_sphere = residual.sum(axis=1), space.manifold.constant_norm
    # Σ W·ψ = ⟨L, K⟩ for W = −sign·E, whose Laplacian L is sign·E off this diagonal.
    diagonal = -sign * row_sums / scale
    dual, excess = _dual_vector(weights, sign, diagonal, on_sphere, rng)
    excess = _proven_excess(residual, sign / scale, diagonal - dual, excess)
    # Without equality in K_pp ≤ κ the multipliers must not be negative.
    total = dual.sum() + len(dual) * (excess if on_sphere else max(0.0, excess))
    return sign * at_zero * row_sums.sum() / 2 + (at_zero - at_mean) / 2 * scale * total


def _dual_vector(
    weights: np.ndarray, sign: int, diagonal: np.ndarray, on_sphere: bool, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """y, and an estimate of λ_max(M − diag y), for M = sign·weights + diag(diagonal).

    Maximises ⟨M, V·Vᵀ⟩ over V of low rank with rows in the unit ball, or ``on_sphere``, by
    projected gradient steps with Nesterov's momentum, which restarts when a step loses.
    """
    n = len(weights)
    rank = min(n, _RANK_STEP * (round(np.sqrt(n / _NODES_PER_SQUARED_STEP)) + 1), _MAX_RANK)
    own = diagonal.astype(np.float32)[:, None]
    vectors = rng.standard_normal((n, rank), np.float32)
    vectors /= _lengths(vectors)
    gradient = sign * (weights @ vectors)
    last_vectors, last_gradient = vectors, gradient
    inverse_step, steps_since_restart, value = 1.0, 0, -np.inf
    row_lengths = _lengths(weights) + np.float32(_TINY)
    for _ in range(_MAX_ROUNDS):
        for _ in range(_STEPS):
            momentum = steps_since_restart / (steps_since_restart + 3)
            shift = inverse_step * np.maximum(_lengths(gradient), row_lengths)
            ahead = vectors + momentum * (vectors - last_vectors)
            target = gradient + momentum * (gradient - last_gradient) + shift * ahead
            # In the ball, a row's own diagonal entry may hold it inside.
            lengths = _lengths(target) if on_sphere else np.maximum(_lengths(target), shift - own)
            moved = target / np.maximum(lengths, np.finfo(np.float32).tiny)
            moved_gradient = sign * (weights @ moved)
            terms = np.einsum("pk,pk->p", moved, moved_gradient + own * moved)
            moved_value = float(terms.sum(dtype=float))
            if moved_value < value - _FLOAT32_NOISE * abs(value):
                had_momentum = steps_since_restart >= _MIN_MOMENTUM_STEPS
                inverse_step *= _RESTART_FACTOR if had_momentum else _BACKTRACK_FACTOR
                inverse_step = min(inverse_step, 1 / _FLOAT32_NOISE)
                steps_since_restart = 0
                continue
            last_vectors, last_gradient = vectors, gradient
            vectors, gradient, value = moved, moved_gradient, moved_value
            steps_since_restart += 1
        dual = np.einsum("pk,pk->p", vectors, gradient + own * vectors).astype(float)
        if not on_sphere:
            dual = np.maximum(dual, 0)
        excess = _top_eigenvalue(weights, sign, (diagonal - dual).astype(np.float32), vectors)
        if dual.sum() + n * excess - value <= _GAP * abs(dual - diagonal).sum():
            break
    return dual, excess


def _top_eigenvalue(
    weights: np.ndarray, sign: int, diagonal: np.ndarray, vectors: np.ndarray
) -> float:
    """A Ritz value, so too low: the top eigenvectors lie near the span of ``vectors``."""
    blocks = [vectors]
    for _ in range(_KRYLOV_BLOCKS - 1):
        blocks.append(sign * (weights @ blocks[-1]) + diagonal[:, None] * blocks[-1])
    basis = linalg.qr(np.hstack(blocks), mode="economic", check_finite=False)[0]
    return float(
        np.linalg.eigvalsh(basis.T @ (sign * (weights @ basis) + diagonal[:, None] * basis))[-1]
    )


def _proven_excess(
    residual: np.ndarray, factor: float, diagonal: np.ndarray, guess: float
) -> float:
    """A number above λ_max(factor·residual with this diagonal), shown by Cholesky's method."""
    n = len(diagonal)
    margin = _FIRST_MARGIN * np.abs(diagonal).mean() + _GUESS_MARGIN * abs(guess) + _TINY
    slack = np.empty((n, n))
    while True:
        np.multiply(residual, -factor, out=slack)
        np.fill_diagonal(slack, guess + margin - diagonal)
        # A factorisation that runs to its end is exact for some matrix this close in norm.
        rounding = (n + 1) * np.finfo(float).eps * np.abs(slack.diagonal()).sum()
        if linalg.lapack.dpotrf(slack.T, lower=True, overwrite_a=True, clean=False)[1] == 0:
            return guess + margin + rounding
        margin *= 2


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("pk,pk->p", rows, rows))[:, None]
