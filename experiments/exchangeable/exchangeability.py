"""Relabelling the vertices leaves the law of a graph unchanged."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from .common import CONTROL, diagonal, frequencies
from .laws import MAX_DRAWS, NAMES, batch_sizes, dense_law, fresh, pattern_counts
from .rules import of_batches

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERSION = 1
CLAIMS = {
    "exchangeability": "A graph drawn from a graphon, fixed or random, is exchangeable: the block "
    "model, the infinite relational, Mondrian, latent feature and Gaussian-process models, and a "
    "latent space with independent positions."
}
METHODS = (
    "Each replicate counts the labelled patterns in a batch of graphs on n vertices, with the "
    "labels as drawn, and in an independent batch relabelled at random. The two have one law "
    "exactly when isomorphic patterns are equally likely. The control numbers the vertices of the "
    "same graphs by degree. A moment is divided by its closed form: "
    "cells (1 + budget)², features α·H_n, classes Σ α/(α + i), or else P(X_12 = 1) = ∬w."
)
MEASURES = ["moment"]
PATTERNS = 64
"""Of six dyads. Three undirected vertices have only the first eight."""


@dataclass(frozen=True)
class Parameters:
    law: Literal[
        "product",
        "blocks",
        "gaussian_process",
        "relational",
        "mondrian",
        "features",
        "latent_space",
        "sorted",
    ] = "product"
    n: int = 4
    directed: bool = False
    draws: int = 10_000

    def __post_init__(self) -> None:
        cv.check_count("n", self.n, least=3, most=4)
        cv.check_count("draws", self.draws, most=MAX_DRAWS)
        if self.directed and self.n > 3:
            raise cv.Impossible("directed patterns are counted on 3 vertices only")


def _draw(p: Parameters, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """Adjacency matrices, and the law's known moment over its closed form."""
    law = dense_law("product" if p.law == "sorted" else p.law, p.directed)
    stacks, totals = [], []
    for count in batch_sizes(p.draws, p.n**2):
        graphs, latents, _ = law.sample_many(p.n, count=count, seed=fresh(rng))
        if p.law == "sorted":
            graphs = _relabel(graphs, latents.argsort(axis=1))
        stacks.append(graphs)
        if isinstance(law, cv.Mondrian):
            cells = law.count_cells(count=count, seed=fresh(rng))
            totals.append(cells.sum() / (1 + law.budget) ** 2)
        elif isinstance(law, cv.LatentFeatures):
            mean = (law.concentration / np.arange(1, p.n + 1)).sum()
            totals.append(latents.any(axis=1).sum() / mean)
        elif isinstance(law, cv.InfiniteRelational):
            mean = (law.concentration / (law.concentration + np.arange(p.n))).sum()
            totals.append((latents.max(axis=1) + 1).sum() / mean)
        else:
            # By symmetry, the other three laws have edge density 1/2.
            totals.append(graphs[:, 0, 1].sum() / (0.25 if p.law in ("product", "sorted") else 0.5))
    return np.concatenate(stacks), sum(totals) / p.draws


def _relabel(graphs: np.ndarray, order: np.ndarray) -> np.ndarray:
    return graphs[np.arange(len(graphs))[:, None, None], order[:, :, None], order[:, None, :]]


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    rng = np.random.default_rng(seed)
    (drawn, moment), (other, other_moment) = _draw(p, rng), _draw(p, rng)
    shuffled = _relabel(other, rng.random((p.draws, p.n)).argsort(axis=1))
    by_degree = _relabel(drawn, drawn.sum(axis=2).argsort(axis=1, kind="stable"))
    stacks = {"drawn": drawn, "shuffled": shuffled, "by_degree": by_degree}
    counts = cv.spread(
        **{name: pattern_counts(stack, p.directed, PATTERNS) for name, stack in stacks.items()}
    )
    return cv.Outcome({"moment": (moment + other_moment) / 2, **counts})


def cost(p: Parameters) -> cv.Cost:
    return cv.Cost(p.draws * (8e-6 if p.law == "gaussian_process" else 3e-6), 300 * p.draws)


AS_DRAWN = {"the latent values are independent": "law != 'sorted'"}
BY_DEGREE = cv.Rival(
    "the same graphs, numbered by degree",
    {f"drawn_{pattern}": f"by_degree_{pattern}" for pattern in range(PATTERNS)},
    control=True,
)
CHECKS = [
    cv.Check(
        "exchangeability",
        "patterns",
        "Isomorphic labelled patterns are equally likely.",
        cv.same_law_rule("drawn", "shuffled", tolerance=0.04),
        control=True,
        kind="construction",
        hypotheses=AS_DRAWN,
        rivals=[BY_DEGREE],
    ),
    cv.Check(
        "exchangeability",
        "moment",
        "Each law meets the closed form of one of its moments.",
        of_batches(cv.near_rule, "moment", 1, tolerance=0.03, exact=True),
        control=True,
        form="beyond",
        kind="construction",
        hypotheses=AS_DRAWN,
    ),
]


def draw(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    tables = []
    shapes = rows.assign(
        patterns=rows["n"].astype(str)
        + np.where(rows["directed"], " vertices, directed", " vertices")
    )
    for ax, group in cv.facets(figure, shapes, "patterns", aspect=1.1, sharex=True, sharey=True):
        for (law, n, directed), own in group.groupby(["law", "n", "directed"]):
            if law == "sorted":
                label = "Sorted $U$, $w = uv$ (control)"
                style = CONTROL | {"marker": "o", "label": label, "zorder": 1}
            else:
                place = list(NAMES).index(str(law))
                style = {"color": f"C{place}", "marker": "os^Dv<>"[place], "label": NAMES[str(law)]}
            tables.append(frequencies(ax, own, **style).assign(law=law, n=n, directed=directed))
        ax.label_outer()
    for ax in figure.axes:
        diagonal(ax)
    cv.legend_below(figure)
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "exchangeability",
        "Each point is one labelled pattern. Under an exchangeable law it is as frequent with the "
        "labels as drawn as after a random relabelling (dotted line). The control numbers the "
        "vertices in order of their latent values, and leaves the line.",
        draw,
        across=("law", "n", "directed", "draws"),
    )
]
RATES: list[cv.Rate] = []
