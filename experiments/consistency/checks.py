"""Verdicts on Theorem 4 and Corollary 5, slopes, and the conditions that each series meets."""

import math

import pandas as pd

import clsverify as cv

from ..deviation import FALLS, shrinking_rule, swept_in_n

CLAIMS = {
    "theorem4": "In a regular model, the largest gap Γ_n between the log-likelihood and its "
    "expectation, over all configurations of the n nodes, tends to zero in probability.",
    "corollary5": "The divergence D of the maximum-likelihood embedding from the truth is at most "
    "2Γ_n, and so tends to zero.",
}

_exceedance = cv.exceedance_rule("gamma_lower > gamma_bound", "delta", "gamma_upper > gamma_bound")


def _decide_bound(rows: pd.DataFrame) -> cv.Finding:
    ratios = rows["gamma_bound"] / rows["gamma_trivial"]
    informative = rows[ratios.groupby(rows["n"]).transform("min") < 1]
    if informative.empty:
        return cv.Finding(
            "vacuous",
            f"the bound is at least {ratios.min():.3g} times the trivial bound, up to "
            f"n = {rows['n'].max()}",
        )
    found = {n: _exceedance.decide(cell) for n, cell in informative.groupby("n")}
    verdicts = {finding.verdict for finding in found.values()}
    return cv.Finding(
        next(v for v in ("refuted", "inconclusive", "supported") if v in verdicts),
        "; ".join(f"n = {n}: exceeded in {finding.evidence}" for n, finding in found.items()),
    )


def _decide_inequality(rows: pd.DataFrame) -> cv.Finding:
    surely = cv.at_most_rule("kl_gap", "2 * gamma_lower").decide(rows)
    possibly = cv.at_most_rule("kl_gap", "2 * gamma_upper").decide(rows)
    if surely.verdict == "supported":
        return cv.Finding("supported", f"against the lower end, {surely.evidence}")
    verdict = "refuted" if possibly.verdict == "refuted" else "inconclusive"
    return cv.Finding(verdict, f"against the upper end, {possibly.evidence}")  # type: ignore


def bracketed_series(rows: pd.DataFrame) -> pd.Series:
    return swept_in_n(rows) & (rows["gamma"] != "none")


def fitted_series(rows: pd.DataFrame) -> pd.Series:
    return swept_in_n(rows) & (rows["estimator"] != "none")


def _largest_fits(rows: pd.DataFrame) -> pd.Series:
    """Each series' largest n with enough replicates for a tight mean, if it is 512 or more."""
    others = [rows[key] for key in cv.varying_keys(rows, ["n"])]
    enough = rows.groupby([*others, rows["n"]], dropna=False)["n"].transform("size") >= 8
    sizes = rows["n"].where(enough & (rows["n"] >= 512) & (rows["estimator"] == "mle"))
    return sizes == sizes.groupby([*others, rows["role"]], dropna=False).transform("max")


_BLIND = "estimator == 'random'"
CHECKS = [
    cv.Check(
        "theorem4",
        "rate",
        "Γ_n falls as n grows. (In the hyperbolic plane at T < 1 the graphs thin out, so that "
        "even the trivial bound falls, as ln n/√n.)",
        shrinking_rule(),
        where=bracketed_series,
        control=lambda rows: swept_in_n(rows) & (rows["gamma"] == "saturated"),
    ),
    cv.Check(
        "theorem4",
        "bound",
        "Γ_n exceeds the bound that (4.19) and (4.20) give with probability at most delta.",
        cv.Rule(
            "Vacuous if at every n the bound exceeds the trivial bound v_n·mean|G − P|. Otherwise "
            f"the worst verdict among the other sizes. {_exceedance.text}",
            _decide_bound,
            ("n",),
        ),
        where="gamma != 'none'",
        control="gamma == 'saturated' and n >= 1024",
    ),
    cv.Check(
        "corollary5",
        "inequality",
        "The fit's divergence D is at most 2Γ_n, with Γ_n bracketed without sight of the fit.",
        cv.Rule(
            "Supported if kl_gap ≤ 2·gamma_lower in every replicate; refuted if kl_gap > "
            "2·gamma_upper in any.",
            _decide_inequality,
            ("n",),
        ),
        where="gamma != 'none' and estimator != 'none'",
        control=f"{_BLIND} and gamma == 'bracket'",
    ),
    cv.Check(
        "corollary5",
        "rate",
        "The fit's divergence D falls as n grows.",
        cv.slope_rule("kl_gap", (-math.inf, FALLS), allowed=(-math.inf, 0)),
        where=fitted_series,
        control=f"{_BLIND} and gamma == 'saturated'",
    ),
    cv.Check(
        "corollary5",
        "optimiser",
        "The fit is at least as likely as the truth. That is all that the corollary asks of it "
        "(4.22), so this checks the estimator and not the paper.",
        cv.at_most_rule("loglik_true", "loglik_fit"),
        where="estimator != 'none'",
        control=f"{_BLIND} and gamma == 'saturated'",
        across=("n",),
    ),
    cv.Check(
        "corollary5",
        "wilks",
        "D is close to dim/n at the largest n with eight replicates: Wilks' heuristic, a limit "
        "that is far sharper than the corollary and is no claim of the paper.",
        cv.mean_rule("wilks_ratio", (0.75, 1.5), allowed=(0.1, 10)),
        where=_largest_fits,
        control=f"{_BLIND} and gamma == 'saturated' and n == 512",
        form="corrected",
        borderline="manifold == 'hyperbolic' and temperature > 1",
    ),
]

RATES = [
    cv.Rate("gamma_lower", -0.5, where="gamma != 'saturated'"),
    cv.Rate("gamma_upper", -0.5, where="gamma != 'saturated'"),
    # Dividing by v_n σ takes out the logarithms, and the thinning of hyperbolic graphs.
    cv.Rate("gamma_lower / (v_n * sigma)", -0.5, where="gamma != 'saturated'", name="gamma_scaled"),
    cv.Rate("kl_gap", lambda rows: (rows["estimator"] == "mle").map({True: -1.0})),
]


def _conditions(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows[rows["role"] == "check"]
    swept = cv.varying_keys(rows, ["n", "estimator", "gamma", "truth_start"])
    keys = dict.fromkeys(["manifold", "link", *swept])
    lines = []
    for values, series in rows.groupby(list(keys), dropna=False):
        first = series.iloc[0]
        growth = {"logistic": "temperature_exponent", "bounded": "logit_exponent"}
        slow = first[growth[first["link"]]] < 0.5 if first["link"] in growth else None
        informative = series.loc[series["gamma_bound"] < series["gamma_trivial"], "n"]
        ball = "no: a ball of one" if first["manifold"] in ("euclidean", "hyperbolic") else "?"
        lines.append(
            dict(zip(keys, values, strict=True))
            | {
                "complete_manifold": "yes" if first["manifold"] == "sphere" else ball,
                "smooth_injective_link": {"step": "no", **dict.fromkeys(growth, "yes")}.get(
                    first["link"], "?"
                ),
                "v_n_is_o_root_n": "?" if slow is None else "yes" if slow else "no",
                "bound_informative_at_n": " ".join(map(str, informative.unique())) or "none",
            }
        )
    return pd.DataFrame(lines)


TABLES = [cv.Table("conditions", "Which conditions of Definition 1 each series meets", _conditions)]
