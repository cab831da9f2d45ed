"""Verdicts on Theorem 4 and Corollary 5, slopes, and the conditions that each series meets."""

from typing import Any, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from ..deviation import (
    GAMMA_RIVALS,
    SATURATED,
    falling_rule,
    shrinking_rule,
    swept_in_n,
    worst_size,
)
from ..hypotheses import (
    AT_EACH_SIZE,
    REGULAR,
    gamma_slope,
    slow_logits,
    smooth_link,
    wilks_slope,
)
from .shortfalls import SHORTFALLS, gives_positions

CLAIMS = {
    "theorem4": "In a regular model, the largest gap Γ_n between the log-likelihood and its "
    "expectation, over all configurations of the n nodes, tends to zero in probability.",
    "corollary5": "The divergence D of the maximum-likelihood embedding from the truth is at most "
    "2Γ_n, and so tends to zero.",
}
WILKS_RANGE = (0.75, 1.5)
WILKS_FROM = 512
_NOT_MAXIMISERS = ["random", "spectral", "usvt", "ase", "posterior"]


def bracketed_series(rows: pd.DataFrame) -> pd.Series:
    return swept_in_n(rows) & (rows["gamma"] != "none")


def _each_graph_once(rows: pd.DataFrame) -> pd.Series:
    """Estimators share their graphs, and so their Γ_n. The MLE's rows stand for all."""
    graphs = [*cv.varying_keys(rows, ["estimator", "version"]), "replicate"]
    mle_first = rows.sort_values("estimator", key=lambda name: name != "mle", kind="stable")
    return ~mle_first.duplicated(graphs).reindex(rows.index) & (rows["gamma"] != "none")


def _gamma_series(rows: pd.DataFrame) -> pd.Series:
    return _each_graph_once(rows) & swept_in_n(rows)


def fitted_series(rows: pd.DataFrame) -> pd.Series:
    return swept_in_n(rows) & (rows["estimator"] != "none")


def _seeks_maximum(rows: pd.DataFrame) -> pd.Series:
    """A user's estimator of positions is judged by its likelihood, as (4.22) allows."""
    return gives_positions(rows) & ~rows["estimator"].isin(_NOT_MAXIMISERS)


def _constant_loglik(rows: pd.DataFrame) -> pd.Series:
    """ℓ of the graph's own density, the likeliest constant probability."""
    density = rows["edge_density"].clip(1e-15, 1 - 1e-15)
    return density * np.log(density) + (1 - density) * np.log1p(-density)


def _corrected_bound(rows: pd.DataFrame) -> pd.Series:
    terms = rows[["n", "dim", "v_n"]].assign(delta=cv.evaluate(rows, "delta"))
    bounds = [
        cv.deviation_bound(n=n, dim=dim, logit_bound=v_n, delta=delta, form="corrected")
        for n, dim, v_n, delta in terms.itertuples(index=False)
    ]
    return pd.Series(bounds, index=rows.index)


_OVER_CONFIGURATIONS: dict[str, Any] = {
    "the supremum is over configurations": "gamma != 'saturated'"
}
_NEGATIVE_TYPE: dict[str, Any] = {
    "the manifold and link are among those known to be of negative type": lambda rows: (
        rows["manifold"].isin(["euclidean", "hyperbolic", "sphere"])
        & rows["link"].isin(["logistic", "bounded"])
    )
}
_MAXIMUM: dict[str, Any] = {
    "the estimator maximises the likelihood": _seeks_maximum,
    "the fit is at least as likely as the truth": "loglik_fit >= loglik_true",
}
_CONSTANT = cv.Rival("a constant probability", {"kl_gap": "kl_null"}, control=True)


def _bound_check(form: Literal["printed", "corrected"], bound: Any, formula: str) -> cv.Check:
    exceedance = cv.exceedance_rule("gamma_lower > bound", "delta", "gamma_upper > bound")

    def decide(rows: pd.DataFrame) -> cv.Finding:
        rows = rows.assign(bound=cv.evaluate(rows, bound))
        ratios = rows["bound"] / rows["gamma_trivial"]
        informative = rows[ratios.groupby(rows["n"]).transform("min") < 1]
        margin = worst_size(exceedance, rows).margin
        if informative.empty:
            sizes = f"up to n = {rows['n'].max()}"
            evidence = f"the bound is at least {ratios.min():.3g} times the trivial bound, {sizes}"
            return cv.Finding("vacuous", evidence, margin)
        verdict, evidence = worst_size(exceedance, informative)
        worst = informative.loc[(informative["gamma_lower"] / informative["bound"]).idxmax()]
        nearest = f"at worst Γ_n ≥ {worst['gamma_lower']:.4g} against {worst['bound']:.4g}"
        return cv.Finding(verdict, f"exceeded at {evidence}; {nearest}", margin)

    text = (
        "Vacuous if at every n the bound exceeds the trivial bound v_n·mean|G − P|. Otherwise the "
        f"worst verdict among the other sizes. {exceedance.text}"
    )
    hypotheses = AT_EACH_SIZE | _OVER_CONFIGURATIONS
    if form == "corrected":
        hypotheses |= _NEGATIVE_TYPE
    return cv.Check(
        "theorem4",
        "bound",
        f"Γ_n exceeds {formula} with probability at most δ.",
        cv.Rule(text, decide),
        where=_each_graph_once,
        form=form,
        across=("n",),
        hypotheses=hypotheses,
        rivals=[SATURATED._replace(control=True)],
    )


# The ratio is a sum over hundreds of nodes, and so is nearly symmetric.
_wilks = cv.mean_rule("n * kl_gap / dim", WILKS_RANGE, skewness=0.25)

CHECKS = [
    cv.Check(
        "theorem4",
        "rate",
        "Γ_n falls as n grows, with ℓ̄ taken given the true positions.",
        shrinking_rule(),
        where=_gamma_series,
        hypotheses=REGULAR | _OVER_CONFIGURATIONS,
        rivals=GAMMA_RIVALS,
    ),
    cv.Check(
        "theorem4",
        "relative",
        "Γ_n falls faster than the trivial bound v_n·mean|G − P|, which itself falls where graphs "
        "thin out.",
        shrinking_rule(over="gamma_trivial"),
        where=_gamma_series,
        form="beyond",
        hypotheses=REGULAR | _OVER_CONFIGURATIONS,
    ),
    _bound_check("printed", "gamma_bound", "the ε that (4.19) and (4.20) give"),
    _bound_check("corrected", _corrected_bound, "6v_n·√(n·ln 9 + ln(2/δ))/(n − 1)"),
    cv.Check(
        "corollary5",
        "inequality",
        "The fit's divergence D is at most 2Γ_n, with Γ_n bracketed without sight of the fit.",
        cv.at_most_rule("kl_gap", "2 * gamma_lower", allowed="2 * gamma_upper"),
        where="gamma != 'none' and estimator != 'none'",
        hypotheses=_MAXIMUM | _OVER_CONFIGURATIONS,
        rivals=[_CONSTANT._replace(control=False)],
    ),
    cv.Check(
        "corollary5",
        "rate",
        "The fit's divergence D falls as n grows.",
        falling_rule("kl_gap"),
        where=fitted_series,
        hypotheses=REGULAR | _MAXIMUM,
        rivals=[_CONSTANT],
    ),
    cv.Check(
        "corollary5",
        "relative",
        "D falls faster than the divergence of the best constant probability, which itself falls "
        "where graphs thin out.",
        falling_rule("kl_gap / kl_null"),
        where=fitted_series,
        form="beyond",
        hypotheses=_MAXIMUM,
    ),
    cv.Check(
        "corollary5",
        "optimiser",
        "The fit is at least as likely as the truth. That is all that the corollary asks of it "
        "(4.22), so this checks the estimator and not the paper.",
        cv.at_most_rule("loglik_true", "loglik_fit"),
        where="estimator != 'none'",
        form="beyond",
        across=("n",),
        kind="construction",
        hypotheses={"the estimator returns positions": gives_positions},
        rivals=[cv.Rival(_CONSTANT.name, {"loglik_fit": _constant_loglik}, control=True)],
    ),
    cv.Check(
        "corollary5",
        "wilks",
        f"At each size from n = {WILKS_FROM} that was run, the mean of D is between "
        f"{WILKS_RANGE[0]:g} and {WILKS_RANGE[1]:g} times dim/n. Wilks' heuristic gives 1 in the "
        "limit, which is far sharper than the corollary.",
        cv.Rule(
            f"The worst verdict among the sizes. {_wilks.text}",
            lambda rows: worst_size(_wilks, rows),
        ),
        where=f"estimator == 'mle' and n >= {WILKS_FROM}",
        form="beyond",
        across=("n",),
        hypotheses=_MAXIMUM,
        rivals=[_CONSTANT],
    ),
]


def _scaled_slope(rows: pd.DataFrame) -> pd.Series:
    return (gamma_slope(rows) < 0).map({True: -0.5})


_BRACKETED = "gamma != 'saturated'"
RATES = [
    cv.Rate("gamma_lower", gamma_slope, where=_BRACKETED),
    cv.Rate("gamma_upper", gamma_slope, where=_BRACKETED),
    # Dividing by v_n·σ takes out the logarithms.
    cv.Rate("gamma_lower / (v_n * sigma)", _scaled_slope, where=_BRACKETED, name="gamma_scaled"),
    cv.Rate("kl_gap", wilks_slope),
]


def _conditions(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows[rows["role"] == "check"]
    swept = cv.varying_keys(rows, ["n", "estimator", "gamma", "truth_start"])
    keys = list(dict.fromkeys(["manifold", "link", *swept]))
    ball = "no: a ball of one"
    complete = {"sphere": "yes", "euclidean": ball, "hyperbolic": ball}
    answers = {1: "yes", 0: "no"}
    lines = []
    for values, series in rows.groupby(keys, dropna=False):
        informative = series.loc[cv.evaluate(series, "gamma_bound < gamma_trivial") > 0, "n"]
        lines.append(
            dict(zip(keys, values, strict=True))
            | {
                "complete_manifold": complete.get(series["manifold"].iloc[0], "?"),
                "smooth_injective_link": answers.get(smooth_link(series).iloc[0], "?"),
                "v_n_is_o_root_n": answers.get(slow_logits(series).iloc[0], "?"),
                "bound_informative_at_n": " ".join(map(str, informative.unique())) or "none",
            }
        )
    return pd.DataFrame(lines)


TABLES = [
    cv.Table("conditions", "Which conditions of Definition 1 each series meets", _conditions),
    SHORTFALLS,
]
