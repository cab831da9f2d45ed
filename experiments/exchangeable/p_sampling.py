"""A p-sample of a graphex process is the same process at a smaller size."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from .common import CONTROL, TARGET
from .laws import fresh
from .rules import count_rule

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERSION = 1
CLAIMS = {
    "p_sampling": "Keeping each vertex of a graphex process at size s with probability p, and "
    "deleting those left isolated, gives the process at size p·s."
}
METHODS = (
    "Each replicate draws graphs at the size time and subsamples each once, and draws as many "
    "directly at size p·time. The laws are the graphex exp(−x − y) and Caron and Fox's with "
    "σ = 1/2 and τ = 1. Mean counts are divided by their closed forms, and graphs are classed by "
    "whether their vertices and edges exceed those. The control keeps each edge of the same graphs "
    "with probability p², which leaves the same mean number of edges."
)
MEASURES = ["vertices", "expected_vertices", "edges", "expected_edges"]
NAMES = {"graphex": "Graphex $e^{-x-y}$", "caron_fox": "Caron–Fox"}


@dataclass(frozen=True)
class Parameters:
    law: Literal["graphex", "caron_fox"] = "graphex"
    time: float = 20.0
    p: float = 0.5
    keep: Literal["vertices", "edges"] = "vertices"
    draws: int = 100

    def __post_init__(self) -> None:
        cv.check_positive("time", self.time, most=200)
        cv.check_positive("p", self.p, most=1)
        cv.check_count("draws", self.draws, most=2000)


def expected_counts(law: str, size: float) -> tuple[float, float]:
    """The mean numbers of vertices and of edges, by Campbell's formula."""
    from scipy import integrate, special

    if law == "graphex":
        return size * (np.euler_gamma + np.log(size) + special.exp1(size)), size**2 / 2
    # The intensity is w^(−3/2)·exp(−w)/√π, and a point w has mean degree 2·size·(√(1 + 2w) − 1).
    # Substituting w = t² removes the singularity at zero.

    def total(of_degree: Callable[[float], float]) -> float:
        def integrand(t: float) -> float:
            degree = 2 * size * (np.sqrt(1 + 2 * t**2) - 1)
            return of_degree(degree) * 2 * np.exp(-(t**2)) / (t**2 * np.sqrt(np.pi))

        return size * integrate.quad(integrand, 0, np.inf)[0]

    return total(lambda degree: -np.expm1(-degree)), total(lambda degree: degree / 2)


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    from scipy import sparse

    rng = np.random.default_rng(seed)
    law = cv.Graphex() if p.law == "graphex" else cv.CaronFox()
    whole, direct = (
        [law.sample(size, seed=fresh(rng)).adjacency for _ in range(p.draws)]
        for size in (p.time, p.p * p.time)
    )
    # Subsampling their disjoint union once subsamples each graph independently.
    union = sparse.block_diag([*whole, np.zeros((1, 1), bool)])
    owner = np.arange(p.draws).repeat([graph.shape[0] for graph in whole])
    vertices, places = cv.PSampling(p.p).sample(union, seed=fresh(rng))
    edges = cv.edge_list(union)
    edges = edges[rng.random(len(edges)) < p.p**2]

    def sizes(vertices: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """(2, draws): the numbers of vertices and of edges in each subsample."""
        return np.array([np.bincount(owner[v], minlength=p.draws) for v in (vertices, edges[:, 0])])

    thinned = sizes(np.unique(edges), edges)
    counts = {
        "sampled": sizes(vertices, vertices[places]) if p.keep == "vertices" else thinned,
        "thinned": thinned,
        "direct": np.array([(graph.shape[0], graph.nnz // 2) for graph in direct]).T,
    }
    expected = expected_counts(p.law, p.p * p.time)
    classes = {
        name: np.bincount([1, 2] @ (both > np.array(expected)[:, None]), minlength=4)
        for name, both in counts.items()
    }
    values = dict(zip(("vertices", "edges"), counts["sampled"].mean(axis=1), strict=True))
    values |= {"expected_vertices": expected[0], "expected_edges": expected[1]}
    values["thinned_vertices"] = thinned[0].mean()
    return cv.Outcome(values | cv.spread(**classes), counts)


def cost(p: Parameters) -> cv.Cost:
    return cv.Cost(p.draws * (5e-4 + 1e-6 * p.time**2), 200 * p.draws * p.time**2)


BY_VERTEX = {"vertices are kept by coin flips": "keep == 'vertices'"}
THINNED = "the same graphs with their edges thinned by p²"
CHECKS = [
    cv.Check(
        "p_sampling",
        "vertices",
        "The subsample has the mean number of vertices of size p·s: 28.80 for exp(−x − y) at 10.",
        count_rule("vertices", "expected_vertices", tolerance=0.05),
        form="beyond",
        hypotheses=BY_VERTEX,
        rivals=[cv.Rival(THINNED, {"vertices": "thinned_vertices"}, control=True)],
    ),
    cv.Check(
        "p_sampling",
        "edges",
        "The subsample has the mean number of edges of size p·s: 50 for exp(−x − y) at 10.",
        count_rule("edges", "expected_edges", tolerance=0.07),
        form="beyond",
        kind="construction",
        hypotheses=BY_VERTEX,
        rivals=[
            cv.Rival(
                "a share p of the edges", {"expected_edges": "expected_edges / p"}, control=True
            )
        ],
    ),
    cv.Check(
        "p_sampling",
        "law",
        "Subsamples fall in the four classes as often as graphs drawn directly at size p·s.",
        cv.same_law_rule("sampled", "direct", tolerance=0.11),
        hypotheses=BY_VERTEX,
        rivals=[
            cv.Rival(THINNED, {f"sampled_{i}": f"thinned_{i}" for i in range(4)}, control=True)
        ],
    ),
]


def draw(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    styles: dict[str, dict[str, Any]] = {
        "direct": {"color": "C1", "linewidth": 3, "alpha": 0.5, "label": "Drawn at size $ps$"},
        "vertices": {"color": "C0", "label": "$p$-sample of size $s$"},
        "edges": CONTROL | {"label": "Edges thinned by $p^2$ (control)"},
    }
    axes, tables = cv.panels(figure, rows["law"].nunique(), 2, aspect=0.55, sharey=True), []
    for pair, (law, group) in zip(axes, rows.groupby("law"), strict=True):
        series = {"direct": [arrays["direct"] for arrays in group["arrays"]]}
        if thinned := [arrays["thinned"] for arrays in group["arrays"] if "thinned" in arrays]:
            series["edges"] = thinned
        for keep, own in group.groupby("keep"):
            series[str(keep)] = [arrays["sampled"] for arrays in own["arrays"]]
        for index, (ax, name) in enumerate(zip(pair, ("vertices", "edges"), strict=True)):
            for kind, parts in series.items():
                at, times = np.unique(np.hstack(parts)[index], return_counts=True)
                shares = times.cumsum() / times.sum()
                ax.plot(at, shares, drawstyle="steps-post", **styles[kind])
                tables.append(
                    pd.DataFrame(
                        {"law": law, "series": kind, "of": name, "count": at, "cdf": shares}
                    )
                )
            ax.axvline(group[f"expected_{name}"].iloc[0], label="Closed-form mean", **TARGET)
            ax.set_xlabel(name.capitalize())
        pair[0].set_ylabel(f"{NAMES[str(law)]}\nShare of graphs")
    cv.legend_below(figure)
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "p_sampling",
        "Distribution functions of the numbers of vertices and edges. Thinning the edges keeps "
        "their mean number, but leaves too many vertices.",
        draw,
        across=("law", "keep", "draws"),
        arrays=True,
    )
]
RATES: list[cv.Rate] = []
