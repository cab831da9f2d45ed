"""Uniform subsamples of a growing population converge in law."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from .common import lines
from .laws import MAX_DENSE, MAX_DRAWS, dense_law, fresh, pattern_counts
from .rules import falls_rule

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERSION = 1
CLAIMS = {
    "subsampling": "As the population grows, k uniform vertices of it tend in law to a graph drawn "
    "from a graphon, and k uniform entries of a sequence to an independent sample, provided that "
    "the limit exists."
}
METHODS = (
    "Each replicate draws a population of size n and subsamples 3 vertices or entries from it many "
    "times. It stores the total variation distance from the frequencies of the 8 labelled patterns "
    "to their exact limit. In the control, entry i is 1 when ⌊log₂ i⌋ is odd and two vertices are "
    "joined when both are 1: the share of ones swings between 1/3 and 2/3, so no limit exists, "
    "and the distance is taken to the law of a share of 1/2."
)
MEASURES = ["distance"]
NAMES = {
    "sequence": "Bernoulli sequence",
    "product": "Graphon $w = uv$",
    "blocks": "Block model",
    "oscillating": "Oscillating frequencies",
}


@dataclass(frozen=True)
class Parameters:
    population: Literal["sequence", "product", "blocks", "oscillating"] = "product"
    n: int = 64
    draws: int = 20_000

    def __post_init__(self) -> None:
        cv.check_count("n", self.n, least=3, most=MAX_DENSE)
        cv.check_count("draws", self.draws, most=MAX_DRAWS)


def limit(population: str) -> np.ndarray:
    """The probabilities of the 8 patterns. Two Gauss points integrate w = uv exactly."""
    bits = np.arange(8)[:, None] >> np.arange(3) & 1
    if population == "sequence":
        return np.where(bits, 0.3, 0.7).prod(axis=1)
    points = 0.5 + np.array([-0.5, 0.5]) / np.sqrt(3)
    w = {
        "product": np.outer(points, points),
        "blocks": np.array([[0.9, 0.1], [0.1, 0.9]]),
        "oscillating": np.array([[0.0, 0.0], [0.0, 1.0]]),
    }[population]
    factors = np.stack([1 - w, w])
    return np.array([np.einsum("ab,ac,bc", *factors[pattern]) / 8 for pattern in bits])


def rival_limit(population: str) -> np.ndarray:
    """The same density, but independent edges; for the sequence, a Pólya urn of concentration 3."""
    ones = (np.arange(8)[:, None] >> np.arange(3) & 1).sum(axis=1)
    density = limit(population) @ ones / 3
    if population != "sequence":
        return density**ones * (1 - density) ** (3 - ones)
    from scipy.special import beta

    prior = 3 * density, 3 * (1 - density)
    return beta(prior[0] + ones, prior[1] + 3 - ones) / beta(*prior)


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    rng = np.random.default_rng(seed)
    if p.population == "sequence":
        entries = rng.choice(rng.random(p.n) < 0.3, (p.draws, 3))
        counts = np.bincount(entries @ [1, 2, 4], minlength=8)
    else:
        if p.population == "oscillating":
            ones = np.log2(np.arange(1, p.n + 1)).astype(int) % 2 == 1
            graph = np.outer(ones, ones) & ~np.eye(p.n, dtype=bool)
        else:
            graph = dense_law(p.population).sample(p.n, seed=fresh(rng)).adjacency
        drawn = cv.UniformVertices(3).sample_many(graph, count=p.draws, seed=fresh(rng))
        counts = pattern_counts(drawn.adjacencies())
    laws = {"distance": limit(p.population), "rival_distance": rival_limit(p.population)}
    return cv.Outcome(
        {name: np.abs(counts / p.draws - law).sum() / 2 for name, law in laws.items()}
    )


def cost(p: Parameters) -> cv.Cost:
    return cv.Cost(4e-7 * p.draws + 4e-8 * p.n**2, 400 * p.draws + 40 * p.n**2)


HAS_LIMIT = {"the limit exists": "population != 'oscillating'"}
CHECKS = [
    cv.Check(
        "subsampling",
        "rate",
        "The distance from the law of the subsample to its limit falls as a power of n.",
        falls_rule("distance"),
        control=True,
        form="beyond",
        hypotheses=HAS_LIMIT,
    ),
    cv.Check(
        "subsampling",
        "limit",
        "The law of the subsample tends to the graphon's, or to that of an independent sample.",
        cv.limit_rule("distance", 0, tolerance=0.05),
        control=True,
        hypotheses=HAS_LIMIT,
        rivals=[
            cv.Rival("a law of equal density and other dependence", {"distance": "rival_distance"})
        ],
    ),
]


def draw(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    ax = cv.panels(figure)[0, 0]
    table = lines(ax, rows, "distance", "population", NAMES, slopes=True)
    ax.axhline(rows["draws"].max() ** -0.5, color="0.8", label="Noise floor of a batch")
    ax.set(xlabel="Population size $n$", ylabel="Total variation to the limit")
    cv.legend_below(figure, columns=2)
    return table


FIGURES = [
    cv.Plot(
        "subsampling",
        "The distance from the law of 3 uniform vertices or entries to its limit, with 95% "
        "intervals. Its mean cannot fall below the noise of the draws, about 1/√draws, which "
        "flattens the block model's slope. The control has no limit, and is measured from the "
        "law at the middle of its swing.",
        draw,
        across=("population", "n", "draws"),
    )
]
RATES = [cv.Rate("distance", -0.5, where="population in ('sequence', 'product')")]
