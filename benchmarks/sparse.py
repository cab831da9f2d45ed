"""Sparse graphs: the quality of blind fits, their cost at scale, and the simulator's speed.

    python benchmarks/sparse.py [gains] [random] [simulate] [scale] [million] [--seed S]

A fit's *gain* is its log-likelihood less the truth's, in nats a node. The MLE cannot gain less than
0, and Wilks' heuristic predicts dim/2.
"""

import argparse
import concurrent.futures
import multiprocessing
import resource
import secrets
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from measure import print_table, timed

import clsverify as cv

Rows = Iterator[dict[str, Any]]
MANIFOLDS = ("euclidean", "sphere", "hyperbolic")
DENSITIES = ("uniform", "gaussian", "quasi_uniform", "mixture")


def space_of(manifold: str, n: int, **settings: Any) -> cv.LatentSpace:
    density = "quasi_uniform" if manifold == "hyperbolic" else "uniform"
    usual = {"temperature": 0.25, "mean_degree": 10, "density": density}
    return cv.LatentSpace.standard(manifold, n=n, **usual | settings)


def replicate(manifold: str, n: int, seed: int, settings: dict[str, Any]) -> dict[str, Any]:
    space = space_of(manifold, n, **settings)
    truth, graph = cv.simulate(space, n=n, seed=seed, sparse=True)
    began = time.process_time()
    seconds, fit = timed(cv.fit, graph, space, seed=seed)
    cpu_seconds = time.process_time() - began
    return {
        "gain": (fit.loglik - cv.log_likelihood(space, graph, truth)) * (n - 1) / 2,
        "converged": fit.converged,
        "seconds": seconds,
        "CPU seconds": cpu_seconds,
        "peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
    }


def gains(seed: int) -> Rows:
    """Mean gain at mean degree 10, with the least in brackets; of 4, 2, 1 and 1 graphs."""
    for manifold, temperature in [*((name, 0.25) for name in MANIFOLDS), ("hyperbolic", 0.5)]:
        row, means = {"manifold": manifold, "T": temperature}, []
        for n, count in ((500, 4), (1500, 2), (5000, 1), (16_000, 1)):
            found = [
                replicate(manifold, n, seed + k, {"temperature": temperature})["gain"]
                for k in range(count)
            ]
            row[f"n = {n:,}"] = f"{np.mean(found):.2f} ({min(found):.2f})"
            means.append(np.mean(found))
        yield row | {"mean over sizes": float(np.mean(means))}


def random(seed: int, count: int = 30) -> Rows:
    """Gains on settings drawn at random."""
    rng = np.random.default_rng(seed)

    def log_uniform(low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    for number in range(count):
        manifold, n = str(rng.choice(MANIFOLDS)), round(log_uniform(500, 8000))
        settings = {
            "dim": int(rng.integers(2, 4)),
            "density": str(rng.choice(DENSITIES)),
            "mean_degree": round(log_uniform(5, 100)),
            "degree_exponent": round(rng.uniform(2.1, 3.5), 1),
            "temperature": round(log_uniform(0.1, 0.8), 2),
        }
        yield (
            {"manifold": manifold, "n": n}
            | settings
            | replicate(manifold, n, seed + number, settings)
        )


def simulate(seed: int) -> Rows:
    """Seconds to size the space and draw a graph with n = 131,072, mean degree 10 and T = 0.25."""
    import networkit

    n = 131_072

    def draw(manifold: str) -> int:
        return cv.simulate(space_of(manifold, n), n=n, seed=seed, sparse=True).adjacency.nnz

    for manifold in MANIFOLDS:
        (first, arcs), (warm, _) = timed(draw, manifold), timed(draw, manifold)
        yield {"simulator": manifold, "first call": first, "warm": warm, "mean degree": arcs / n}
    networkit.setSeed(seed, False)
    seconds, graph = timed(networkit.generators.HyperbolicGenerator(n, 10, 2.5, 0.25).generate)
    degree = 2 * graph.numberOfEdges() / n
    yield {"simulator": "NetworKit", "first call": seconds, "warm": "", "mean degree": degree}


def _alone(seed: int, cases: list[tuple[str, int]]) -> Rows:
    for manifold, n in cases:
        # A process for each, so that its time includes compilation and its memory is its own.
        with concurrent.futures.ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn")
        ) as pool:
            found = pool.submit(replicate, manifold, n, seed, {}).result()
        yield {"manifold": manifold, "n": f"{n:,}"} | found


def scale(seed: int) -> Rows:
    """One fit at mean degree 10 and T = 0.25, in a new process."""
    return _alone(seed, [(manifold, 131_072) for manifold in MANIFOLDS])


def million(seed: int) -> Rows:
    """The same with a million nodes."""
    return _alone(seed, [("euclidean", 1_000_000), ("hyperbolic", 1_000_000)])


def main() -> None:
    tables = {table.__name__: table for table in (gains, random, simulate, scale, million)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"some of {', '.join(tables)}; by default all")
    parser.add_argument("--seed", type=int, default=1000 + secrets.randbelow(10**6))
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(tables):
        parser.error(f"no table is called {unknown.pop()}")
    print(f"Seed {arguments.seed}.")
    for name in arguments.tables or tables:
        print_table(tables[name].__doc__ or "", tables[name](arguments.seed))


if __name__ == "__main__":
    main()
