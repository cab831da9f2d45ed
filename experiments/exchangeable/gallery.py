"""One sample from each graph law, beside the probabilities that it was drawn from."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import clsverify as cv

from .common import show_matrix
from .laws import NAMES, dense_law

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERSION = 1
METHODS = (
    "Each replicate draws one graph. A dense law draws n vertices. The sparse laws draw at a size "
    "that gives about n: time n/4 for the graphex exp(−x − y), time 1.1·√n for Caron and Fox's, "
    "and 5n edges for the edge-exchangeable multigraph."
)
_COLUMNS = 5


@dataclass(frozen=True)
class Parameters:
    law: str = "product"
    n: int = 80
    directed: bool = False

    def __post_init__(self) -> None:
        if self.law not in NAMES:
            raise cv.InputError(f"unknown law {self.law!r}: choose from {', '.join(NAMES)}")
        cv.check_count("n", self.n, least=20, most=500)
        if self.directed and self.law in ("graphex", "caron_fox", "edge_exchangeable"):
            raise cv.Impossible(f"{self.law} has no directed form")


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    sample: Any
    if p.law == "graphex":
        sample = cv.Graphex().sample(p.n / 4, seed=seed)
        chances, keys = np.exp(-np.add.outer(sample.latents, sample.latents)), sample.latents
    elif p.law == "caron_fox":
        sample = cv.CaronFox().sample(1.1 * p.n**0.5, seed=seed)
        chances, keys = -np.expm1(-2 * np.outer(sample.latents, sample.latents)), -sample.latents
    elif p.law == "edge_exchangeable":
        law = cv.EdgeExchangeable.power_law(p.n, exponent=1.0)
        sample, shares = law.sample(5 * p.n, seed=seed), np.zeros((p.n, p.n))
        shares[tuple(law.pairs.T)] = law.frequencies
        keys = sample.latents
        chances = 1 - (1 - (shares + shares.T)[np.ix_(keys, keys)]) ** (5 * p.n)
    else:
        sample = dense_law(p.law, p.directed).sample(p.n, seed=seed)
        chances, keys = sample.probabilities, sample.latents
        if p.law == "latent_space":
            keys = np.arctan2(keys[:, 0], keys[:, 1])
    order = np.lexsort(np.atleast_2d(keys.T)[::-1])
    linked = (
        sample.adjacency if hasattr(sample, "probabilities") else sample.adjacency.toarray()
    ) > 0
    arrays = {"probabilities": chances.astype(np.float32), "adjacency": linked}
    return cv.Outcome(
        {"vertices": len(order), "edges": int(linked.sum()) // (1 if p.directed else 2)},
        {name: matrix[np.ix_(order, order)] for name, matrix in arrays.items()},
    )


def cost(p: Parameters) -> cv.Cost:
    return cv.Cost(1.0 if p.law == "latent_space" else 0.01)


def draw(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    from matplotlib.colors import PowerNorm  # A table never needs matplotlib.

    first = rows.sort_values("replicate").drop_duplicates("law").set_index("law")["arrays"]
    laws = [law for law in NAMES if law in first]
    columns = min(len(laws), _COLUMNS)
    axes = cv.panels(figure, 2 * math.ceil(len(laws) / columns), columns, aspect=1.0)
    tables = []
    for (row, column), ax in np.ndenumerate(axes):
        place, is_sample = row // 2 * columns + column, row % 2 == 1
        name = "adjacency" if is_sample else "probabilities"
        if place >= len(laws):
            ax.set_axis_off()
            continue
        table = show_matrix(ax, first[laws[place]][name], "" if is_sample else NAMES[laws[place]])
        if laws[place] in ("graphex", "caron_fox", "edge_exchangeable"):
            ax.images[0].set_norm(PowerNorm(0.5, 0, 1))
        tables.append(table.assign(panel=f"{laws[place]} {name}"))
        if column == 0:
            ax.set_ylabel("Sample" if is_sample else "Probabilities")
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "gallery",
        "Edge probabilities given all latent values (white 0, black 1), above the graph drawn "
        "from them. Vertices are sorted by latent value; in the latent space, by longitude. The "
        "three sparse laws omit isolated vertices, and shade by the square root of probability.",
        draw,
        across=("law",),
        arrays=True,
    )
]
RATES: list[cv.Rate] = []
