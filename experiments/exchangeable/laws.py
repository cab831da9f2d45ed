"""The graph laws that these studies name, and ways to draw many graphs from them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import clsverify as cv

_ENTRIES_AT_ONCE = 2**18
MAX_DENSE = 4096
"""The most vertices of a dense graph that a study draws many times."""
MAX_DRAWS = 10**7

NAMES = {
    "product": "Graphon $w = uv$",
    "blocks": "Block model",
    "gaussian_process": "Gaussian process",
    "relational": "Infinite relational",
    "mondrian": "Mondrian process",
    "features": "Latent features",
    "latent_space": "Latent space",
    "graphex": "Graphex",
    "caron_fox": "Caron–Fox",
    "edge_exchangeable": "Edge-exchangeable",
}


def dense_law(name: str, directed: bool = False) -> "cv.DenseLaw":
    """A vertex-exchangeable law, with the parameters that all these studies use."""
    laws: dict[str, Callable[[], cv.DenseLaw]] = {
        "product": lambda: cv.Graphon(np.multiply, directed),
        "blocks": lambda: cv.BlockModel([[0.9, 0.1], [0.1, 0.9]], directed=directed),
        "gaussian_process": lambda: cv.GaussianProcessGraphon(0.3, directed=directed),
        "relational": lambda: cv.InfiniteRelational(concentration=2, directed=directed),
        "mondrian": lambda: cv.Mondrian(budget=2, directed=directed),
        "features": lambda: cv.LatentFeatures(concentration=2, directed=directed),
        "latent_space": lambda: cv.LatentPositions(sphere(), directed),
    }
    return laws[name]()


def sphere() -> "cv.LatentSpace":
    """Antipodes are 8 apart, and the logit at distance t is 4 − t."""
    return cv.LatentSpace.standard("sphere", n=2, temperature=0.5, radius=4.0, threshold=4.0)


def random_product(scales: np.ndarray) -> "cv.DenseLaw":
    """The graphon c·uv, with its own c for each graph of a stack."""
    return cv.Graphon(lambda u, v: scales[:, None, None] * u * v)


def fresh(rng: np.random.Generator) -> int:
    """A seed for one call of the library."""
    return int(rng.integers(2**63))


def batch_sizes(draws: int, entries: int) -> list[int]:
    """``draws`` split so that a batch of graphs with so many ``entries`` stays in cache."""
    at_once = max(1, _ENTRIES_AT_ONCE // entries)
    return [min(at_once, draws - start) for start in range(0, draws, at_once)]


def graphs(
    law: "cv.DenseLaw", n: int, draws: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """``draws`` adjacency matrices, in stacks."""
    for count in batch_sizes(draws, n**2):
        yield law.sample_many(n, count=count, seed=fresh(rng)).adjacency


def densities(
    law: "cv.DenseLaw", motif: str, n: int, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """The group average of a motif in each of ``draws`` graphs."""
    return np.concatenate([cv.group_average(g, motif).value for g in graphs(law, n, draws, rng)])


def erdos_renyi(n: int, p: float, rng: np.random.Generator) -> Any:
    """G(n, p) in time proportional to its edges: a pair is joined if hit by a Poisson process."""
    hits = rng.poisson(-np.log1p(-p) * n**2 / 2)
    return cv.graph_from_edges(rng.integers(n, size=(hits, 2)), n)


def pattern_counts(matrices: np.ndarray, directed: bool = False, length: int = 0) -> np.ndarray:
    """How often each labelled graph occurs in a stack; bit j of its number is its j-th dyad."""
    n = matrices.shape[-1]
    dyads = ~np.eye(n, dtype=bool) if directed else np.tri(n, k=-1, dtype=bool)
    codes = (matrices[:, dyads] > 0) @ 2 ** np.arange(dyads.sum())
    return np.bincount(codes, minlength=max(2 ** dyads.sum(), length))
