"""The verdicts on Theorem 11, and on the centring of Theorems 4 and 11."""

import math

import pandas as pd

import clsverify as cv

from ..deviation import FALLS, GAMMA_RIVALS, falling_rule, shrinking_rule
from ..hypotheses import REGULAR, keeps_shape
from .simulation import COINS

CLAIMS = {
    "theorem11": "Γ_n still vanishes when the graph comes from outside the model, so long as its "
    "edges are independent given some random variable μ, and the expected log-likelihood ℓ̄ is "
    "greatest at one sequence of pseudo-coordinates, up to isometry.",
    "theorem4": "In a regular model Γ_n tends to zero in probability. Its statement does not fix "
    "the true positions, and §4.2 takes ℓ̄ over them too if they are random.",
}
DRIFT = {"euclidean": 0.002, "sphere": 0.002, "hyperbolic": 0.1}
"""Pseudo-coordinates that move less than this, in radii, may only be settling numerically. It is
several times what they move in a model that is right."""
COINED = f"truth in {list(COINS)}"
_OWN_SPHERE = "truth == 'sphere' and manifold == 'sphere'"
_GIVEN, _PLAIN = "centring == 'conditional'", "centring == 'unconditional'"


def _almost_specified(rows: pd.DataFrame) -> pd.Series:
    """True by Lemma 6 where ℓ̄ is the model's own; false where its maximiser is seen to move."""
    own = f"(truth == manifold) or (truth == 'coin' and manifold == 'sphere' and {_PLAIN})"
    drift = rows.reindex(columns=["pseudo_drift"])["pseudo_drift"].astype(float)
    drifts = drift > rows["manifold"].map(DRIFT)
    holds = pd.Series(math.nan, index=rows.index).mask(drifts, 0.0)
    # Under the flat coin all nodes are alike, so relabelling a maximiser gives another.
    return holds.mask(rows["truth"] == "flat_coin", 0.0).mask(cv.evaluate(rows, own) > 0, 1.0)


def _lasting_plateau(rows: pd.DataFrame) -> pd.Series:
    """With a fixed radius and a growing threshold the graph fills up, and the plateau ends."""
    return keeps_shape(rows) & (rows["centring"] == "unconditional")


_bracket_falls = shrinking_rule(explained=_lasting_plateau)
_floor_falls = falling_rule("plain_deviation", explained=_lasting_plateau)


def _decide_plain(rows: pd.DataFrame) -> cv.Finding:
    if "plain_deviation" in rows and (floor := _floor_falls.decide(rows)).verdict == "refuted":
        means = rows.groupby("n")["plain_deviation"].mean()
        sizes = ", ".join(f"{mean:.3g} at n = {n}" for n, mean in means.items())
        return cv.Finding("refuted", f"Γ_n is at least {sizes}: {floor.evidence}", floor.margin)
    found = _bracket_falls.decide(rows)
    if found.verdict == "supported" and _lasting_plateau(rows).all():
        return cv.Finding("inconclusive", f"{found.evidence}; but a plateau lies below it")
    return found


_plain_rule = cv.Rule(
    "Refuted if the slope of plain_deviation, which bounds Γ_n from below, exceeds "
    f"{FALLS:g} at p < 1e-5, where theory predicts that plateau. There it is never supported. "
    f"Otherwise: {_bracket_falls.text}",
    _decide_plain,
    ("n",),
)
_THEOREM11 = REGULAR | {"the model is almost specified": _almost_specified}

CHECKS = [
    cv.Check(
        "theorem11",
        "deviation",
        "Γ_n falls with n in an almost-specified model, for fixed values of all that is latent.",
        shrinking_rule(),
        where=f"not ({COINED}) and {_GIVEN}",
        hypotheses=_THEOREM11,
        rivals=GAMMA_RIVALS,
    ),
    cv.Check(
        "theorem11",
        "deviation",
        "Γ_n falls with n whatever the truth, almost specified or not, with ℓ̄ taken given all "
        "that is latent.",
        shrinking_rule(),
        where=f"not ({COINED}) and {_GIVEN}",
        form="beyond",
        hypotheses=REGULAR,
        rivals=GAMMA_RIVALS,
    ),
    cv.Check(
        "theorem11",
        "excess",
        "The fit's divergence falls towards the least that the model can reach.",
        falling_rule("excess_kl"),
        where=f"estimator != 'none' and {_GIVEN}",
        form="beyond",
        hypotheses=REGULAR | {"the estimator maximises the likelihood": "estimator == 'mle'"},
        rivals=[cv.Rival("random positions", {"excess_kl": "excess_random"}, control=True)],
    ),
    cv.Check(
        "theorem11",
        "centring",
        "Γ_n falls when edges are independent only given a shared coin, and ℓ̄ is the plain "
        "expectation, as §4.2 defines it.",
        _plain_rule,
        where=f"{COINED} and {_PLAIN}",
        kind="counterexample",
        hypotheses=_THEOREM11,
        rivals=GAMMA_RIVALS,
    ),
    cv.Check(
        "theorem11",
        "centring",
        "Γ_n falls for the same graphs when ℓ̄ is taken given the coin.",
        shrinking_rule(),
        where=f"{COINED} and {_GIVEN}",
        form="corrected",
        hypotheses=REGULAR,
        rivals=GAMMA_RIVALS,
    ),
    cv.Check(
        "theorem4",
        "centring",
        "Γ_n falls when the true positions are drawn independently, and ℓ̄ is the plain "
        "expectation, as §4.2 defines it.",
        _plain_rule,
        where=f"{_OWN_SPHERE} and {_PLAIN}",
        kind="counterexample",
        hypotheses=REGULAR,
        rivals=GAMMA_RIVALS,
    ),
    cv.Check(
        "theorem4",
        "centring",
        "Γ_n falls for the same graphs when ℓ̄ is taken given the true positions.",
        shrinking_rule(),
        where=f"{_OWN_SPHERE} and {_GIVEN}",
        form="corrected",
        hypotheses=REGULAR,
        rivals=GAMMA_RIVALS,
    ),
    *(
        cv.Check(
            claim,
            "plateau",
            f"With the plain expectation, |ℓ − ℓ̄| {limit}, which bounds Γ_n from below.",
            cv.limit_rule("plain_deviation / plateau", 1, 0.1, skewness=0.5),
            where=f"{truths} and {_PLAIN}",
            form="beyond",
            needs=["plateau"],
        )
        for claim, truths, limit in (
            ("theorem11", COINED, "with all nodes at one point tends to 0.8·λ(0)·E w(1 − w)"),
            ("theorem4", _OWN_SPHERE, "at the true positions tends to Cov(w, λ)"),
        )
    ),
]


def _predicted_slope(rows: pd.DataFrame) -> pd.Series:
    slopes = rows["centring"].map({"conditional": -0.5, "unconditional": 0.0})
    thins_out = (rows["truth"] == "hyperbolic") & rows["radius"].isna()
    return slopes.where(keeps_shape(rows) & ~thins_out)


RATES = [
    cv.Rate("gamma_lower", _predicted_slope),
    cv.Rate("gamma_upper", _predicted_slope),
    cv.Rate("excess_kl"),
]
