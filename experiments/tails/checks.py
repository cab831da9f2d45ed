"""The verdicts on Lemmas 9 and 10, as printed and as corrected."""

import functools
from typing import Literal

import numpy as np
import pandas as pd

import clsverify as cv

from .simulation import MULTIPLES

CLAIMS = {
    "lemma9": "At any one configuration the log-likelihood concentrates around its expectation, "
    "with a Gaussian tail whose scale comes from the squared logits.",
    "lemma10": "If no logit exceeds v_n in size, the same holds with v_n for every logit.",
}


def _narrow_bound(rows: pd.DataFrame, multiple: float) -> pd.Series:
    """The sub-Gaussian bound for half of the deviation's own root mean square."""
    return 2 * np.exp(-2 * (multiple * rows["scale"] / rows["rms_deviation"]) ** 2)


def _control(bound: str) -> cv.Rival:
    columns = {
        f"{bound}_{index}": functools.partial(_narrow_bound, multiple=multiple)
        for index, multiple in enumerate(MULTIPLES)
    }
    return cv.Rival("a bound for half of the spread", columns, control=True)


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
        form=form,
        # This cell's tail runs within Monte Carlo error of these two bounds.
        borderline="source == 'random'" if bound in ("printed_4_10", "printed_4_14") else False,
        kind="simulation" if centring == "conditional" else "counterexample",
        rivals=[_control(bound)],
    )


_GIVEN = "with ℓ̄ taken given the positions or the coin"
_OVERALL = "holds with ℓ̄ averaged over the positions or the coin too, as §4.2 defines it"
_DEPENDENT = "centring == 'conditional' and source in ['random', 'coin']"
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
        f"For the same graphs the corrected bound holds {_GIVEN}.",
    )._replace(where=_DEPENDENT),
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
    _check(
        "lemma10",
        "centring",
        "lemma10",
        "corrected",
        f"For the same graphs the corrected bound holds {_GIVEN}.",
    )._replace(where=_DEPENDENT),
]
