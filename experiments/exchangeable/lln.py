"""The law of large numbers for group averages."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from .common import lines
from .laws import MOST_DENSE, batch_sizes, dense_law, densities, fresh, random_product

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CLAIMS = {
    "lln": "The group average F_n(f, X) tends in probability to E f(X), under conditions that the "
    "slides do not list. One is ergodicity: under a random graphon w the limit is E[f | w]."
}
METHODS = (
    "Each replicate draws a batch of objects of size n and stores the mean of min(1, |F_n − E f|), "
    "which tends to zero exactly when F_n converges in probability. The objects are exponential "
    "sequences; graphs from w = uv, with edge and triangle density; a latent sphere, with its "
    "log-likelihood at the true positions; a stationary AR(1) sequence with ρ = 1/2, averaged over "
    "shifts; the random graphon c·uv with c uniform; and Cauchy sequences, centred at their median."
)
MEASURES = ["deviation", "given_graphon", "scaled_variance"]
NAMES = {
    "sequence": "Exponential sequence",
    "edge": "Edge density",
    "triangle": "Triangle density",
    "loglik": "Log-likelihood",
    "shifts": "AR(1) sequence",
    "random_graphon": "Random graphon",
    "cauchy": "Cauchy sequence",
}
RHO = 0.5


@dataclass(frozen=True)
class Parameters:
    average: Literal[
        "sequence", "edge", "triangle", "loglik", "shifts", "random_graphon", "cauchy"
    ] = "edge"
    n: int = 64
    draws: int = 32

    def __post_init__(self) -> None:
        cv.check_count("n", self.n, least=3, most=MOST_DENSE)
        cv.check_count("draws", self.draws, most=10**8 // self.n)


def expected_loglik() -> float:
    """Minus the mean entropy of a dyad of the sphere, whose angle θ has density sin(θ)/2."""
    nodes, weights = np.polynomial.legendre.leggauss(64)
    angle = (nodes + 1) * np.pi / 2
    logit = 4 - 8 * angle / np.pi
    loglik = logit / (1 + np.exp(-logit)) - np.logaddexp(0, logit)
    return float(weights @ (loglik * np.sin(angle)) * np.pi / 4)


def _errors(p: Parameters, rng: np.random.Generator) -> np.ndarray:
    """F_n − E f in each draw."""
    shape = (p.draws, p.n)
    if p.average == "sequence":
        return rng.exponential(size=shape).mean(axis=1) - 1
    if p.average == "cauchy":
        return rng.standard_cauchy(shape).mean(axis=1)
    if p.average == "shifts":
        values = rng.standard_normal(shape[::-1])
        for step in range(1, p.n):
            values[step] = RHO * values[step - 1] + np.sqrt(1 - RHO**2) * values[step]
        return values.mean(axis=0)
    if p.average == "loglik":
        law, totals = dense_law("latent_space"), []
        for count in batch_sizes(p.draws, p.n**2):
            graphs, _, chances = law.sample_many(p.n, count=count, seed=fresh(rng))
            totals.append(np.log(np.where(graphs, chances, 1 - chances)).sum(axis=(1, 2)))
        return np.concatenate(totals) / (p.n * (p.n - 1)) - expected_loglik()
    mean = 1 / 4 if p.average == "edge" else 1 / 27
    return densities(dense_law("product"), p.average, p.n, p.draws, rng) - mean


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    rng, values = np.random.default_rng(seed), {}
    if p.average == "random_graphon":
        scales = [rng.random(count) for count in batch_sizes(p.draws, p.n**2)]
        found = np.hstack([densities(random_product(c), "edge", p.n, len(c), rng) for c in scales])
        errors = found - 1 / 8
        values["given_graphon"] = np.abs(found - np.hstack(scales) / 4).mean()
    else:
        errors = _errors(p, rng)
    if p.average == "shifts":
        values["scaled_variance"] = p.n * np.mean(errors**2)
    return cv.Outcome({"deviation": np.abs(errors).clip(max=1).mean(), **values})


def cost(p: Parameters) -> cv.Cost:
    entries = p.draws * p.n ** (1 if p.average in ("sequence", "shifts", "cauchy") else 2)
    return cv.Cost(2e-8 * entries, 40 * p.n * (p.n + p.draws), p.average == "loglik" and p.n)


FALLS = (-np.inf, -0.25)
CHECKS = [
    cv.Check(
        "lln",
        "converges",
        "In these ergodic examples, the deviation of F_n from E f falls as a power of n.",
        cv.slope_rule("deviation", FALLS),
        where="average != 'random_graphon'",
        control=True,
    ),
    cv.Check(
        "lln",
        "given_graphon",
        "Under a random graphon w, the deviation of F_n from E[f | w] falls as a power of n.",
        cv.slope_rule("given_graphon", FALLS),
        where="average == 'random_graphon'",
        form="corrected",
    ),
    cv.Check(
        "lln",
        "shifts",
        "Over the shifts of an AR(1) sequence, n·Var F_n tends to (1 + ρ)/(1 − ρ) = 3.",
        cv.near_rule("scaled_variance", (1 + RHO) / (1 - RHO), tolerance=0.2),
        where="average == 'shifts' and n >= 128",
    ),
]


def draw(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    ax = cv.panels(figure)[0, 0]
    is_corrected = (rows["average"] == "random_graphon") & (rows["role"] == "check")
    tables = [lines(ax, rows[~is_corrected], "deviation", "average", NAMES, slopes=True)]
    names = NAMES | {"random_graphon": r"Random graphon, from $\mathrm{E}[f \mid w]$"}
    tables.append(lines(ax, rows[is_corrected], "given_graphon", "average", names, slopes=True))
    ax.set(xlabel="Size $n$", ylabel=r"Mean of $\min(1, |F_n - \mathrm{E} f\,|)$")
    cv.legend_below(figure, columns=2)
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "lln",
        "The deviation of a group average from its mean, with 95% intervals. All points of a "
        "sphere are alike, so its log-likelihood has η = 0 and converges as 1/n.",
        draw,
        across=("average", "n", "draws"),
    )
]
RATES = [
    cv.Rate("deviation", -0.5, where="average in ('sequence', 'edge', 'triangle', 'shifts')"),
    # All points of a sphere are alike, so its log-likelihood has η = 0.
    cv.Rate("deviation", -1.0, where="average == 'loglik'"),
]
