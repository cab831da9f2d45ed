"""The verdicts on Lemmas 9 and 10, as printed and as corrected."""

from typing import Literal

import clsverify as cv

CLAIMS = {
    "lemma9": "At any one configuration the log-likelihood concentrates around its expectation, "
    "with a Gaussian tail whose scale comes from the squared logits.",
    "lemma10": "If no logit exceeds v_n in size, the same holds with v_n for every logit.",
}


def _check(
    claim: str,
    name: str,
    bound: str,
    form: Literal["printed", "corrected"],
    statement: str,
    centring: str = "conditional",
) -> cv.Check:
    return cv.Check(
        claim,
        name,
        statement,
        cv.tail_rule("count", "trials", bound),
        where=f"centring == '{centring}'",
        control=True,
        form=form,
        # This cell's tail runs within Monte Carlo error of these two bounds.
        borderline="source == 'random'" if bound in ("printed_4_10", "printed_4_14") else False,
    )


_GIVEN = "with ℓ̄ taken given the positions"
_OVERALL = "holds with ℓ̄ averaged over random positions too, as §4.2 defines it"
CHECKS = [
    _check(
        "lemma9",
        "constant",
        "printed_4_10",
        "printed",
        f"The tail is at most 2·exp(−ε²n²(n − 1)²/Σλ²), which is (4.10), {_GIVEN}.",
    ),
    _check(
        "lemma9",
        "constant_in_proof",
        "printed_4_13",
        "printed",
        f"The tail is at most 2·exp(−2ε²n²(n − 1)²/Σλ²), which is (4.13), {_GIVEN}.",
    ),
    _check(
        "lemma9",
        "constant",
        "lemma9",
        "corrected",
        f"The tail is at most 2·exp(−ε²n²(n − 1)²/(2Σλ²)), {_GIVEN}.",
    ),
    _check(
        "lemma9",
        "centring",
        "lemma9",
        "printed",
        f"The bound, even with the corrected constant, {_OVERALL}.",
        "unconditional",
    ),
    _check(
        "lemma9",
        "centring",
        "lemma9",
        "corrected",
        f"For random positions the corrected bound holds {_GIVEN}.",
    )._replace(where="centring == 'conditional' and source == 'random'"),
    _check(
        "lemma10",
        "constant",
        "printed_4_14",
        "printed",
        f"The tail is at most 2·exp(−2n(n − 1)ε²/v_n²), which is (4.14), {_GIVEN}.",
    ),
    _check(
        "lemma10",
        "constant",
        "lemma10",
        "corrected",
        f"The tail is at most 2·exp(−n(n − 1)ε²/v_n²), {_GIVEN}.",
    ),
    _check(
        "lemma10",
        "centring",
        "lemma10",
        "printed",
        f"The bound, even with the corrected constant, {_OVERALL}.",
        "unconditional",
    ),
]
