"""The law of large numbers for group averages."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from .common import lines
from .laws import MAX_DENSE, batch_sizes, dense_law, fresh, random_product
from .rules import falls_rule, of_batches

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERSION = 1
CLAIMS = {
    "lln": "The group average F_n(f, X) tends in probability to E f(X). The slides put conditions "
    "on f and on the sets averaged over, but do not ask that X be ergodic. Under a random graphon "
    "w it is not, and the limit is E[f | w]."
}
METHODS = (
    "Each replicate draws a batch of objects of size n and stores the mean of min(1, |F_n − E f|), "
    "which tends to zero exactly when F_n converges in probability. The objects are exponential "
    "sequences; graphs from w = uv, with edge and triangle density; a latent sphere, with its "
    "log-likelihood at the true positions; a stationary AR(1) sequence with ρ = 1/2, averaged over "
    "shifts; the random graphon c·uv with c uniform; and Cauchy sequences, centred at their "
    "median. The control averages the same objects over sets that do not grow: runs of 8 indices."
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
SHORT = 8


@dataclass(frozen=True)
class Parameters:
    average: Literal[
        "sequence", "edge", "triangle", "loglik", "shifts", "random_graphon", "cauchy"
    ] = "edge"
    n: int = 64
    draws: int = 32

    def __post_init__(self) -> None:
        cv.check_count("n", self.n, least=3, most=MAX_DENSE)
        cv.check_count("draws", self.draws, most=10**8 // self.n)


def expected_loglik() -> float:
    """Minus the mean entropy of a dyad of the sphere, whose angle θ has density sin(θ)/2."""
    nodes, weights = np.polynomial.legendre.leggauss(64)
    angle = (nodes + 1) * np.pi / 2
    logit = 4 - 8 * angle / np.pi
    loglik = logit / (1 + np.exp(-logit)) - np.logaddexp(0, logit)
    return float(weights @ (loglik * np.sin(angle)) * np.pi / 4)


def _sequences(p: Parameters, rng: np.random.Generator) -> np.ndarray:
    """(draws, n) terms, centred."""
    shape = (p.draws, p.n)
    if p.average == "sequence":
        return rng.exponential(size=shape) - 1
    if p.average == "cauchy":
        return rng.standard_cauchy(shape)
    values = rng.standard_normal(shape[::-1])
    for step in range(1, p.n):
        values[step] = RHO * values[step - 1] + np.sqrt(1 - RHO**2) * values[step]
    return values.T


def _graph_errors(p: Parameters, count: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """F_n − E f in ``count`` graphs, and the same in each short run of their vertices."""
    errors = {}
    if p.average == "loglik":
        graphs, _, chances = dense_law("latent_space").sample_many(
            p.n, count=count, seed=fresh(rng)
        )
        stack, mean = np.log(np.where(graphs, chances, 1 - chances)), expected_loglik()
    elif p.average == "random_graphon":
        scales = rng.random(count)
        stack = random_product(scales).sample_many(p.n, count=count, seed=fresh(rng)).adjacency
        mean, errors["given_graphon"] = 1 / 8, _average(p, stack) - scales / 4
    else:
        stack = dense_law("product").sample_many(p.n, count=count, seed=fresh(rng)).adjacency
        mean = 1 / 4 if p.average == "edge" else 1 / 27
    short = min(SHORT, p.n)
    runs = [slice(first, first + short) for first in range(0, p.n - short + 1, short)]
    errors["deviation"] = _average(p, stack) - mean
    errors["short_deviation"] = _average(p, np.concatenate([stack[:, r, r] for r in runs])) - mean
    return errors


def _average(p: Parameters, stack: np.ndarray) -> np.ndarray:
    if p.average == "loglik":
        return stack.sum(axis=(1, 2)) / (stack.shape[1] * (stack.shape[1] - 1))
    return cv.group_average(stack, "triangle" if p.average == "triangle" else "edge").value


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    rng, values = np.random.default_rng(seed), {}
    if p.average in ("sequence", "shifts", "cauchy"):
        terms = _sequences(p, rng)
        errors = {"deviation": terms.mean(axis=1), "short_deviation": terms[:, :SHORT].mean(axis=1)}
    else:
        batches = [_graph_errors(p, count, rng) for count in batch_sizes(p.draws, p.n**2)]
        errors = {name: np.hstack([batch[name] for batch in batches]) for name in batches[0]}
    for name, each in errors.items():
        values[name] = np.abs(each).clip(max=1).mean()
    if p.average == "shifts":
        values["scaled_variance"] = p.n * np.mean(errors["deviation"] ** 2)
    return cv.Outcome(values)


def cost(p: Parameters) -> cv.Cost:
    entries = p.draws * p.n ** (1 if p.average in ("sequence", "shifts", "cauchy") else 2)
    compiled = p.n if p.average == "loglik" else None
    return cv.Cost(2e-8 * entries, 40 * p.n * (p.n + p.draws), compiled)


RANDOM = "average == 'random_graphon'"
CHECKS = [
    cv.Check(
        "lln",
        "converges",
        "In these ergodic examples, the deviation of F_n from E f falls as a power of n.",
        falls_rule("deviation"),
        where=f"not ({RANDOM})",
        control="average == 'cauchy'",
        hypotheses={"f has a mean": "average != 'cauchy'"},
        rivals=[cv.Rival("sets that do not grow", {"deviation": "short_deviation"}, control=True)],
    ),
    cv.Check(
        "lln",
        "random_graphon",
        "Under the random graphon c·uv too, the deviation of F_n from E f falls as a power of n.",
        # F_n tends to c/4, so the mean deviation tends to E|c/4 − 1/8| = 1/16.
        falls_rule("deviation", explained=True),
        where=RANDOM,
        kind="counterexample",
    ),
    cv.Check(
        "lln",
        "given_graphon",
        "Under a random graphon w, the deviation of F_n from E[f | w] falls as a power of n.",
        falls_rule("given_graphon"),
        where=RANDOM,
        form="corrected",
        rivals=[cv.Rival("the centre E f", {"given_graphon": "deviation"}, control=True)],
    ),
    cv.Check(
        "lln",
        "shifts",
        "Over the shifts of an AR(1) sequence, n·Var F_n tends to (1 + ρ)/(1 − ρ) = 3.",
        of_batches(cv.limit_rule, "scaled_variance", (1 + RHO) / (1 - RHO), tolerance=0.2),
        where="average == 'shifts'",
        form="beyond",
        rivals=[
            cv.Rival(
                "the limit 1 of independent terms",
                {"scaled_variance": "3 * scaled_variance"},
                control=True,
            )
        ],
    ),
]


def draw(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    ax = cv.panels(figure)[0, 0]
    tables = [lines(ax, rows, "deviation", "average", NAMES, slopes=True)]
    random = rows[rows.eval(f"{RANDOM} and role == 'check'")]
    names = NAMES | {"random_graphon": r"Random graphon, from $\mathrm{E}[f \mid w]$"}
    tables.append(lines(ax, random, "given_graphon", "average", names, slopes=True, mfc="white"))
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
