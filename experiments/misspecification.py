"""Theorem 11: uniform convergence when the graph does not come from the model that is fitted."""

import dataclasses
import math
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from .deviation import (
    FALLS,
    bracket_columns,
    check_bracket_size,
    plot_band,
    residual_in_place,
    shrinking_rule,
    streams,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CLAIMS = {
    "theorem11": "Γ_n still vanishes when the graph comes from outside the model, so long as its "
    "edges are independent given some random variable μ. The fit then does as well as the "
    "pseudo-coordinates, which maximise the expected log-likelihood ℓ̄."
}
METHODS = (
    "Each replicate draws edge probabilities P from the truth, and a graph given them. The block "
    "model has three equally likely blocks, with probability 0.6 within and 0.2 between; the "
    "graphon is w(u, v) = 0.05 + 0.9uv. The coin adds or subtracts 0.8·w(1 − w) for all edges of "
    "the model on the sphere at once, and the flat coin 0.1 to probabilities of 1/2. The "
    "pseudo-coordinates are the better of two maximisations of ℓ̄, one blind and one from the fit; "
    "excess_kl is D(fit) − D(pseudo-coordinates), and is too small if both miss the maximum."
)
MEASURES = ["gamma_lower", "gamma_upper", "kl_pseudo", "excess_kl"]
LAWS = {
    "block": lambda: cv.BlockModel.balanced(0.6, 0.2, blocks=3),
    "graphon": lambda: cv.Graphon(lambda u, v: 0.05 + 0.9 * u * v),
}
COINS = ("coin", "flat_coin")


@dataclasses.dataclass(frozen=True)
class Parameters:
    truth: Literal["block", "graphon", "euclidean", "hyperbolic", "sphere", "coin", "flat_coin"] = (
        "block"
    )
    n: int = 128
    dim: int = 2
    temperature: float = 0.5
    manifold: str = cv.method("sphere")
    """Of the model that is fitted."""
    centring: Literal["conditional", "unconditional"] = cv.method("conditional")
    """Whether ℓ̄ is taken given the coin, or over it too, as §4.2 has it."""
    estimator: Literal["mle", "random", "none"] = cv.method("mle")

    def __post_init__(self) -> None:
        self.space(self.manifold)
        check_bracket_size(self.n)
        if self.truth == "hyperbolic":
            self.space(self.truth)
        if self.centring == "unconditional" and self.truth not in COINS:
            raise cv.Impossible(f"centring=unconditional needs a truth of {' or '.join(COINS)}")

    def space(self, manifold: str) -> "cv.LatentSpace":
        return cv.LatentSpace.standard(
            manifold, n=self.n, dim=self.dim, temperature=self.temperature
        )


def cost(p: Parameters) -> cv.Cost:
    seconds = 0.05 + (0.45 + 0.6 * (p.estimator != "none")) * (p.n / 1024) ** 2
    return cv.Cost(seconds, 60 * p.n**2, (p.manifold, p.dim, p.n))


def _probabilities(p: Parameters, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The edge probabilities given μ, and their mean over the coin if there is one."""
    truth_seed, coin_seed = streams(seed, 2)
    if p.truth in LAWS:
        mean = np.array(LAWS[p.truth]().sample(p.n, seed=truth_seed).probabilities, float)
        np.fill_diagonal(mean, 0)
    elif p.truth == "flat_coin":
        mean = (1 - np.eye(p.n)) / 2
    else:
        source = p.space("sphere" if p.truth == "coin" else p.truth)
        mean = cv.edge_probabilities(source, cv.sample_positions(source, n=p.n, seed=truth_seed))
    swing = {"coin": 0.8, "flat_coin": 0.4}.get(p.truth, 0) * (-1) ** (coin_seed % 2)
    return mean + swing * mean * (1 - mean), mean


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    truth_seed, graph_seed, fit_seed, search_seed = streams(seed, 4)
    space = p.space(p.manifold)
    given, overall = _probabilities(p, truth_seed)
    graph = np.triu(np.random.default_rng(graph_seed).random(given.shape) < given, 1)
    graph |= graph.T
    centre = given if p.centring == "conditional" else overall
    saved = {"adjacency": graph, "probabilities": centre}
    values: dict[str, Any] = {"v_n": space.logit_bound, "kl_pseudo": None, "excess_kl": None}
    if p.estimator != "none":
        from scipy.special import entr  # Slow to import, and tables never need it.

        fits = [cv.fit(graph, space, seed=fit_seed)] if p.estimator == "mle" else []
        fitted = fits[0].positions if fits else cv.sample_positions(space, n=p.n, seed=fit_seed)
        searches = [cv.fit(centre, space, seed=fit_seed, start=start) for start in (None, fitted)]
        pseudo = max(searches, key=lambda search: search.loglik)
        entropy = (entr(centre) + entr(1 - centre)).sum() / (p.n * (p.n - 1))
        values |= {
            "kl_pseudo": max(0, -pseudo.loglik - entropy),
            "excess_kl": pseudo.loglik - cv.log_likelihood(space, centre, fitted),
            "converged": all(fit.converged for fit in [*fits, pseudo]),
        }
        saved |= {"fitted_positions": fitted, "pseudo_positions": pseudo.positions}
    gamma = cv.sup_deviation(residual_in_place(graph, centre.copy())[0], space, seed=search_seed)
    saved["witness"] = gamma.witness
    return cv.Outcome(values | bracket_columns(gamma), replay_arrays=saved)


_COINED = f"truth in {list(COINS)}"
_FLAT_COIN = "truth == 'flat_coin'"
CHECKS = [
    cv.Check(
        "theorem11",
        "deviation",
        "Γ_n falls with n when the truth is a block model, a graphon or any of the manifolds, "
        "with ℓ̄ taken given the nodes' latent values.",
        shrinking_rule(),
        where=f"not ({_COINED})",
        control=_FLAT_COIN,
        form="corrected",
    ),
    cv.Check(
        "theorem11",
        "excess",
        "The fit's divergence falls towards that of the pseudo-coordinates.",
        cv.slope_rule("excess_kl", (-math.inf, FALLS), allowed=(-math.inf, 0)),
        where="estimator != 'none' and centring == 'conditional'",
        control="estimator == 'random'",
        form="corrected",
    ),
    cv.Check(
        "theorem11",
        "centring",
        "Γ_n falls when edges are independent only given a shared coin, and ℓ̄ is the plain "
        "expectation, as §4.2 defines it.",
        shrinking_rule(),
        where="centring == 'unconditional'",
        control=_FLAT_COIN,
    ),
    cv.Check(
        "theorem11",
        "centring",
        "Γ_n falls for the same graphs when ℓ̄ is taken given the coin.",
        shrinking_rule(),
        where=f"{_COINED} and centring == 'conditional'",
        control=_FLAT_COIN,
        form="corrected",
    ),
]
RATES = [
    cv.Rate("gamma_lower", lambda rows: -0.5 * (rows["centring"] == "conditional")),
    cv.Rate("gamma_upper", lambda rows: -0.5 * (rows["centring"] == "conditional")),
    cv.Rate("excess_kl"),
]


def draw_truths(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    labels = {
        "gamma_upper": r"$\Gamma_n$, upper end",
        "excess_kl": r"$D(\hat x) - \inf D$",
        "kl_pseudo": r"$\inf D$",
    }
    truths = sorted(rows["truth"].unique())
    fitted = list(rows.groupby("manifold"))
    axes = cv.panels(figure, len(labels), len(fitted), sharex=True, sharey="row")
    tables = []
    for column, (manifold, cell) in zip(axes.T, fitted, strict=True):
        for ax, (y, label) in zip(column, labels.items(), strict=True):
            for truth, series in cell.groupby("truth"):
                index = truths.index(truth)
                look = {"color": f"C{index}", "marker": "os^Dv"[index % 5], "label": truth}
                table = cv.plot_means(ax, series, y, log=False, **look)
                tables.append(table.assign(y=y, manifold=manifold))
            # The infimum is zero where the model is right.
            cv.log_axes(ax, rows["n"], y=y != "kl_pseudo")
            ax.set_ylabel(label)
            ax.label_outer()
        column[0].set_title(f"Fitted: {manifold}", y=1)
    cv.legend_below(figure, 5)
    return pd.concat(tables)


def draw_centring(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    ax = cv.panels(figure, aspect=0.65)[0, 0]
    looks = {
        "conditional": ("C0", r"$\overline{\ell}$ given the coin (corrected)"),
        "unconditional": ("C1", r"$\overline{\ell}$ over the coin too (printed)"),
    }
    tables = [
        plot_band(ax, series, "n", *looks[centring]).assign(centring=centring)
        for centring, series in rows.groupby("centring")
    ]
    cv.log_axes(ax, rows["n"])
    ax.set_ylabel(r"$\Gamma_n$ (nats per dyad)")
    ax.legend(loc="lower left")
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "misspecification",
        "Each truth (colours) fitted on each manifold (columns), in nats per dyad with 95% "
        "intervals. The uniform deviation and the fit's excess divergence fall, while the least "
        "divergence that the model can reach does not, unless the model is right.",
        draw_truths,
        ("n", "truth", "manifold"),
        where=f"role == 'check' and not ({_COINED})",
    ),
    cv.Plot(
        "centring",
        "The bracket of Γ_n on the same graphs, whose edges are independent given one shared coin, "
        "under two readings of the expected log-likelihood.",
        draw_centring,
        ("n", "centring"),
        where=f"role == 'check' and {_COINED}",
    ),
]
