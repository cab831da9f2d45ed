"""Times graph laws, subsamplers and node2vec beside networkx and gensim; prints Markdown tables.

    python benchmarks/exchangeable.py CA-GrQc.txt

The file is an edge list of integers, such as SNAP's ca-GrQc. Every time is the CPU time of all
threads together, so a tool gains nothing from extra cores.
"""

import argparse
import itertools
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import networkx
import numpy as np
from gensim.models import Word2Vec
from measure import print_table
from scipy import sparse, stats
from threadpoolctl import threadpool_limits

import clsverify as cv

DIM = 128
SEEDS = range(3)
Vectors = Callable[[int], np.ndarray]


def cpu_seconds(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The median seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return float(np.median(seconds)), result


def block_model(within: float, between: float) -> dict[str, Any]:
    law = cv.BlockModel.balanced(within, between)

    def ours() -> float:
        return cv.count_motifs(law.sample(2000, seed=0).adjacency, "triangle")

    def theirs() -> tuple[networkx.Graph, int]:
        graph = networkx.stochastic_block_model([1000, 1000], law.matrix, seed=0, sparse=False)
        return graph, sum(networkx.triangles(graph).values()) // 3

    fast, (slow, (graph, triangles)) = cpu_seconds(ours, 5)[0], cpu_seconds(theirs)
    if cv.count_motifs(graph, "triangle") != triangles:
        raise SystemExit("the two triangle counts of one graph differ")
    times = {"networkx, s": slow, "clsverify, s": fast, "ratio": slow / fast}
    return {"within, between": f"{within}, {between}", **times}


def subsamplers() -> Iterator[dict[str, Any]]:
    """On a million edges among 200,000 vertices, whose degrees follow a power law of exponent 3."""
    n, rng = 200_000, np.random.default_rng(0)
    ends = (n * rng.random((1_010_000, 2)) ** 2).astype(int)
    edges = rng.permutation(cv.edge_list(cv.graph_from_edges(ends, n)))
    graph = cv.graph_from_edges(edges[: 10**6], n)
    for sampler in (
        cv.UniformVertices(1000),
        cv.PSampling(0.01),
        cv.UniformEdges(1000),
        cv.Neighbourhood(2),
        cv.RandomWalk(80, window=10),
        cv.RandomWalk(80, window=10, p=0.5, q=2),
    ):

        def draw(sampler: cv.Subsampler = sampler) -> cv.Subsamples:
            return sampler.sample_many(graph, count=1000, seed=0)

        tracemalloc.start()
        draw()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        seconds, drawn = cpu_seconds(draw, 3)
        yield {
            "sampler": f"`{sampler}`",
            "mean vertices": drawn.vertex_counts.mean(),
            "mean edges": drawn.edge_counts.mean(),
            "s": seconds,
            "peak MB": peak / 1e6,
        }


class LinkPrediction:
    """A fifth of the edges held out, against random non-edges, among vertices with a known edge."""

    def __init__(self, path: Path) -> None:
        names, ends = np.unique(np.loadtxt(path, int, usecols=(0, 1)), return_inverse=True)
        self.n, rng = len(names), np.random.default_rng(0)
        whole = cv.graph_from_edges(ends.reshape(-1, 2), self.n)
        held, kept = np.split(rng.permutation(cv.edge_list(whole)), [whole.nnz // 10])
        self.graph: sparse.csr_array = cv.graph_from_edges(kept, self.n)
        known = np.flatnonzero(self.graph.sum(axis=1))
        others = rng.choice(known, (20_000, 2))
        others = others[(others[:, 0] != others[:, 1]) & ~whole[others[:, 0], others[:, 1]]]
        self.pairs = held[np.isin(held, known).all(axis=1)], others

    def auc(self, vectors: np.ndarray) -> float:
        """By inner product or by cosine, whichever suits these vectors better."""
        areas = []
        for v in (vectors, vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)):
            links, others = ((v[pairs[:, 0]] * v[pairs[:, 1]]).sum(axis=1) for pairs in self.pairs)
            areas.append(stats.mannwhitneyu(links, others).statistic / len(links) / len(others))
        return max(areas)

    def measure(self, train: Vectors, seeds: range = SEEDS) -> tuple[float, float]:
        """Mean seconds and mean AUC."""
        runs = [cpu_seconds(lambda seed=seed: train(seed)) for seed in seeds]
        return np.mean([t for t, _ in runs]), np.mean([self.auc(vectors) for _, vectors in runs])

    def gensim(self, walks: float, length: int = 16, window: int = 5, **options: Any) -> Vectors:
        """Skip-gram on clsverify's walks, which take a few percent of its time."""

        def train(seed: int) -> np.ndarray:
            count = int(walks * self.n)
            text = cv.RandomWalk(length - 1).walks(self.graph, count=count, seed=seed).tolist()
            settings = {"min_count": 0, "sg": 1, "workers": 1, "epochs": 1, "seed": seed} | options
            model = Word2Vec(text, vector_size=DIM, window=window, **settings).wv
            vectors = np.zeros((self.n, DIM))
            vectors[model.index_to_key] = model.vectors
            return vectors

        return train

    def clsverify(self, warm: bool = True, **options: Any) -> Vectors:
        if warm:
            cv.node2vec(self.graph, DIM, **options | {"steps": 1})
        return lambda seed: cv.node2vec(self.graph, DIM, seed=seed, **options).vectors

    def quickest(
        self, tool: Callable[..., Vectors], target: float, effort: str, **grid: list[float]
    ) -> tuple[float, float, dict[str, float]]:
        """Raise ``effort`` under each other setting until the AUC reaches the target."""
        best, ladder = (np.inf, np.nan, {}), grid.pop(effort)
        for values in itertools.product(*grid.values()):
            for amount in ladder:
                options = {effort: amount, **dict(zip(grid, values, strict=True))}
                seconds, auc = self.measure(tool(**options), range(1))
                if seconds > 1.2 * best[0]:
                    break
                if auc >= target and (found := self.measure(tool(**options)))[1] >= target:
                    best = min(best, (*found, options), key=lambda result: result[0])
                    break
        return best


def node2vec(path: Path) -> Iterator[dict[str, Any]]:
    task = LinkPrediction(path)
    cold = task.measure(task.clsverify(warm=False), range(1))
    published = task.measure(task.gensim(10, length=80, window=10), range(1))
    target = published[1]
    their = task.quickest(
        task.gensim,
        target,
        "walks",
        walks=[0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 7, 10],
        negative=[1, 5],
        alpha=[0.2, 0.1, 0.3],
        length=[16, 8],
    )
    our = task.quickest(
        task.clsverify,
        target,
        "steps",
        steps=[3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30, 50],
        negatives=[0.05, 1],
        learning_rate=[0.1, 0.05, 0.2],
        batch=[1024, 2048],
    )
    for name, (seconds, auc, *_) in {
        "gensim, node2vec's published settings (10 walks of 80, window 10)": published,
        "clsverify, defaults, first call with compilation": cold,
        "clsverify, defaults, warm": task.measure(task.clsverify(), range(1)),
        f"gensim, quickest found to reach the first AUC: `{their[2]}`": their,
        f"clsverify, quickest found to reach the first AUC, warm: `{our[2]}`": our,
    }.items():
        yield {"tool and settings": name, "held-out AUC": auc, "s": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("graph", type=Path, help="an edge list, for link prediction")
    path = parser.parse_args().graph
    if not path.is_file():
        parser.error(f"cannot find the file {path}")
    jax.config.update("jax_enable_compilation_cache", False)
    # Idle BLAS threads spin, which would count as CPU time.
    with threadpool_limits(1):
        print_table(
            "Simulating a block model with n = 2000 and counting its triangles (CPU seconds)",
            (block_model(within, 0.1) for within in (0.9, 0.3)),
        )
        print_table("1000 subsamples of a graph with a million edges (CPU seconds)", subsamplers())
        print_table(f"node2vec on {path.stem} in {DIM} dimensions (CPU seconds)", node2vec(path))


if __name__ == "__main__":
    main()
