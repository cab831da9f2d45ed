"""How fast a group average becomes normal."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from .common import TARGET, lines, normal_distance
from .laws import MOST_DRAWS, batch_sizes, dense_law, densities

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CLAIMS = {
    "berry_esseen": "If the effects on f of swapping each vertex are summable, F_n has a finite "
    "asymptotic variance, and its Wasserstein distance to the normal law falls as a power of n: "
    "as 1/√n for a function of a few vertices."
}
METHODS = (
    "Each replicate draws a batch of averages, standardises them by their exact mean and standard "
    "deviation at that n, and stores their Wasserstein distance to N(0, 1). They are edge "
    "densities under w = uv, or under the balanced block model (0.9, 0.1), or averages of "
    "f = Σ i^(−β)·X_i over centred exponential X_i. That average is the mean of X_1 … X_n times "
    "Σ_{i≤n} i^(−β), plus the terms beyond n: 16 of those are drawn, and the rest is replaced by "
    "a normal variable of the same variance."
)
MEASURES = ["distance", "floor", "scaled_variance"]
EDGE_CONSTANT = np.sqrt(3) / 6 * 4 * np.exp(-0.5) / np.sqrt(2 * np.pi)
"""0.279: Edgeworth's term has L¹ norm 4φ(1)·skewness/6, and the skewness is √(3/n)."""
_TERMS = 16


@dataclass(frozen=True)
class Parameters:
    average: Literal["edge", "balanced", "nonlocal"] = "edge"
    n: int = 32
    beta: float = 2.0
    draws: int = 100_000

    def __post_init__(self) -> None:
        cv.check_count("n", self.n, least=2, most=1024)
        cv.check_count("draws", self.draws, least=10, most=MOST_DRAWS)
        if not 0.5 < self.beta <= 20:
            raise cv.InputError(f"beta must be above 1/2 and at most 20, not {self.beta}")
        if self.average != "nonlocal" and self.beta != Parameters.beta:
            raise cv.Impossible("beta applies only to the nonlocal average")


def product_edges(n: int, draws: int, rng: np.random.Generator) -> np.ndarray:
    """Edge densities under w = uv, several times faster than by building each graph."""
    counts = []
    for count in batch_sizes(draws, 4 * n):
        u, edges = rng.random((n, count), np.float32), np.zeros(count, np.int32)
        for vertex in range(1, n):
            linked = rng.random((vertex, count), np.float32) < u[vertex] * u[:vertex]
            edges += linked.sum(axis=0, dtype=np.int16)
        counts.append(edges)
    return np.concatenate(counts) / (n * (n - 1) / 2)


def _errors(p: Parameters, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """F_n − E f in each draw, and its exact variance."""
    from scipy.special import zeta

    dyads = p.n * (p.n - 1) / 2
    if p.average == "edge":
        # Hoeffding's formula: two dyads at one vertex have covariance 1/48.
        return product_edges(p.n, p.draws, rng) - 1 / 4, (2 * (p.n - 2) / 48 + 3 / 16) / dyads
    if p.average == "balanced":
        return densities(dense_law("blocks"), "edge", p.n, p.draws, rng) - 1 / 2, 1 / 4 / dyads
    weights = np.arange(1.0, p.n + _TERMS + 1) ** -p.beta
    head = weights[: p.n].sum()
    errors = head * (rng.gamma(p.n, size=p.draws) / p.n - 1)
    errors += sum(weight * (rng.exponential(size=p.draws) - 1) for weight in weights[p.n :])
    errors += rng.normal(0, np.sqrt(zeta(2 * p.beta, len(weights) + 1)), p.draws)
    return errors, head**2 / p.n + zeta(2 * p.beta, p.n + 1)


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    errors, variance = _errors(p, np.random.default_rng(seed))
    values = {"distance": normal_distance(errors / np.sqrt(variance)), "floor": 1.29 / p.draws**0.5}
    return cv.Outcome(values | {"scaled_variance": p.n * np.mean(errors**2)})


def cost(p: Parameters) -> cv.Cost:
    each = {"edge": 2e-9 * p.n**2, "balanced": 1e-8 * p.n**2, "nonlocal": 2e-7}[p.average]
    return cv.Cost(p.draws * each, 60 * p.draws)


CHECKS = [
    cv.Check(
        "berry_esseen",
        "rate",
        "Where η > 0, the Wasserstein distance to the normal law falls as 1/√n. For a non-local f "
        "that is faster than the slides' bound requires.",
        cv.slope_rule("distance", (-0.65, -0.35)),
        control="average == 'balanced'",
    ),
    cv.Check(
        "berry_esseen",
        "constant",
        "For edges under w = uv, √n times the distance is within 10% of 0.279.",
        cv.near_rule(f"n ** 0.5 * distance / {EDGE_CONSTANT:.4f}", 1, tolerance=0.1),
        where="average == 'edge' and n >= 16",
    ),
    cv.Check(
        "berry_esseen",
        "summable",
        "For a non-local f with summable weights, n·Var F_n levels off.",
        cv.slope_rule("scaled_variance", (-0.1, 0.1)),
        where="average == 'nonlocal'",
        control="average == 'nonlocal'",
    ),
]


def draw(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    left, right = cv.panels(figure, 1, 2)[0]
    names = {"edge": "Edges, $w = uv$", "balanced": "Balanced blocks"}
    names |= {
        f"{beta:g}": rf"Non-local $f$, $\beta = {beta:g}$" for beta in sorted({*rows["beta"]})
    }
    is_sum = rows["average"] == "nonlocal"
    rows = rows.assign(line=rows["average"].mask(is_sum, rows["beta"].map("{:g}".format)))
    tables = [
        lines(left, rows[~is_sum | (rows["role"] == "check")], "distance", "line", names),
        lines(right, rows[is_sum], "scaled_variance", "line", names),
    ]
    sizes = np.unique(rows["n"])
    left.plot(sizes, EDGE_CONSTANT / np.sqrt(sizes), label=r"$0.279/\sqrt{n}$", **TARGET)
    left.axhline(rows["floor"].min(), color="0.8", label="Noise floor of a batch")
    cv.log_axes(left, sizes)
    left.set_ylabel("Wasserstein distance to $N(0, 1)$")
    right.set_ylabel(r"$n\,\mathrm{Var}\,F_n$")
    cv.legend_below(figure)
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "berry_esseen",
        "Left: the distance of the standardised average to the normal law; r normal draws would "
        "give the floor 1.29/√r, shown for the largest batch. The lines of the non-local "
        "f = Σ i^(−β)·X_i overlap. Right: its n·Var F_n levels off if β > 1, and grows as ln²n at "
        "β = 1. Bars are 95% intervals.",
        draw,
        across=("average", "n", "beta", "draws"),
    )
]
RATES = [cv.Rate("distance", -0.5, where="role == 'check'")]
