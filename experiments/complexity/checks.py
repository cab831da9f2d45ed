"""The verdicts on Proposition 7 and Theorem 8."""

import pandas as pd

import clsverify as cv

from ..hypotheses import AT_EACH_SIZE
from .simulation import BUMPED_PATTERNS

CLAIMS = {
    "theorem8": "The log-likelihoods of a regular model have pseudo-dimension at most "
    "2·log₂B + 2·n·dim·log₂(2/ln 2), about 3.06 for each coordinate (with Proposition 7)."
}
_AS_DERIVED = {"(4.9) is read as (4.8) derives it": "reading == 'fraction'"}
_within_bound = cv.at_most_rule("shattered", "dimension_bound")


def _decide_bumps(rows: pd.DataFrame) -> cv.Finding:
    found = _within_bound.decide(rows)
    worst = rows.loc[(rows["shattered"] / rows["dimension_bound"]).idxmax()]
    evidence = (
        f"at n = {worst['n']} one link realises {worst['realised']:g} of {BUMPED_PATTERNS} random "
        f"patterns of {(worst['n'] - 1) * (worst['n'] - 2) // 2} graphs, against a bound of "
        f"{worst['dimension_bound']:.4g}; without its bumps, {worst['realised_plain']:g}"
    )
    verdict = found.verdict if found.verdict == "refuted" else "inconclusive"
    return cv.Finding(verdict, evidence, found.margin)


CHECKS = [
    cv.Check(
        "theorem8",
        "arithmetic",
        "The least m at which the growth bound (4.4) falls below 2^m is at most the integer after "
        "(4.8).",
        cv.at_most_rule("least_unshattered", "dimension_bound // 1 + 1"),
        where="family == 'latent'",
        control="reading == 'literal'",
        across=("n", "dim", "manifold"),
        kind="algebra",
        hypotheses=_AS_DERIVED,
    ),
    cv.Check(
        "theorem8",
        "shattering",
        "No smooth, injective link with a bounded logit shatters more graphs than (4.9).",
        cv.Rule(
            "Refuted if one link realises every pattern tried on more graphs than the bound. "
            "Otherwise inconclusive, since this bounds the pseudo-dimension from below.",
            _decide_bumps,
        ),
        where="family == 'bumps'",
        across=("n",),
        kind="counterexample",
        hypotheses=AT_EACH_SIZE | _AS_DERIVED,
    ),
    cv.Check(
        "theorem8",
        "shattering",
        "Under the exact logistic link, the search by gradients shatters no more graphs than "
        "(4.9). It cannot find more than n·dim, so this only shows how tight the bound would be.",
        _within_bound,
        where="family == 'latent'",
        control="family == 'saturated'",
        form="corrected",
        across=("n", "dim"),
        kind="construction",
        hypotheses=AT_EACH_SIZE | _AS_DERIVED,
    ),
]
RATES = [
    cv.Rate("shattered", lambda rows: rows["family"].map({"latent": 1, "bumps": 2, "saturated": 2}))
]
