"""The verdicts on Proposition 7 and Theorem 8."""

import clsverify as cv

CLAIMS = {
    "theorem8": "The log-likelihoods of a regular model have pseudo-dimension at most "
    "2·log₂B + 2·n·dim·log₂(2/ln 2), about 3.06 for each coordinate (with Proposition 7)."
}
CHECKS = [
    cv.Check(
        "theorem8",
        "arithmetic",
        "The least m at which the growth bound (4.4) falls below 2^m is at most the integer after "
        "(4.8).",
        cv.at_most_rule("least_unshattered", "dimension_bound // 1 + 1"),
        control="reading == 'literal'",
        across=("n", "dim", "manifold"),
    ),
    cv.Check(
        "theorem8",
        "shattering",
        "No set of graphs that the search shatters is larger than (4.9). A search bounds the "
        "pseudo-dimension from below only, so for a latent space it cannot refute (4.9), only "
        "show how tight it is.",
        cv.at_most_rule("shattered", "dimension_bound"),
        control="family == 'saturated'",
        across=("n", "dim"),
    ),
]
RATES = [
    cv.Rate("shattered", lambda rows: rows["family"].map({"latent": 1, "saturated": 2})),
]
