"""Distances in a graph drawn from a graphon."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from .common import TARGET, lines
from .laws import MAX_DRAWS, dense_law, graphs
from .rules import at_largest

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERSION = 1
CLAIMS = {
    "diameter": "In an infinite graph from a graphon, the distance between two vertices is 1, 2 or "
    "infinite, unless the graph is multipartite. This holds when ∫w(u, z)·w(z, v)dz ≥ δ > 0 for "
    "all u and v, and then in large finite graphs too; a band graphon is a further exception."
}
METHODS = (
    "Each replicate draws a batch of graphs and finds the largest finite distance in each. The "
    "graphons are (1 + uv)/3, with δ = 1/9; the block model (0.9, 0.1), with δ = 0.09; and the "
    "band 1{|u − v| < width}, which is not multipartite but has δ = 0 for a width up to 1/2. A "
    "given pair has no common neighbour with probability at most (1 − δ)^(n − 2)."
)
MEASURES = ["diameter", "far"]
NAMES = {"smooth": "Graphon $(1 + uv)/3$", "blocks": "Block model", "band": "Band graphon"}


@dataclass(frozen=True)
class Parameters:
    law: Literal["smooth", "blocks", "band"] = "smooth"
    n: int = 128
    width: float = 0.3
    draws: int = 100

    def __post_init__(self) -> None:
        cv.check_count("n", self.n, least=3, most=2048)
        cv.check_positive("width", self.width, most=0.5)
        cv.check_count("draws", self.draws, most=MAX_DRAWS)
        if self.law != "band" and self.width != Parameters.width:
            raise cv.Impossible("width applies only to the band")


def largest_distances(stack: np.ndarray) -> np.ndarray:
    """In each graph, the largest finite distance between two vertices."""
    reached = stack | np.eye(stack.shape[-1], dtype=bool)
    step, largest = reached.astype(np.float32), stack.any(axis=(1, 2)).astype(int)
    while not reached.all():
        further = reached.astype(np.float32) @ step > 0
        grew = (further != reached).any(axis=(1, 2))
        if not grew.any():
            break
        reached = further
        largest[grew] += 1
    return largest


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    law = {
        "smooth": cv.Graphon(lambda u, v: (1 + u * v) / 3),
        "blocks": dense_law("blocks"),
        "band": cv.Graphon(lambda u, v: np.abs(u - v) < p.width),
    }[p.law]
    stacks = graphs(law, p.n, p.draws, np.random.default_rng(seed))
    largest = np.concatenate([largest_distances(stack) for stack in stacks])
    values = {
        "diameter": largest.mean(),
        "far": int((largest > 2).sum()),
        "rare": 0.05,
        "incomplete": int((largest > 1).sum()),
    }
    if p.law == "band":
        values["band_diameter"] = steps = np.ceil(1 / p.width)
        values["other_diameter"] = int((largest != steps).sum())
        values["other_than_one_less"] = int((largest != steps - 1).sum())
    return cv.Outcome(values)


def cost(p: Parameters) -> cv.Cost:
    return cv.Cost(p.draws * p.n**2 * (1e-8 + 6e-11 * p.n), 40 * p.n**2)


FEW_FAR = cv.tail_rule("far", "draws", "rare")
BAND = "law == 'band'"
CHECKS = [
    cv.Check(
        "diameter",
        "any_graphon",
        "Under a graphon that is not multipartite, finite distances are at most 2 in the limit: "
        "here, in all but 5% of the largest graphs.",
        # Two steps of the band cover less than 2·width, however many vertices there are.
        at_largest(FEW_FAR, explained="width < 0.5"),
        where=BAND,
        kind="counterexample",
    ),
    cv.Check(
        "diameter",
        "common_neighbours",
        "Where δ > 0, finite distances are at most 2 in the limit: here, in all but 5% of the "
        "largest graphs.",
        at_largest(FEW_FAR),
        form="corrected",
        hypotheses={"δ > 0": "law != 'band'"},
        rivals=[cv.Rival("distances of at most 1", {"far": "incomplete"}, control=True)],
    ),
    cv.Check(
        "diameter",
        "band",
        "The band's diameter tends to ⌈1/width⌉: here, in all but 5% of the largest graphs.",
        at_largest(cv.tail_rule("other_diameter", "draws", "rare")),
        where=BAND,
        form="beyond",
        hypotheses={"1/width is fractional": "band_diameter * width > 1.000001"},
        rivals=[cv.Rival("⌊1/width⌋", {"other_diameter": "other_than_one_less"}, control=True)],
        needs=["other_diameter"],
    ),
]


def draw(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    left, right = cv.panels(figure, 1, 2)[0]
    tables = [
        lines(left, rows, "diameter", "law", NAMES, log=False),
        lines(right, rows, "far / draws", "law", NAMES, log=False),
    ]
    left.axhline(2, label="Printed limit", **TARGET)
    right.axhline(0, **TARGET)
    left.set_ylabel("Largest finite distance, mean over graphs")
    right.set_ylabel("Share of graphs with a distance above 2")
    cv.legend_below(figure)
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "diameter",
        "Distances fall to 2 where every two vertices share neighbours, but not in the band "
        "1{|u − v| < width}, where they reach ⌈1/width⌉. Bars are 95% intervals.",
        draw,
        across=("law", "n", "width", "draws"),
        where="role == 'check'",
    )
]
RATES: list[cv.Rate] = []
