"""How fast a group average becomes normal."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from .common import TARGET, lines, normal_distance
from .laws import MAX_DRAWS, batch_sizes, dense_law, densities

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERSION = 1
CLAIMS = {
    "berry_esseen": "If the effects c_i on f of swapping each vertex i are summable, the "
    "Wasserstein distance from √n·(F_n − E f)/η to the normal law is of order at most the least, "
    "over k, of k²/√n + Σ_{i>k} c_i."
}
METHODS = (
    "Each replicate draws a batch of averages and stores their Wasserstein distance to N(0, 1) "
    "twice: divided by η/√n, as on the slides (eta_distance), and by their exact standard "
    "deviation at that n (distance). They are edge densities under w = uv, or under the balanced "
    "block model (0.9, 0.1), or averages of f = Σ i^(−β)·X_i over centred exponential X_i, for "
    "which η = ζ(β). That average is the mean of X_1 … X_n times Σ_{i≤n} i^(−β), plus the terms "
    "beyond n: 16 of those are drawn, and the rest is replaced by a normal variable of the same "
    "variance."
)
MEASURES = ["eta_distance", "bound", "distance", "floor", "scaled_variance"]
EDGE_CONSTANT = np.sqrt(3) / 6 * 4 * np.exp(-0.5) / np.sqrt(2 * np.pi)
"""0.279: Edgeworth's term has L¹ norm 4φ(1)·skewness/6, and the skewness is √(3/n)."""
NOISE_CONSTANT = 1.29
"""r normal draws lie about 1.29/√r from their own law."""
_TERMS = 16


@dataclass(frozen=True)
class Parameters:
    average: Literal["edge", "balanced", "nonlocal"] = "edge"
    n: int = 32
    beta: float = 2.0
    draws: int = 100_000

    def __post_init__(self) -> None:
        cv.check_count("n", self.n, least=2, most=1024)
        cv.check_count("draws", self.draws, least=10, most=MAX_DRAWS)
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


def variances_and_bound(p: Parameters) -> tuple[float, float, float] | None:
    """η², Var f, and the slides' bound without its constant; None unless 0 < η < ∞."""
    from scipy.special import zeta

    # Beyond k = n, a further term saves less than it costs.
    k = np.arange(1, p.n + 1)
    if p.average == "edge":
        # Swapping either end of the edge changes it by 2·(1/4 − 1/12) in mean square.
        variances, rest = (1 / 12, 3 / 16), np.where(k == 1, np.sqrt(1 / 3), 0)
    elif p.average == "nonlocal" and p.beta > 1:
        variances = zeta(p.beta) ** 2, zeta(2 * p.beta)
        rest = np.sqrt(2) * zeta(p.beta, k + 1)
    else:
        return None
    return *variances, (k**2 / np.sqrt(p.n) + rest).min()


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    errors, variance = _errors(p, np.random.default_rng(seed))
    values: dict[str, float | None] = {
        "eta_distance": None,
        "naive_distance": None,
        "bound": None,
        "distance": normal_distance(errors / np.sqrt(variance)),
        "floor": NOISE_CONSTANT / np.sqrt(p.draws),
        "scaled_variance": p.n * np.mean(errors**2),
    }
    if found := variances_and_bound(p):
        eta_squared, own_variance, values["bound"] = found
        values["eta_distance"] = normal_distance(errors * np.sqrt(p.n / eta_squared))
        values["naive_distance"] = normal_distance(errors * np.sqrt(p.n / own_variance))
    return cv.Outcome(values)


def cost(p: Parameters) -> cv.Cost:
    each = {"edge": 2e-9 * p.n**2, "balanced": 1e-8 * p.n**2, "nonlocal": 2e-7}[p.average]
    return cv.Cost(p.draws * each, 60 * p.draws)


NONLOCAL = "average == 'nonlocal'"
SUMMABLE = {"the effects of swaps are summable": "beta > 1"}
HYPOTHESES = SUMMABLE | {"η > 0": "average != 'balanced'"}
CHECKS = [
    cv.Check(
        "berry_esseen",
        "bound",
        "The distance from √n·(F_n − E f)/η to the normal law falls at least as fast as the "
        "slides' bound.",
        cv.about_limit(cv.slope_rule("eta_distance / bound", (-np.inf, 0))),
        hypotheses=HYPOTHESES,
        rivals=[cv.Rival("Var f in place of η²", {"eta_distance": "naive_distance"}, control=True)],
        needs=["eta_distance"],
    ),
    cv.Check(
        "berry_esseen",
        "nonlocal_term",
        "For 1 < β < 3/2, that distance falls only as n^(1 − β): the bound needs a non-local term.",
        cv.about_limit(cv.slope_rule("eta_distance * n ** (beta - 1)", (-0.05, 0.05))),
        where=f"{NONLOCAL} and 1 < beta < 1.5",
        form="beyond",
        rivals=[cv.Rival("the exact deviation", {"eta_distance": "distance"}, control=True)],
        needs=["eta_distance"],
    ),
    cv.Check(
        "berry_esseen",
        "rate",
        "With the exact standard deviation at that n in place of η/√n, the distance falls as 1/√n "
        "in these examples, with no non-local term.",
        cv.about_limit(cv.slope_rule("distance", (-0.65, -0.35))),
        control="average == 'balanced'",
        form="corrected",
        hypotheses=HYPOTHESES,
    ),
    cv.Check(
        "berry_esseen",
        "constant",
        "For edges under w = uv and the exact standard deviation, √n times the distance tends to "
        "0.279.",
        cv.limit_rule(f"n ** 0.5 * distance / {EDGE_CONSTANT:.4f}", 1, tolerance=0.1, skewness=1),
        where="average == 'edge'",
        form="beyond",
    ),
    cv.Check(
        "berry_esseen",
        "summable",
        "For a non-local f with summable weights, n·Var F_n levels off.",
        cv.about_limit(cv.slope_rule("scaled_variance", (-0.1, 0.1))),
        where=NONLOCAL,
        control=NONLOCAL,
        hypotheses=SUMMABLE,
    ),
]


def draw(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    slides, exact, variance = cv.panels(figure, 1, 3, aspect=1.0)[0]
    # Controls are grey and come last, which leaves the colours to the rest.
    betas = sorted({*rows["beta"]}, key=lambda beta: (beta == 1, beta))
    names = {f"{beta:g}": rf"Non-local $f$, $\beta = {beta:g}$" for beta in betas}
    names = {"edge": "Edges, $w = uv$", **names, "balanced": "Balanced blocks"}
    is_sum = rows["average"] == "nonlocal"
    rows = rows.assign(line=rows["average"].mask(is_sum, rows["beta"].map("{:g}".format)))
    rows = rows.assign(eta_distance=rows.get("eta_distance", np.nan))
    tables = [
        lines(slides, rows.dropna(subset="eta_distance"), "eta_distance", "line", names),
        lines(exact, rows[~is_sum | (rows["role"] == "check")], "distance", "line", names),
        lines(variance, rows[is_sum], "scaled_variance", "line", names),
    ]
    sizes = np.unique(rows["n"])
    for ax, title in ((slides, r"Divided by $\eta/\sqrt{n}$"), (exact, "By the exact deviation")):
        ax.plot(sizes, EDGE_CONSTANT / np.sqrt(sizes), label=r"$0.279/\sqrt{n}$", **TARGET)
        ax.axhline(rows["floor"].min(), color="0.8", label="Noise floor of a batch")
        cv.log_axes(ax, sizes)
        ax.set_title(title, y=1)
    exact.sharey(slides)
    slides.set_ylabel("Wasserstein distance to $N(0, 1)$")
    variance.set_ylabel(r"$n\,\mathrm{Var}\,F_n$")
    cv.legend_below(figure)
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "berry_esseen",
        "Left: the distance of the slides' statistic to the normal law. For the non-local "
        "f = Σ i^(−β)·X_i it falls as n^(1 − β) when β < 3/2. Centre: divided by the exact "
        "deviation, those lines coincide. r normal draws would give the floor 1.29/√r, shown for "
        "the largest batch. Right: n·Var F_n tends to ζ(β)² if β > 1, slowly for β near 1, and "
        "grows as ln²n at β = 1. Bars are 95% intervals.",
        draw,
        across=("average", "n", "beta", "draws"),
    )
]
RATES = [
    cv.Rate(
        "eta_distance",
        lambda rows: np.maximum(1 - cv.evaluate(rows, "beta"), -0.5),
        where="role == 'check'",
    ),
    cv.Rate("distance", -0.5, where="role == 'check' and average != 'balanced'"),
]
