"""The leading eigenvectors of a graph, from which every fit starts."""

import numpy as np
from scipy import linalg

from .dyads import Dyads

_MOST_PRODUCTS = 24


def leading_eigenvectors(
    dyads: Dyads, count: int, needed: int, rng: np.random.Generator
) -> np.ndarray:
    """(n, count) nontrivial eigenvectors of the random walk, by block Lanczos.

    A little weight on every pair holds isolated nodes and separate components together. Only the
    first ``needed`` are made accurate.
    """
    n, degrees = dyads.n, dyads.degrees
    glue = np.float32(0.02 * degrees.mean() + 1)
    root = np.sqrt(degrees + glue).astype(np.float32)[:, None]
    basis = root / np.linalg.norm(root)
    block = rng.standard_normal((n, count + 3), np.float32)
    images = np.empty((n, 0), np.float32)
    for product in range(_MOST_PRODUCTS):
        block = block[:, : n - basis.shape[1]]
        for _ in range(2):
            block = linalg.qr(
                block - basis @ (basis.T @ block), mode="economic", check_finite=False
            )[0]
        basis = np.hstack([basis, block])
        block = (dyads.times_edges(block / root) + glue * (block / root).mean(axis=0)) / root
        images = np.hstack([images, block])
        last = basis.shape[1] == n or product == _MOST_PRODUCTS - 1
        if last or product % 2:
            values, mixes = np.linalg.eigh(basis[:, 1:].T @ images)
            values, mixes = values[::-1], mixes[:, ::-1][:, :count]
            vectors = basis[:, 1:] @ mixes
            errors = np.linalg.norm(images @ mixes - vectors * values[:count], axis=0)[:needed]
            if last or errors.max() < 0.05 * (values[needed - 1] - values[needed]):
                break
    return np.pad(vectors / root, ((0, 0), (0, count - vectors.shape[1]))).astype(float)
