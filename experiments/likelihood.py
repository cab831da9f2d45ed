"""Lemma 6: the expected log-likelihood peaks at the truth, and is entropy plus divergence."""

import dataclasses
import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import clsverify as cv

from .deviation import streams

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CLAIMS = {
    "lemma6": "The expected log-likelihood ℓ̄ is greatest exactly at the isometric images of the "
    "true positions, since −ℓ̄ is the entropy plus the divergence from the truth (4.3)."
}
METHODS = (
    "Each replicate draws true positions x* and computes ℓ̄ exactly from the edge probabilities. "
    "Its rivals are 16 dilations of x* and 18 random perturbations. ℓ̄ is also maximised without "
    "sight of x*. For (4.3), 16 graphs are drawn given x*, and their mean log-likelihood at a "
    "perturbed configuration is compared with the entropy plus that configuration's divergence."
)
MEASURES = ["least_drop", "maximiser_distance", "mean_loss", "entropy", "divergence"]
RATES: list[cv.Rate] = []
DILATIONS = 1 + 0.05 * np.arange(-8, 9)
JITTERS = np.repeat([0.01, 0.1, 1.0], 3)
GRAPHS = 16
ROUNDING = 1e-12
"""A change in ℓ̄ that is smaller than this has no sure sign."""
VERSION = 1


@dataclasses.dataclass(frozen=True)
class Parameters:
    manifold: str = "euclidean"
    temperature: float = 0.5
    n: int = 64
    dim: int = 2
    threshold_factor: float = 1.0
    """The graphs' threshold over the model's: any value but 1 makes the model wrong."""

    def __post_init__(self) -> None:
        self.space(self.threshold_factor)

    def space(self, factor: float = 1.0) -> "cv.LatentSpace":
        keys: dict[str, Any] = {"n": self.n, "dim": self.dim, "temperature": self.temperature}
        model = cv.LatentSpace.standard(self.manifold, **keys)
        threshold = factor * model.link.threshold
        return cv.LatentSpace.standard(self.manifold, threshold=threshold, **keys)


def cost(p: Parameters) -> cv.Cost:
    return cv.Cost(0.2 + 4 * (p.n / 1024) ** 2, 50 * p.n**2, (p.manifold, p.dim, p.n))


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    position_seed, fit_seed, jitter_seed, *graph_seeds = streams(seed, 3 + GRAPHS)
    model, source = p.space(), p.space(p.threshold_factor)
    truth = cv.sample_positions(model, n=p.n, seed=position_seed)
    probabilities = cv.edge_probabilities(source, truth)
    peak = cv.log_likelihood(model, probabilities, truth)

    def drop(positions: np.ndarray) -> float:
        return peak - cv.log_likelihood(model, probabilities, positions)

    rng = np.random.default_rng(jitter_seed)
    jitters = [size * rng.standard_normal(truth.shape) for size in JITTERS]
    profile = np.array([drop(factor * truth) for factor in DILATIONS])
    drops = [drop(truth + sign * jitter) for jitter in jitters for sign in (1, -1)]
    maximiser = cv.fit(probabilities, model, seed=fit_seed)
    distance = cv.class_distance(model, maximiser.positions, truth)

    rival = truth + rng.uniform(0.2, 1.2) * rng.standard_normal(truth.shape)
    graphs = (cv.simulate(source, n=p.n, seed=each, positions=truth)[1] for each in graph_seeds)
    logits = cv.logits(model, truth)[np.triu_indices(p.n, 1)]
    sizes = np.abs(logits)
    values = {
        "least_drop": min(*drops, *profile[DILATIONS != 1]),
        "maximiser_distance": distance / (p.n * model.manifold.radius),
        "mean_loss": -np.mean([cv.log_likelihood(model, graph, rival) for graph in graphs]),
        "entropy": np.mean(np.logaddexp(0, -sizes) + sizes * np.exp(-np.logaddexp(0, sizes))),
        "divergence": cv.kl_divergence(model, truth, rival),
        "converged": maximiser.converged,
    }
    return cv.Outcome(values, {"profile": -profile})


_WELL_SPECIFIED = {"the graphs come from the model": "threshold_factor == 1"}
CHECKS = [
    cv.Check(
        "lemma6",
        "peak",
        "Every dilation and perturbation of the true positions lowers ℓ̄.",
        cv.at_most_rule("-least_drop", -ROUNDING, allowed=ROUNDING),
        control=True,
        hypotheses=_WELL_SPECIFIED,
    ),
    cv.Check(
        "lemma6",
        "maximiser",
        "The bundled search, given ℓ̄ alone, finds the true positions: the mean class distance per "
        "node is below 2% of the domain's radius.",
        cv.mean_rule("maximiser_distance", (-math.inf, 0.02)),
        control=True,
        form="beyond",
        hypotheses=_WELL_SPECIFIED,
    ),
    cv.Check(
        "lemma6",
        "decomposition",
        "The mean of −ℓ over simulated graphs is the entropy plus the divergence (4.3).",
        cv.near_rule("mean_loss / (entropy + divergence)", 1, 0.02, exact=True, skewness=1),
        control=True,
        kind="algebra",
        hypotheses=_WELL_SPECIFIED,
    ),
]


def draw(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    left, right = cv.panels(figure, 1, 2)[0]
    tables = []
    for index, ((role, manifold), cell) in enumerate(rows.groupby(["role", "manifold"])):
        label = manifold if role == "check" else "graphs of another model (control)"
        look: dict[str, Any] = {"color": f"C{index}", "marker": "os^D"[index % 4], "label": label}
        profile = np.mean([arrays["profile"] for arrays in cell["arrays"]], axis=0)
        left.plot(DILATIONS, profile, markevery=[int(profile.argmax())], ms=5, **look)
        predicted = cell["entropy"] + cell["divergence"]
        right.plot(predicted, cell["mean_loss"], ls="", mfc="none", **look)
        tables += [
            pd.DataFrame({"panel": "left", "series": label, "x": DILATIONS, "y": profile}),
            pd.DataFrame(
                {"panel": "right", "series": label, "x": predicted, "y": cell["mean_loss"]}
            ),
        ]
    left.axvline(1, color="0.45", linestyle=":", zorder=0)
    left.set(xlabel="dilation $s$", ylabel=r"$\overline{\ell}(s\,x^*) - \overline{\ell}(x^*)$")
    corner = rows["mean_loss"].mean()
    right.axline((corner, corner), slope=1, color="0.45", linestyle=":", zorder=0)
    right.set(xlabel="entropy + divergence", ylabel=r"mean of $-\ell$ over graphs")
    cv.legend_below(figure)
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "lemma6",
        "Left: the expected log-likelihood along dilations of the true positions, averaged over "
        "replicates, with its peak marked. Right: the simulated mean loss at a perturbed "
        "configuration against (4.3), one marker per replicate; the dotted line is equality.",
        draw,
        ("manifold", "threshold_factor"),
        arrays=True,
    )
]
