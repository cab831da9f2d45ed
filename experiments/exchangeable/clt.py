"""The central limit theorem for group averages, and intervals from a single graph."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from .common import CONTROL, TARGET, lines
from .laws import MAX_DENSE, batch_sizes, dense_law, fresh, random_product
from .rules import law_limit_rule, of_batches

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERSION = 1
CLAIMS = {
    "clt": "For an exchangeable graph, √n·(F_n − E f) tends in law to η·Z. Under a fixed "
    "graphon, η² = k²·Var E[h | U₁] for the symmetrised function h of k vertices. Where η = 0 the "
    "statement still holds, but F_n converges faster, and rescaled it need not be normal. Under a "
    "random graphon w the centre must be E[f | w], and η is random."
}
METHODS = (
    "Each replicate draws a batch of graphs and finds each one's motif density, with the jackknife "
    "estimate of η and the 95% interval from that graph alone. Under w = uv, η² is 1/12 for edges, "
    "4/405 for triangles and 64/32805 for 4-cycles. In the balanced block model (0.9, 0.1) the "
    "edge density has η = 0, and n·(F_n − 1/2) tends to 0.4·(χ²₁ − 1) + N(0, 0.18). Under the "
    "random graphon c·uv with c uniform, η = c/√12, so that √n·(F_n − E[f | w]) tends to the mixed "
    "normal c·Z/√12. Laws are compared by how the draws fall among the limit's deciles."
)
MEASURES = [
    "spread",
    "scaled_variance",
    "estimated_variance",
    "eta_squared",
    "coverage",
]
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
CLASSES = 10


@dataclass(frozen=True)
class Parameters:
    average: Literal["edge", "triangle", "4-cycle", "balanced", "random_graphon"] = "edge"
    n: int = 128
    draws: int = 400

    def __post_init__(self) -> None:
        cv.check_count("n", self.n, least=5, most=MAX_DENSE)
        cv.check_count("draws", self.draws, least=10, most=10**6)


@functools.cache
def deciles(mixed: bool) -> np.ndarray:
    """Of N(0, 1); or of the mixed normal √3·c·Z with c uniform, whose variance is 1 too."""
    from scipy import integrate, optimize, special

    levels = np.arange(1, CLASSES) / CLASSES
    if not mixed:
        return special.ndtri(levels)

    def excess(x: float, level: float) -> float:
        return integrate.quad(lambda c: special.ndtr(x / (np.sqrt(3) * c)), 0, 1)[0] - level

    return np.array([optimize.brentq(excess, -3, 3, (level,)) for level in levels])


def _class_counts(values: np.ndarray, mixed: bool) -> np.ndarray:
    return np.bincount(np.searchsorted(deciles(mixed), values), minlength=CLASSES)


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    rng, (mean, eta_squared), parts = np.random.default_rng(seed), MOMENTS[p.average], []
    is_random = p.average == "random_graphon"
    law = dense_law("blocks" if p.average == "balanced" else "product")
    motif = "edge" if p.average in ("balanced", "random_graphon") else p.average
    for count in batch_sizes(p.draws, p.n**2):
        given_graphon = np.full(count, mean)
        if is_random:
            scales = rng.random(count)
            law, given_graphon = random_product(scales), scales / 4
        graphs = law.sample_many(p.n, count=count, seed=fresh(rng)).adjacency
        found = cv.group_average(graphs, motif)
        parts.append([found.value, found.eta, *found.interval(0.95), given_graphon])
    value, eta, low, high, given_graphon = np.hstack(parts)
    errors = value - mean
    spread = np.sqrt(np.mean(errors**2))
    # The half-width that would be right if the dyads were independent.
    naive = 1.96 * np.sqrt(value * (1 - value) / (p.n * (p.n - 1) / 2))
    values = {
        "spread": spread,
        "scaled_variance": p.n * spread**2,
        "estimated_variance": np.mean(eta**2),
        "eta_squared": eta_squared,
        "coverage": np.mean((low <= mean) & (mean <= high)),
        "naive_coverage": np.mean(np.abs(errors) <= naive),
        "third_moment": np.mean((p.n * errors) ** 3),
    }
    standardised = errors / spread
    if eta_squared > 0:
        standardised = (value - given_graphon) * np.sqrt(p.n / eta_squared)
        values |= cv.spread(
            decile=_class_counts(standardised, mixed=is_random),
            other_decile=_class_counts(standardised, mixed=not is_random),
        )
    return cv.Outcome(values, {"shares": np.histogram(standardised, BINS)[0] / p.draws})


def cost(p: Parameters) -> cv.Cost:
    return cv.Cost(1e-8 * p.draws * p.n**2 * (1 + p.n / 1000), 40 * p.n**2 + 100 * p.draws)


REGULAR = "average in ('edge', 'triangle', '4-cycle')"
BALANCED, RANDOM = "average == 'balanced'", "average == 'random_graphon'"
COVERAGE_TOLERANCE = 0.025
TENDS_IN_LAW = law_limit_rule("decile", tolerance=0.08)
"""The tolerance lies between the 4-cycles' 0.05 at n = 256 and the other law's 0.15."""
OTHER_LAW = {f"decile_{index}": f"other_decile_{index}" for index in range(CLASSES)}
TWICE = cv.Rival("twice η²", {"eta_squared": "2 * eta_squared"}, control=True)
CHECKS = [
    cv.Check(
        "clt",
        "rate",
        "Under a fixed graphon with η > 0, the standard deviation of F_n falls as 1/√n.",
        cv.about_limit(cv.slope_rule("spread", (-0.7, -0.4))),
        where=REGULAR,
        control=BALANCED,
    ),
    cv.Check(
        "clt",
        "variance",
        "Under a fixed graphon, n·Var F_n tends to η².",
        of_batches(cv.limit_rule, "scaled_variance / eta_squared", 1, tolerance=0.15),
        where=REGULAR,
        rivals=[TWICE],
    ),
    cv.Check(
        "clt",
        "normal",
        "Under a fixed graphon, √n·(F_n − E f)/η tends in law to N(0, 1).",
        TENDS_IN_LAW,
        where=REGULAR,
        rivals=[cv.Rival("a mixed normal of equal variance", OTHER_LAW, control=True)],
        needs=["decile_0"],
    ),
    cv.Check(
        "clt",
        "random_graphon",
        "Under the random graphon c·uv too, √n·(F_n − E f) has a limit law, so that the spread of "
        "F_n about E f falls at least as fast as 1/√n.",
        # F_n − E f tends to c/4 − 1/8, which is bounded and not zero.
        cv.about_limit(cv.slope_rule("spread", (-np.inf, -0.4)), explained=True),
        where=RANDOM,
        kind="counterexample",
    ),
    cv.Check(
        "clt",
        "mixed_normal",
        "Under the random graphon w = c·uv, √n·(F_n − E[f | w]) tends in law to η·Z, with the "
        "random η = c/√12.",
        TENDS_IN_LAW,
        where=RANDOM,
        form="corrected",
        rivals=[cv.Rival("a normal of equal variance", OTHER_LAW, control=True)],
        needs=["decile_0"],
    ),
    cv.Check(
        "clt",
        "eta",
        "The estimate of η² from a single graph tends to η².",
        of_batches(cv.limit_rule, "estimated_variance / eta_squared", 1, tolerance=0.15),
        where=REGULAR,
        form="beyond",
        rivals=[TWICE],
    ),
    cv.Check(
        "clt",
        "coverage",
        "The share of the 95% intervals from a single graph that cover E f tends to 0.95.",
        of_batches(cv.limit_rule, "coverage", 0.95, COVERAGE_TOLERANCE),
        where=REGULAR,
        form="beyond",
        rivals=[cv.Rival("the binomial interval", {"coverage": "naive_coverage"}, control=True)],
    ),
    cv.Check(
        "clt",
        "degenerate_variance",
        "In the balanced block model, n²·Var F_n is 0.5·n/(n − 1), and so tends to 0.5.",
        of_batches(cv.near_rule, "(n - 1) * scaled_variance", 0.5, tolerance=0.05, exact=True),
        where=BALANCED,
        form="beyond",
    ),
    cv.Check(
        "clt",
        "degenerate_skewness",
        "In the balanced block model, the third moment of n·(F_n − 1/2) is "
        "0.512·n(n − 2)/(n − 1)², so that the skewness tends to 1.448.",
        # A cube of a χ² is far more skewed than `of_batches` allows for.
        cv.near_rule(
            "third_moment * (n - 1) ** 2 / (n * (n - 2))", 0.512, tolerance=0.09, exact=True
        ),
        where=BALANCED,
        form="beyond",
        hypotheses={"a batch holds 1000 draws, as a third moment needs": "draws >= 1000"},
    ),
]


def draw(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    shapes, spreads, coverage = cv.panels(figure, 1, 3, aspect=1.0)[0]
    rows = rows[(rows["role"] == "control") == rows.eval(BALANCED)]
    tables = [lines(spreads, rows, "spread", "average", NAMES)]
    regular, centres = rows[rows.eval(REGULAR)], (BINS[1:] + BINS[:-1]) / 2
    tables.append(lines(coverage, regular, "coverage", "average", NAMES, log=False))
    for (role, name), group in rows.groupby(["role", "average"]):
        largest = group[group["n"] == group["n"].max()]
        density = np.mean([arrays["shares"] for arrays in largest["arrays"]], axis=0) / np.diff(
            BINS
        )
        style = CONTROL if role == "control" else {"color": f"C{list(NAMES).index(str(name))}"}
        shapes.plot(centres, density, **style)
        if role == "check" and name != "random_graphon":
            sizes = np.unique(group["n"])
            spreads.plot(sizes, np.sqrt(MOMENTS[str(name)][1] / sizes), **TARGET)
        tables.append(pd.DataFrame({"series": name, "z": centres, "density": density}))
    shapes.plot(BINS, np.exp(-(BINS**2) / 2) / np.sqrt(2 * np.pi), label="Limit", **TARGET)
    shapes.set(xlabel="Standardised $F_n$", ylabel="Density")
    spreads.set_ylabel("Spread of $F_n$ about $\\mathrm{E} f$")
    coverage.axhline(0.95, **TARGET)
    coverage.axhspan(0.95 - COVERAGE_TOLERANCE, 0.95 + COVERAGE_TOLERANCE, color="0.92", zorder=0)
    coverage.set_ylabel("Coverage of the 95% interval")
    cv.legend_below(figure, columns=4)
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "clt",
        "Left: the law of the standardised motif density at the largest n, against N(0, 1). The "
        "balanced block model is skewed; the random graphon, centred given the graphon, is a mixed "
        "normal. Centre: the spread about E f, against η/√n. Right: how "
        "often the interval from one graph covers E f; the band is the check's tolerance. A graph "
        "without the motif has no interval, and counts as a miss. Bars are 95% intervals.",
        draw,
        across=("average", "n", "draws"),
        arrays=True,
    )
]
RATES = [cv.Rate("spread", -0.5, where=REGULAR), cv.Rate("spread", -1.0, where=BALANCED)]
