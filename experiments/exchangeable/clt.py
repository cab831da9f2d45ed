"""The central limit theorem for group averages, and intervals from a single graph."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from .common import CONTROL, TARGET, lines, normal_distance
from .laws import MOST_DENSE, batch_sizes, dense_law, fresh, random_product

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CLAIMS = {
    "clt": "√n·(F_n − E f) tends in law to η·Z. Under a fixed graphon, η² = k²·Var E[h | U₁] for "
    "the symmetrised function h of k vertices. Where η = 0 the statement still holds, but F_n "
    "converges faster, and rescaled it need not be normal."
}
METHODS = (
    "Each replicate draws a batch of graphs and finds each one's motif density, with the jackknife "
    "estimate of η and the 95% interval from that graph alone. Under w = uv, η² is 1/12 for edges, "
    "4/405 for triangles and 64/32805 for 4-cycles. In the balanced block model (0.9, 0.1) the "
    "edge density has η = 0, and n·(F_n − 1/2) tends to 0.4·(χ²₁ − 1) + N(0, 0.18). Under the "
    "random graphon c·uv with c uniform, one graph cannot give an interval for E f."
)
MEASURES = ["spread", "scaled_variance", "estimated_variance", "eta_squared", "coverage", "shape"]
NAMES = {
    "edge": "Edges",
    "triangle": "Triangles",
    "4-cycle": "4-cycles",
    "balanced": "Balanced blocks",
    "random_graphon": "Random graphon",
}
MOMENTS = {
    "edge": (1 / 4, 1 / 12),
    "triangle": (1 / 27, 4 / 405),
    "4-cycle": (1 / 81, 64 / 32805),
    "balanced": (1 / 2, 0.0),
    # The mean of η² over c.
    "random_graphon": (1 / 8, 1 / 36),
}
"""E f and η²."""
BINS = np.linspace(-4, 4, 33)


@dataclass(frozen=True)
class Parameters:
    average: Literal["edge", "triangle", "4-cycle", "balanced", "random_graphon"] = "edge"
    n: int = 128
    draws: int = 400

    def __post_init__(self) -> None:
        cv.check_count("n", self.n, least=5, most=MOST_DENSE)
        cv.check_count("draws", self.draws, least=10, most=10**6)


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    rng, (mean, eta_squared), parts = np.random.default_rng(seed), MOMENTS[p.average], []
    law = dense_law("blocks" if p.average == "balanced" else "product")
    motif = "edge" if p.average in ("balanced", "random_graphon") else p.average
    for count in batch_sizes(p.draws, p.n**2):
        law = random_product(rng.random(count)) if p.average == "random_graphon" else law
        graphs = law.sample_many(p.n, count=count, seed=fresh(rng)).adjacency
        found = cv.group_average(graphs, motif)
        parts.append([found.value, found.eta, *found.interval(0.95)])
    value, eta, low, high = np.hstack(parts)
    errors = value - mean
    spread = np.sqrt(np.mean(errors**2))
    values = {
        "spread": spread,
        "scaled_variance": p.n * spread**2,
        "estimated_variance": np.mean(eta**2),
        "eta_squared": eta_squared,
        "coverage": np.mean((low <= mean) & (mean <= high)),
        "shape": normal_distance(errors / spread),
        "third_moment": np.mean((p.n * errors) ** 3),
    }
    return cv.Outcome(values, {"shares": np.histogram(errors / spread, BINS)[0] / p.draws})


def cost(p: Parameters) -> cv.Cost:
    return cv.Cost(1e-8 * p.draws * p.n**2 * (1 + p.n / 1000), 40 * p.n**2 + 100 * p.draws)


REGULAR = "average in ('edge', 'triangle', '4-cycle')"
LARGE = f"{REGULAR} and n >= 256"
BALANCED, RANDOM = "average == 'balanced'", "average == 'random_graphon'"
COVERAGE_TOLERANCE = 0.025
CHECKS = [
    cv.Check(
        "clt",
        "rate",
        "The standard deviation of F_n falls as 1/√n.",
        cv.slope_rule("spread", (-0.7, -0.4)),
        where=REGULAR,
        control=BALANCED,
    ),
    cv.Check(
        "clt",
        "variance",
        "n·Var F_n tends to η².",
        cv.near_rule("scaled_variance / eta_squared", 1, tolerance=0.15),
        where=LARGE,
        control=RANDOM,
    ),
    cv.Check(
        "clt",
        "normal",
        "Standardised, F_n is near normal in Wasserstein distance, the noise of a batch included.",
        cv.mean_rule("shape", (-np.inf, 0.13)),
        where=LARGE,
        control=f"{BALANCED} and n >= 64",
    ),
    cv.Check(
        "clt",
        "eta",
        "The estimate of η² from a single graph tends to η².",
        cv.near_rule("estimated_variance / eta_squared", 1, tolerance=0.15),
        where=LARGE,
    ),
    cv.Check(
        "clt",
        "coverage",
        "The 95% interval from a single graph covers E f.",
        cv.near_rule("coverage", 0.95, COVERAGE_TOLERANCE),
        where=LARGE,
        control=RANDOM,
    ),
    cv.Check(
        "clt",
        "degenerate_variance",
        "In the balanced block model, n²·Var F_n tends to 0.5.",
        cv.near_rule("n * scaled_variance", 0.5, tolerance=0.05),
        where=BALANCED,
        form="corrected",
    ),
    cv.Check(
        "clt",
        "degenerate_skewness",
        "In the balanced block model, the skewness of F_n tends to 1.448.",
        cv.near_rule("third_moment / 0.5 ** 1.5", 0.512 / 0.5**1.5, tolerance=0.25),
        where=BALANCED,
        form="corrected",
    ),
]


def draw(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    shapes, spreads, coverage = cv.panels(figure, 1, 3, aspect=1.0)[0]
    rows = rows[rows.eval(f"{REGULAR} or (role == 'control' and {BALANCED})")]
    tables = [lines(spreads, rows, "spread", "average", NAMES)]
    regular, centres = rows[rows["role"] == "check"], (BINS[1:] + BINS[:-1]) / 2
    tables.append(lines(coverage, regular, "coverage", "average", NAMES, log=False))
    for (role, name), group in rows.groupby(["role", "average"]):
        largest = group[group["n"] == group["n"].max()]
        density = np.mean([arrays["shares"] for arrays in largest["arrays"]], axis=0) / np.diff(
            BINS
        )
        style = CONTROL if role == "control" else {"color": f"C{list(NAMES).index(str(name))}"}
        shapes.plot(centres, density, **style)
        if role == "check":
            sizes = np.unique(group["n"])
            spreads.plot(sizes, np.sqrt(MOMENTS[str(name)][1] / sizes), **TARGET)
        tables.append(pd.DataFrame({"series": name, "z": centres, "density": density}))
    shapes.plot(BINS, np.exp(-(BINS**2) / 2) / np.sqrt(2 * np.pi), label="Limit", **TARGET)
    shapes.set(xlabel="Standardised $F_n$", ylabel="Density")
    spreads.set_ylabel("Standard deviation of $F_n$")
    coverage.axhline(0.95, **TARGET)
    coverage.axhspan(0.95 - COVERAGE_TOLERANCE, 0.95 + COVERAGE_TOLERANCE, color="0.92", zorder=0)
    coverage.set_ylabel("Coverage of the 95% interval")
    cv.legend_below(figure, columns=5)
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "clt",
        "Left: the law of the standardised motif density at the largest n, against N(0, 1); the "
        "balanced block model is skewed. Centre: its standard deviation, against η/√n. Right: how "
        "often the interval from one graph covers E f; the band is the check's tolerance. Bars "
        "are 95% intervals.",
        draw,
        across=("average", "n", "draws"),
        arrays=True,
    )
]
RATES = [cv.Rate("spread", -0.5, where=REGULAR), cv.Rate("spread", -1.0, where=BALANCED)]
