"""Layouts from the leading eigenvectors of a graph, from which every blind fit starts."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import lapack

from ...._jax.tiles import padded
from ....geometry.manifold import Manifold
from ..dyads import Dyads

_MOST_PRODUCTS = 24
_SPARE = 4
"""Eigenvectors beyond those of the first layout, for the later ones."""
_OVERLAP = 1e-4
_REGULARISATION = 0.02
"""This share of the mean degree, and 1, are added to each degree (Amini et al., 2013)."""
_RESIDUAL = 0.1
"""As a share of the gap between eigenvalues: the climb that follows needs no better start."""


def spectral_layouts(
    dyads: Dyads, manifold: Manifold, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """The spectral layout; then, without end, random blends with the next eigenvectors."""
    count = manifold.dim + 1
    vectors = _leading_eigenvectors(dyads, count + _SPARE, manifold.dim, rng)
    blend = np.eye(count + _SPARE, count)
    while True:
        yield manifold.arrange(vectors @ blend, dyads.degrees)
        weights = rng.uniform(0.5, 1) ** np.arange(count + _SPARE)[:, None]
        blend = _orthonormal(weights * rng.standard_normal(blend.shape))


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    """QR's first factor, without the checks that cost more than it does on small blocks."""
    factor, expand = lapack.get_lapack_funcs(("geqrf", "orgqr"), (columns,))
    return expand(*factor(columns)[:2])[0]


def _extension(basis: np.ndarray, block: np.ndarray) -> np.ndarray:
    """Orthonormal columns for what ``block`` adds to ``basis``, by Gram and Schmidt's method."""
    block = _orthonormal(block - basis @ (basis.T @ block))
    overlap = basis.T @ block
    # Rounding leaves an overlap where the block lay almost within the basis.
    return block if np.abs(overlap).max() < _OVERLAP else _orthonormal(block - basis @ overlap)


def _leading_eigenvectors(
    dyads: Dyads, count: int, needed: int, rng: np.random.Generator
) -> np.ndarray:
    """(n, count) nontrivial eigenvectors of the random walk, by block Lanczos.

    A little weight on every pair holds isolated nodes and separate components together. Only the
    first ``needed`` are made accurate.
    """
    n, degrees = dyads.n, dyads.degrees
    regularisation = np.float32(_REGULARISATION * degrees.mean() + 1)
    root = np.sqrt(degrees + regularisation).astype(np.float32)[:, None]
    everyone = np.full(n, regularisation / n, np.float32)
    basis = root / np.linalg.norm(root)
    block = rng.standard_normal((n, count + 1), np.float32)
    images = np.empty((n, 0), np.float32)
    for product in range(_MOST_PRODUCTS):
        block = block[:, : n - basis.shape[1]]
        block = _extension(basis, block)
        basis = np.hstack([basis, block])
        block = block / root
        block = (dyads.times_edges(block) + everyone @ block) / root
        images = np.hstack([images, block])
        last = basis.shape[1] == n or product == _MOST_PRODUCTS - 1
        if last or (product > 1 and product % 2 == 1):
            values, mixes, status = lapack.ssyevd(basis[:, 1:].T @ images)
            if status:
                raise np.linalg.LinAlgError(f"the spectral start failed: ssyevd gave {status}")
            values, mixes = values[::-1], mixes[:, ::-1][:, :count]
            vectors = basis[:, 1:] @ mixes
            errors = np.linalg.norm(images @ mixes - vectors * values[:count], axis=0)[:needed]
            if last or errors.max() < _RESIDUAL * (values[needed - 1] - values[needed + 1]):
                break
    return padded(vectors / root, (n, count)).astype(float)
