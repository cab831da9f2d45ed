"""The upper end of Γ_n, from the dual of a semidefinite relaxation; docs/methods.md derives it."""

import jax.numpy as jnp
import numpy as np
from scipy import linalg

from ...models.space import LatentSpace

_ROUNDS, _STEPS = 40, 25
_GAP = 2e-3
"""The ascent stops once its dual bound is estimated to be this close to the relaxation's value."""


def certified_sum(
    weights: np.ndarray,
    residual: np.ndarray,
    size: float,
    sign: int,
    space: LatentSpace,
    rng: np.random.Generator,
) -> float:
    """An upper bound on sign·Σ_{p<q} E_pq·λ_pq over the domain; infinite if the space has none.

    ``residual`` is E with a zero diagonal, and ``weights`` is E/size in float32, which only guides
    the choice of a dual vector. That is then checked against ``residual`` in float64.
    """
    kappa = space.manifold.kappa()
    if kappa is None or not space.link.is_bernstein:
        return np.inf
    # λ = λ(0) − ψ, where ψ(distance) is of negative type too, and its κ is ψ(2κ)/2.
    at_zero, at_mean = np.asarray(space.link.logit(jnp.array([0.0, 2 * kappa])))
    if not at_zero >= at_mean:
        return np.inf
    row_sums, free = residual.sum(axis=1), space.manifold.constant_norm
    # Σ W·ψ = ⟨L, K⟩ for W = −sign·E, whose Laplacian L is sign·E off this diagonal.
    diagonal = -sign * row_sums / size
    dual, excess = _dual_vector(weights, sign, diagonal, free, rng)
    excess = _proven_excess(residual, sign / size, diagonal - dual, excess)
    # Without equality in K_pp ≤ κ the multipliers must not be negative.
    total = dual.sum() + len(dual) * (excess if free else max(0.0, excess))
    return sign * at_zero * row_sums.sum() / 2 + (at_zero - at_mean) / 2 * size * total


def _dual_vector(
    weights: np.ndarray, sign: int, diagonal: np.ndarray, free: bool, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """y, and an estimate of λ_max(M − diag y), for M = sign·weights + diag(diagonal).

    Maximises ⟨M, V·Vᵀ⟩ over V of low rank with rows in the unit ball (on the sphere if ``free``),
    by projected gradient steps with Nesterov's momentum.
    """
    n = len(weights)
    rank = min(n, 8 * int(np.sqrt(n) / 12 + 1.5), 64)
    own = diagonal.astype(np.float32)[:, None]
    vectors = rng.standard_normal((n, rank), np.float32)
    vectors /= _lengths(vectors)
    pulls = sign * (weights @ vectors)
    before, pulls_before = vectors, pulls
    caution, age, value = np.float32(1), 0, -np.inf
    floor = 2 * _lengths(weights) + np.float32(1e-12)
    for _ in range(_ROUNDS):
        for _ in range(_STEPS):
            momentum = np.float32(age / (age + 3))
            shift = caution * np.maximum(_lengths(pulls), floor / 2)
            ahead = vectors + momentum * (vectors - before)
            target = pulls + momentum * (pulls - pulls_before) + shift * ahead
            moved = target / np.maximum(
                _lengths(target), 1e-30 if free else np.maximum(shift - own, 1e-30)
            )
            moved_pulls = sign * (weights @ moved)
            moved_value = float(
                np.einsum("pk,pk->p", moved, moved_pulls + own * moved).sum(dtype=float)
            )
            if moved_value < value - 1e-6 * abs(value):
                caution, age = caution * np.float32(1.1 if age > 2 else 2), 0
                continue
            before, pulls_before, vectors, pulls = vectors, pulls, moved, moved_pulls
            age, value = age + 1, moved_value
        dual = np.einsum("pk,pk->p", vectors, pulls + own * vectors).astype(float)
        dual = dual if free else np.maximum(dual, 0)
        excess = _top_eigenvalue(weights, sign, (diagonal - dual).astype(np.float32), vectors)
        if dual.sum() + n * excess - value <= _GAP * abs(dual - diagonal).sum():
            break
    return dual, excess


def _top_eigenvalue(
    weights: np.ndarray, sign: int, diagonal: np.ndarray, vectors: np.ndarray
) -> float:
    """A Ritz value, so too low: the top eigenvectors lie near the span of ``vectors``."""
    blocks = [vectors]
    for _ in range(2):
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
    margin = 5e-4 * np.abs(diagonal).mean() + abs(guess) / 4 + 1e-12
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
