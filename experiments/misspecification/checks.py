"""The verdicts on Theorem 11, as printed and as corrected."""

import math

import clsverify as cv

from ..deviation import FALLS, shrinking_rule
from .simulation import COINS

CLAIMS = {
    "theorem11": "Γ_n still vanishes when the graph comes from outside the model, so long as its "
    "edges are independent given some random variable μ. The fit then does as well as the "
    "pseudo-coordinates, which maximise the expected log-likelihood ℓ̄."
}
COINED = f"truth in {list(COINS)}"
_FLAT_COIN = "truth == 'flat_coin'"
CHECKS = [
    cv.Check(
        "theorem11",
        "deviation",
        "Γ_n falls with n when the truth is a block model, a graphon or any of the manifolds, "
        "with ℓ̄ taken given all that is latent.",
        shrinking_rule(),
        where=f"not ({COINED})",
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
        where=f"{COINED} and centring == 'conditional'",
        control=_FLAT_COIN,
        form="corrected",
    ),
]
RATES = [
    cv.Rate("gamma_lower", lambda rows: -0.5 * (rows["centring"] == "conditional")),
    cv.Rate("gamma_upper", lambda rows: -0.5 * (rows["centring"] == "conditional")),
    cv.Rate("excess_kl"),
]
