"""Minibatches from the sampler that defines a risk give unbiased gradients of it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from . import enumeration as exact
from .common import CONTROL, diagonal
from .laws import fresh
from .rules import of_batches, zeros_rule

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERSION = 1
CLAIMS = {
    "unbiased_gradients": "An embedding such as node2vec minimises the expected loss on a random "
    "subgraph, and stochastic gradients from the same sampler are unbiased for that risk."
}
METHODS = (
    "The graph has 18 vertices, with fixed vectors in two dimensions. Each replicate averages the "
    "gradients of the cross-entropy that training would take on draws minibatches of 64 "
    "subsamples. The exact gradient is found apart, by listing every possible subsample. The bias "
    "is their difference, over the largest entry of the exact gradient. The samplers are 4 uniform "
    "vertices; p-sampling at 0.3; a neighbourhood of radius 1; 3 uniform edges; a walk of 4 steps; "
    "and node2vec's walk with p = 1/4, q = 4 and a window of 2. The last three add negatives. "
    "The control holds the same minibatches to another sampler's risk: that of uniform edges for "
    "the first three, and of uniform vertices for the rest."
)
MEASURES = ["largest_bias", "cosine", "risk_ratio"]
NAMES = {
    "vertices": "Uniform vertices",
    "p_sampling": "$p$-sampling",
    "neighbourhood": "Neighbourhoods",
    "edges": "Uniform edges",
    "walk": "Random walks",
    "node2vec": "node2vec",
}
BATCH = 64
INDUCED = ("vertices", "p_sampling", "neighbourhood")


@dataclass(frozen=True)
class Parameters:
    sampler: Literal["vertices", "p_sampling", "neighbourhood", "edges", "walk", "node2vec"] = (
        "vertices"
    )
    risk: Literal["own", "vertices"] = "own"
    draws: int = 160

    def __post_init__(self) -> None:
        cv.check_count("draws", self.draws, most=10**5)


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    sampler = {
        "vertices": cv.UniformVertices(exact.SIZE),
        "p_sampling": cv.PSampling(exact.P),
        "neighbourhood": cv.Neighbourhood(1),
        "edges": cv.UniformEdges(exact.EDGES),
        "walk": cv.RandomWalk(exact.STEPS),
        "node2vec": cv.RandomWalk(exact.STEPS, exact.WINDOW, exact.RETURN, exact.OUTWARD),
    }[p.sampler]
    rng, risk = np.random.default_rng(seed), cv.EmpiricalRisk(exact.graph(), sampler)
    vectors = np.cos(np.outer(np.arange(exact.VERTICES), [1.0, 2.3]) + 0.5)
    drawn = [risk.estimate(vectors, count=BATCH, seed=fresh(rng)) for _ in range(p.draws)]
    value, mean = (np.mean(part, axis=0) for part in zip(*drawn, strict=True))
    true_value, true = exact.exact_risk(p.sampler if p.risk == "own" else p.risk, vectors)
    other_value, other = exact.exact_risk("edges" if p.sampler in INDUCED else "vertices", vectors)
    mean, true = mean.ravel() / np.abs(true).max(), true.ravel() / np.abs(true).max()
    values = {
        "largest_bias": np.abs(mean - true).max(),
        "cosine": mean @ true / np.sqrt((mean @ mean) * (true @ true)),
        "risk_ratio": value / true_value,
        "other_risk_ratio": value / other_value,
    }
    # The other gradient is scaled too, so that only its direction sets it apart.
    other_bias = mean - other.ravel() / np.abs(other).max()
    return cv.Outcome(values | cv.spread(bias=mean - true, exact=true, other_bias=other_bias))


def cost(p: Parameters) -> cv.Cost:
    return cv.Cost(1e-3 * p.draws, 2e8, p.sampler)


SAME_SAMPLER = {"the risk is the sampler's own": "risk == 'own' or sampler == 'vertices'"}
OTHER_RISK = "another sampler's risk"
CHECKS = [
    cv.Check(
        "unbiased_gradients",
        "gradient",
        "The mean minibatch gradient is the gradient of the enumerated risk.",
        zeros_rule("bias", tolerance=0.05),
        control=True,
        kind="construction",
        hypotheses=SAME_SAMPLER,
        rivals=[
            cv.Rival(
                OTHER_RISK,
                {f"bias_{entry}": f"other_bias_{entry}" for entry in range(2 * exact.VERTICES)},
                control=True,
            )
        ],
    ),
    cv.Check(
        "unbiased_gradients",
        "risk",
        "The mean minibatch loss is the enumerated risk.",
        of_batches(cv.near_rule, "risk_ratio", 1, tolerance=0.04, exact=True),
        kind="construction",
        hypotheses=SAME_SAMPLER,
        rivals=[cv.Rival(OTHER_RISK, {"risk_ratio": "other_risk_ratio"}, control=True)],
    ),
]


def draw(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    left, right = cv.panels(figure, 1, 2)[0]
    tables = []
    for (sampler, risk), group in rows.groupby(["sampler", "risk"]):
        bias, true = cv.gather(group, "bias"), cv.gather(group, "exact")[0]
        mean, error = true + bias.mean(axis=0), pd.DataFrame(bias).sem().to_numpy()
        place, label = list(NAMES).index(str(sampler)), NAMES[str(sampler)]
        style = {"color": f"C{place}", "marker": "os^Dv<"[place], "label": label}
        if risk != "own":
            style |= CONTROL | {"label": f"{label}, vertex risk (control)"}
        else:
            right.plot(true, (mean - true) / error, **style | {"linestyle": ""})
        left.plot(true, mean, **style | {"linestyle": ""})
        columns = {"sampler": sampler, "risk": risk, "exact": true, "mean": mean, "se": error}
        tables.append(pd.DataFrame(columns))
    diagonal(left)
    right.axhspan(-2, 2, color="0.92", zorder=0)
    left.set(xlabel="Exact gradient", ylabel="Mean minibatch gradient")
    right.set(xlabel="Exact gradient", ylabel="Difference, in standard errors")
    cv.legend_below(figure)
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "unbiased_gradients",
        "Each point is one coordinate of the gradient, scaled by the largest exact one. Left: the "
        "line is equality. Right: the same differences, without the control. Of unbiased "
        "coordinates, a little over 5% are expected outside the band of two standard errors.",
        draw,
        across=("sampler", "risk", "draws"),
    )
]
RATES: list[cv.Rate] = []
