"""The witness on sparse planar ±1 instances, against long runs of dwave-samplers' annealer.

    python benchmarks/planar_cuts.py [SEED]

The annealer takes about four seconds for each thousand nodes.
"""

import sys
from collections.abc import Iterator
from typing import Any

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler
from measure import print_table, timed
from scipy import sparse, spatial

import clsverify as cv

TARGET = 0.997
SWEEPS, READS = 50_000, 4


def delaunay(n: int, rng: np.random.Generator) -> np.ndarray:
    triangles = spatial.Delaunay(rng.random((n, 2))).simplices
    return triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)


def stacked(n: int, rng: np.random.Generator) -> np.ndarray:
    """A triangulation with hubs: each new vertex is joined to the corners of a random face."""
    faces, edges = [(0, 1, 2), (0, 1, 2)], [(0, 1), (1, 2), (2, 0)]
    for vertex in range(3, n):
        a, b, c = faces.pop(rng.integers(len(faces)))
        faces += [(a, b, vertex), (b, c, vertex), (c, a, vertex)]
        edges += [(a, vertex), (b, vertex), (c, vertex)]
    return np.array(edges)


def two_stacked(n: int, rng: np.random.Generator) -> np.ndarray:
    """The union of two planar graphs, as in the Gset's "planar" instances."""
    return np.vstack([stacked(n, rng), stacked(n, rng)])


def grid(n: int, rng: np.random.Generator) -> np.ndarray:
    side = int(np.sqrt(n))
    nodes = np.arange(side**2).reshape(side, side)
    return np.vstack([np.c_[each[1:].ravel(), each[:-1].ravel()] for each in (nodes, nodes.T)])


def instances(seed: int) -> Iterator[tuple[str, sparse.csr_array]]:
    """Each instance's name, and its weights above the diagonal."""
    rng = np.random.default_rng(seed)
    for n in (800, 2000):
        for family in (grid, delaunay, stacked, two_stacked):
            weights = sparse.triu(cv.graph_from_edges(family(n, rng), n), format="csr").astype(
                float
            )
            weights.data = rng.choice([-1.0, 1.0], weights.nnz)
            yield f"{family.__name__}, n = {n}", weights


def long_run(weights: sparse.csr_array, seed: int) -> int:
    first, second = weights.tocoo().coords
    couplings = (first, second, weights.data)
    model = dimod.BQM.from_numpy_vectors(np.zeros(weights.shape[0]), couplings, 0, "SPIN")
    found = SimulatedAnnealingSampler().sample(
        model, num_sweeps=SWEEPS, num_reads=READS, beta_range=(0.4, 6), seed=seed
    )
    return round((weights.sum() - found.first.energy) / 2)


def witness_cut(weights: sparse.csr_array, seed: int) -> int:
    n = weights.shape[0]
    space = cv.LatentSpace.standard("sphere", n=n)
    found = cv.sup_deviation(weights + weights.T, space, side="below", certify=False, seed=seed)
    return round((found.lower * n * (n - 1) / 2 / space.logit_bound + weights.sum()) / 2)


def planar(seed: int) -> Iterator[dict[str, Any]]:
    for name, weights in instances(seed):
        annealer_seconds, mark = timed(long_run, weights, seed)
        runs = [timed(witness_cut, weights, seed + run) for run in range(3)]
        seconds, cuts = np.transpose(runs)
        share = cuts.min() / max(mark, cuts.max())
        yield {
            "instance": name,
            "dwave's cut": mark,
            "its seconds": annealer_seconds,
            "witness, 3 seeds": " ".join(f"{cut:.0f}" for cut in cuts),
            "seconds": np.median(seconds),
            "worst share of the best": f"{share:.2%}",
            "target": "met" if share >= TARGET else "MISSED",
        }


if __name__ == "__main__":
    print_table("Sparse planar ±1 instances", planar(int(sys.argv[1]) if sys.argv[1:] else 0))
