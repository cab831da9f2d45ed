"""Independent edges of a multigraph are exchangeable in their order."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from .common import CONTROL, TARGET, diagonal, frequencies, lines
from .laws import fresh, pattern_counts
from .rules import of_batches

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERSION = 1
CLAIMS = {
    "edge_exchangeability": "Drawing k independent edges from a multigraph gives a graph whose law "
    "does not depend on the order of its edges."
}
METHODS = (
    "The multigraph has 20 vertices, and ⌈100/(i·j)⌉ edges between i and j; ν is their shares. "
    "Each replicate draws sequences of k edges, by subsampling it, independently from ν, or from a "
    "Pólya urn of concentration 10 around ν. A sequence's pattern says which of its first four "
    "edges are equal, and is compared with that of an independent sequence, shuffled. The controls "
    "are the same sequences sorted, and a chain that repeats its last edge with probability 1/2."
)
MEASURES = ["distinct", "expected"]
NAMES = {
    "subsample": "Subsampled edges",
    "independent": "Independent edges",
    "urn": "Pólya urn",
    "repeating": "Repeating chain",
}
CONCENTRATION = 10.0


@dataclass(frozen=True)
class Parameters:
    law: Literal["subsample", "independent", "urn", "repeating"] = "subsample"
    k: int = 16
    draws: int = 5000

    def __post_init__(self) -> None:
        cv.check_count("k", self.k, least=4, most=1000)
        cv.check_count("draws", self.draws, most=10**7 // self.k)


def _multigraph() -> np.ndarray:
    ranks = np.arange(1, 21)
    return np.ceil(100 / np.outer(ranks, ranks)) * ~np.eye(20, dtype=bool)


def _sequences(p: Parameters, rng: np.random.Generator) -> np.ndarray:
    """(draws, k) numbers, one for each pair of vertices."""
    if p.law == "subsample":
        drawn = cv.UniformEdges(p.k).sample_many(_multigraph(), count=p.draws, seed=fresh(rng))
        first, second = drawn.vertices[drawn.edges].T
        return (20 * np.minimum(first, second) + np.maximum(first, second)).reshape(p.draws, p.k)
    law = cv.EdgeExchangeable(_multigraph(), CONCENTRATION if p.law == "urn" else None)
    edges = law.sequences(p.k, count=p.draws, seed=fresh(rng))
    if p.law == "repeating":
        for step in range(1, p.k):
            edges[:, step] = np.where(rng.random(p.draws) < 0.5, edges[:, step - 1], edges[:, step])
    return edges


def expected_distinct(k: int, urn: bool) -> float:
    """Σ (1 − P(e is never drawn)): Σ (1 − (1 − ν_e)^k), or its beta-binomial form for the urn."""
    shares = cv.EdgeExchangeable(_multigraph()).frequencies[:, None]
    chance = shares * (CONCENTRATION / (CONCENTRATION + np.arange(k)) if urn else np.ones(k))
    return float((1 - (1 - chance).prod(axis=1)).sum())


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    rng = np.random.default_rng(seed)
    edges = _sequences(p, rng)
    first = {
        "drawn": edges[:, :4],
        "shuffled": rng.permuted(_sequences(p, rng)[:, :4], axis=1),
        "sorted": np.sort(edges[:, :4]),
    }
    counts = {name: pattern_counts(e[:, :, None] == e[:, None, :]) for name, e in first.items()}
    values = {
        "distinct": 1 + np.count_nonzero(np.diff(np.sort(edges))) / p.draws,
        "expected": expected_distinct(p.k, urn=p.law == "urn"),
        "other_expected": expected_distinct(p.k, urn=p.law != "urn"),
    }
    return cv.Outcome(values | cv.spread(**counts))


def cost(p: Parameters) -> cv.Cost:
    return cv.Cost(2e-7 * p.draws * p.k, 200 * p.draws * p.k)


INDEPENDENT = {"the edges are independent given ν": "law != 'repeating'"}
CHECKS = [
    cv.Check(
        "edge_exchangeability",
        "order",
        "Shuffling the first four edges leaves the law of their coincidences unchanged.",
        cv.same_law_rule("drawn", "shuffled", tolerance=0.02),
        control=True,
        across=("k",),
        kind="construction",
        hypotheses=INDEPENDENT,
        rivals=[
            cv.Rival(
                "the same edges, sorted",
                {f"drawn_{pattern}": f"sorted_{pattern}" for pattern in range(64)},
                control=True,
            )
        ],
    ),
    cv.Check(
        "edge_exchangeability",
        "distinct",
        "The mean number of distinct edges is Σ (1 − (1 − ν_e)^k), averaged over ν for the urn.",
        of_batches(cv.near_rule, "distinct / expected", 1, tolerance=0.01, exact=True),
        form="beyond",
        kind="construction",
        hypotheses=INDEPENDENT,
        rivals=[cv.Rival("the other closed form", {"expected": "other_expected"}, control=True)],
    ),
]


def draw(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    left, right = cv.panels(figure, 1, 2)[0]
    tables = [lines(right, rows, "distinct", "law", NAMES, x="k", linestyle="")]
    for circles in (line for line in right.lines if line.get_marker() == "o"):
        circles.set_zorder(3)  # The squares have the same law, and would hide them.
    for law, group in rows.groupby("law"):
        place = list(NAMES).index(str(law))
        style = {"color": f"C{place}", "marker": "os^D"[place]}
        patterns = frequencies(left, group, **style | (CONTROL if law == "repeating" else {}))
        closed = group.groupby("k", as_index=False)["expected"].first()
        right.plot(closed["k"], closed["expected"], label="Closed form", **TARGET)
        tables += [patterns.assign(series=law), closed.assign(series=law)]
    diagonal(left)
    right.set(xlabel="Edges drawn $k$", ylabel="Distinct edges")
    cv.legend_below(figure, columns=3)
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "edge_exchangeability",
        "Left: each pattern of coincidences among four edges, in the order drawn and shuffled; the "
        "line is equality, and the rarest patterns were seen only a few times. Right: the mean "
        "number of distinct edges. The lower closed form is the urn's; the upper is that of "
        "independent edges, and the target that the control misses.",
        draw,
        across=("law", "k", "draws"),
    )
]
RATES: list[cv.Rate] = []
