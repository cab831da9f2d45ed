"""Graphs from a graphon are dense, even if the graphon was estimated from a sparse graph."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from .common import lines, show_matrix
from .laws import MAX_DENSE, dense_law, densities, fresh

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERSION = 1
CLAIMS = {
    "density": "A graph from a graphon is dense: its edges grow as the square of its vertices. "
    "So graphs resampled from a graphon that was estimated from a sparse graph are dense too."
}
METHODS = (
    "Each replicate draws graphs on n vertices from a graphon: w = uv, or one estimated from an "
    "observed graph, by singular value thresholding or as a model of at most 3 blocks. The "
    "observed graph is drawn afresh in each replicate, on 128 vertices, from the sparse law "
    "24·uv/n, whose mean degree stays at 6. That law is also the control, with the density at "
    "n = 128 as its target."
)
MEASURES = ["edges", "edge_density", "integral"]
NAMES = {
    "product": "Graphon $w = uv$",
    "spectral": "Thresholded estimate",
    "blocks": "Block estimate",
    "sparse": "Sparse law $24uv/n$",
}
OBSERVED = 128


@dataclass(frozen=True)
class Parameters:
    law: Literal["product", "spectral", "blocks", "sparse"] = "product"
    n: int = 128
    draws: int = 8

    def __post_init__(self) -> None:
        cv.check_count("n", self.n, least=24, most=MAX_DENSE)
        cv.check_count("draws", self.draws, most=10**4)


def _sparse_law(n: int) -> "cv.DenseLaw":
    return cv.Graphon(lambda u, v: 24 / n * u * v)


def _by_degree(matrix: np.ndarray, graph: np.ndarray) -> np.ndarray:
    order = np.argsort(-graph.sum(axis=1), kind="stable")
    return matrix[np.ix_(order, order)]


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    rng, arrays = np.random.default_rng(seed), {}
    law: Any
    if p.law in ("spectral", "blocks"):
        observed = _sparse_law(OBSERVED).sample(OBSERVED, seed=fresh(rng)).adjacency
        if p.law == "spectral":
            estimate = cv.threshold_graphon(observed)
        else:
            estimate = cv.fit_block_model(observed, 3, seed=fresh(rng))
        law, latents = estimate
        integral = law.connect(latents[None], latents[None], rng, True).mean()
        if p.law == "blocks" and p.n == 4 * OBSERVED:
            resampled = law.sample(p.n, seed=fresh(rng)).adjacency
            true = _sparse_law(p.n).sample(p.n, seed=fresh(rng)).adjacency
            arrays = {
                "observed": _by_degree(observed, observed),
                "estimate": _by_degree(estimate.probabilities(), estimate.probabilities()),
                "resampled": _by_degree(resampled, resampled),
                "true": _by_degree(true, true),
            }
    elif p.law == "sparse":
        law, integral = _sparse_law(p.n), 6 / OBSERVED
    else:
        law, integral = dense_law("product"), 1 / 4
    density = densities(law, "edge", p.n, p.draws, rng).mean()
    values = {"edges": density * p.n * (p.n - 1) / 2, "edge_density": density, "integral": integral}
    return cv.Outcome(values, arrays)


def cost(p: Parameters) -> cv.Cost:
    return cv.Cost(0.01 + 1.5e-8 * p.draws * p.n**2, 40 * p.n**2)


ONE_GRAPHON = {"one graphon serves every n": "law != 'sparse'"}
CHECKS = [
    cv.Check(
        "density",
        "growth",
        "The number of edges grows as n².",
        cv.about_limit(cv.slope_rule("edges", (1.85, 2.15))),
        control=True,
        kind="construction",
        hypotheses=ONE_GRAPHON,
    ),
    cv.Check(
        "density",
        "limit",
        "The mean edge density is ∬w.",
        cv.near_rule("edge_density / integral", 1, tolerance=0.05, exact=True, skewness=1),
        where="n >= 512",
        control="n >= 512",
        form="beyond",
        kind="construction",
        hypotheses=ONE_GRAPHON,
    ),
]


def draw_growth(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    ax = cv.panels(figure)[0, 0]
    table = lines(ax, rows, "edges", "law", NAMES, slopes=True)
    ax.set(xlabel="Vertices $n$", ylabel="Edges")
    cv.legend_below(figure, columns=2)
    return table


def draw_pictures(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    arrays, tables = rows.sort_values("replicate")["arrays"].iloc[0], []
    titles = {
        "observed": "Observed graph",
        "estimate": "Estimated graphon",
        "resampled": "Resampled",
        "true": "From the true law",
    }
    for ax, (name, title) in zip(
        cv.panels(figure, 1, 4, aspect=0.95)[0], titles.items(), strict=True
    ):
        matrix = arrays[name]
        is_graph = name != "estimate"
        tables.append(show_matrix(ax, matrix, title, black=1.0 if is_graph else 0.25))
        degree = f"$n = {len(matrix)}$, mean degree {matrix.sum() / len(matrix):.1f}"
        ax.set_xlabel(degree if is_graph else "Black is 0.25 or more", size="medium")
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "density",
        "Edges against vertices, with 95% intervals. The two estimates, whose lines overlap, "
        "match the sparse law at the observed size, n = 128, and at no other.",
        draw_growth,
        across=("law", "n", "draws"),
    ),
    cv.Plot(
        "resampling",
        "A sparse graph, the block model estimated from it, a graph four times as large drawn from "
        "that estimate, and one of the same size from the true law. Vertices are sorted by degree.",
        draw_pictures,
        where=f"law == 'blocks' and n == {4 * OBSERVED}",
        arrays=True,
    ),
]
RATES = [
    cv.Rate("edges", 2.0, where="law != 'sparse'"),
    cv.Rate("edges", 1.0, where="law == 'sparse'"),
]
