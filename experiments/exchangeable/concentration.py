"""Hoeffding's inequality for group averages."""

from dataclasses import dataclass
from math import comb
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from .laws import MAX_DENSE, MAX_DRAWS, dense_law, densities
from .rules import vector_rival

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERSION = 1
CLAIMS = {
    "concentration": "Group averages concentrate. The slides leave the bound unspecified, so "
    "Hoeffding's is checked: for f in [0, 1] of k vertices under a fixed graphon, "
    "P(|F_n − E f| > ε) ≤ 2·exp(−2⌊n/k⌋ε²)."
}
METHODS = (
    "Each replicate counts how often, in a batch of averages, |F_n − E f| exceeds each of 12 "
    "thresholds. The averages are the mean of fair coins (k = 1); edge and triangle density under "
    "w = uv; and edge density when each vertex joins one clique with probability 3/4, which comes "
    "nearer the bound. The control holds the same draws to the bound with C(n, k) in place of "
    "⌊n/k⌋, as if all terms were independent; for coins, whose terms are, with 2n."
)
MEASURES = ["spread"]
THRESHOLDS = 12
SIZES = {"coins": 1, "edge": 2, "clique": 2, "triangle": 3}
NAMES = {"coins": "Fair coins", "edge": "Edges", "clique": "Clique", "triangle": "Triangles"}


@dataclass(frozen=True)
class Parameters:
    average: Literal["coins", "edge", "clique", "triangle"] = "edge"
    n: int = 48
    terms: Literal["disjoint", "all"] = "disjoint"
    draws: int = 5000

    def __post_init__(self) -> None:
        cv.check_count("n", self.n, least=3, most=MAX_DENSE)
        cv.check_count("draws", self.draws, most=MAX_DRAWS)


def _errors(p: Parameters, rng: np.random.Generator) -> np.ndarray:
    if p.average == "coins":
        return rng.binomial(p.n, 0.5, p.draws) / p.n - 0.5
    if p.average == "clique":
        law = cv.BlockModel([[1, 0], [0, 0]], weights=[3, 1])
        return densities(law, "edge", p.n, p.draws, rng) - 9 / 16
    mean = 1 / 4 if p.average == "edge" else 1 / 27
    return densities(dense_law("product"), p.average, p.n, p.draws, rng) - mean


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    errors, k = _errors(p, np.random.default_rng(seed)), SIZES[p.average]
    terms = p.n // k if p.terms == "disjoint" else comb(p.n, k)
    thresholds = np.geomspace(0.04, 1.6, THRESHOLDS) / np.sqrt(p.n // k)
    tails = cv.spread(
        threshold=thresholds,
        exceeded=(np.abs(errors)[:, None] > thresholds).sum(axis=0),
        bound=2 * np.exp(-2 * terms * thresholds**2),
    )
    return cv.Outcome({"spread": np.sqrt(np.mean(errors**2)), **tails})


def cost(p: Parameters) -> cv.Cost:
    return cv.Cost(1e-8 * p.draws * (10 if p.average == "coins" else p.n**2), 60 * p.draws)


def _too_many_terms(n: int, k: int) -> int:
    return comb(n, k) if k > 1 else 2 * n


def _control_bound(rows: pd.DataFrame) -> np.ndarray:
    terms = _too_many_terms(int(rows["n"].iloc[0]), SIZES[rows["average"].iloc[0]])
    return 2 * np.exp(-2.0 * terms * cv.gather(rows, "threshold") ** 2)


CHECKS = [
    cv.Check(
        "concentration",
        "bound",
        "P(|F_n − E f| > ε) ≤ 2·exp(−2⌊n/k⌋ε²).",
        cv.tail_rule("exceeded", "draws", "bound"),
        form="beyond",
        hypotheses={"the bound counts only disjoint terms": "terms == 'disjoint'"},
        rivals=[vector_rival("the bound with more terms", "bound", THRESHOLDS, _control_bound)],
    )
]


def draw(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    tables = []
    for ax, group in cv.facets(figure, rows, "average", "n", aspect=0.95, sharey=True):
        average, n = group["average"].iloc[0], int(group["n"].iloc[0])
        table = cv.plot_tail(ax, group, "exceeded", "draws", "threshold", {})
        # From near zero, since the control's curve can fall before the first threshold.
        at, k = table["threshold"].max() * np.geomspace(1e-3, 1, 400), SIZES[average]
        for terms, dashes, label in (
            (n // k, "-", r"$2\exp(-2\lfloor n/k \rfloor \varepsilon^2)$"),
            (_too_many_terms(n, k), "--", r"$C(n, k)$ or $2n$ terms (control)"),
        ):
            ax.plot(at, (2 * np.exp(-2 * terms * at**2)).clip(1e-30, 1), dashes, label=label)
        ax.set_title(f"{NAMES[average]}, $k = {k}$, $n = {n}$", y=1)
        ax.minorticks_off()
        ax.set_xlabel(r"$\varepsilon$")
        bound = 2 * np.exp(-2 * (n // k) * table["threshold"] ** 2)
        tables.append(table.assign(bound=bound, average=average, n=n))
    figure.supylabel(r"$P(|F_n - \mathrm{E} f\,| > \varepsilon)$")
    cv.legend_below(figure)
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "concentration",
        "Tail frequencies with exact 95% intervals; thresholds never exceeded are not drawn. They "
        "stay under Hoeffding's bound, and pass the control's curve, which treats all terms as "
        "independent. For coins they are, so there the control doubles the exponent.",
        draw,
        across=("average", "n", "terms", "draws"),
        where="role == 'check'",
    )
]
RATES: list[cv.Rate] = []
