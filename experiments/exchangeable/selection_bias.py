"""Uniform vertices of a sparse graph hold hardly any edges."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from .common import TARGET, lines
from .laws import MAX_DENSE, dense_law, erdos_renyi, fresh
from .rules import at_largest, count_rule

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERSION = 1
CLAIMS = {
    "selection_bias": "k uniform vertices of a graph with n vertices and m edges hold "
    "m·k(k − 1)/(n(n − 1)) edges on average, so subsamples of a sparse graph tend to the empty "
    "graph: graphon models are dense because of how they are sampled."
}
METHODS = (
    "Each replicate draws one input graph on n vertices and subsamples it many times. The sparse "
    "inputs are G(n, 6/n) and a ring. The controls are a dense input, from w = uv, and a random "
    "walk of k − 1 steps."
)
MEASURES = ["edges", "expected", "empty"]
NAMES = {"erdos_renyi": "$G(n, 6/n)$", "ring": "Ring", "dense": "Dense input"}


@dataclass(frozen=True)
class Parameters:
    graph: Literal["erdos_renyi", "ring", "dense"] = "erdos_renyi"
    n: int = 1000
    k: int = 40
    sampler: Literal["vertices", "walk"] = "vertices"
    draws: int = 2000

    def __post_init__(self) -> None:
        cv.check_count("n", self.n, least=7, most=10**7)
        cv.check_count("k", self.k, least=2, most=1000)
        cv.check_count("draws", self.draws, most=10**6)
        if self.k > self.n:
            raise cv.Impossible("k cannot exceed n")
        if self.graph == "dense" and self.n > MAX_DENSE:
            raise cv.Impossible(f"a dense input has at most {MAX_DENSE} vertices")


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    rng = np.random.default_rng(seed)
    if p.graph == "erdos_renyi":
        graph = erdos_renyi(p.n, 6 / p.n, rng)
    elif p.graph == "ring":
        graph = cv.graph_from_edges((np.arange(p.n)[:, None] + [0, 1]) % p.n, p.n)
    else:
        graph = dense_law("product").sample(p.n, seed=fresh(rng)).adjacency
    sampler = cv.UniformVertices(p.k) if p.sampler == "vertices" else cv.RandomWalk(p.k - 1)
    edges = sampler.sample_many(graph, count=p.draws, seed=fresh(rng)).edge_counts
    expected = graph.sum() / 2 * p.k * (p.k - 1) / (p.n * (p.n - 1))
    return cv.Outcome({"edges": edges.mean(), "expected": expected, "empty": np.mean(edges == 0)})


def cost(p: Parameters) -> cv.Cost:
    work = p.n**2 + p.draws * p.k**2 if p.graph == "dense" else 20 * (p.n + p.draws * p.k)
    return cv.Cost(3e-8 * work, 40 * work)


DENSE = "graph == 'dense'"
UNIFORM = {"the vertices are uniform": "sampler == 'vertices'"}
SPARSE = UNIFORM | {"the input is sparse": "graph != 'dense'"}
CHECKS = [
    cv.Check(
        "selection_bias",
        "edges",
        "A subsample holds m·k(k − 1)/(n(n − 1)) edges on average.",
        count_rule("edges", "expected", tolerance=0.05),
        control="sampler == 'walk'",
        form="beyond",
        across=("n",),
        kind="construction",
        hypotheses=UNIFORM,
    ),
    cv.Check(
        "selection_bias",
        "rate",
        "The edges of a subsample of a sparse graph fall as 1/n.",
        cv.about_limit(cv.slope_rule("edges", (-1.1, -0.9))),
        control=DENSE,
        form="beyond",
        kind="construction",
        hypotheses=SPARSE,
    ),
    cv.Check(
        "selection_bias",
        "empty",
        "The share of the subsamples of a sparse graph that are empty tends to 1: here, past 90%.",
        at_largest(cv.mean_rule("empty", (0.9, np.inf))),
        control=DENSE,
        hypotheses=SPARSE,
    ),
]


def draw(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    (left, right), k = cv.panels(figure, 1, 2)[0], rows["k"].iloc[0]
    tables = [
        lines(left, rows, "edges", "graph", NAMES, linestyle=""),
        lines(right, rows, "empty", "graph", NAMES, log=False),
    ]
    for graph, group in rows.groupby("graph"):
        closed = group.groupby("n", as_index=False)["expected"].mean()
        left.plot(closed["n"], closed["expected"], label="Closed form", **TARGET)
        tables.append(closed.assign(series=graph))
    left.set(xlabel="Vertices of the input $n$", ylabel=f"Edges among $k = {k}$ vertices")
    right.set(xlabel="Vertices of the input $n$", ylabel="Share of subsamples with no edge")
    cv.legend_below(figure)
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "selection_bias",
        "Subsamples of k uniform vertices as the input grows, with 95% intervals. Left: their mean "
        "number of edges, against m·k(k − 1)/(n(n − 1)) for an input with m edges. Right: from a "
        "sparse input, nearly all are empty in the end.",
        draw,
        across=("graph", "n", "draws"),
        where="sampler == 'vertices'",
    )
]
RATES = [cv.Rate("edges", -1.0, where="role == 'check'")]
