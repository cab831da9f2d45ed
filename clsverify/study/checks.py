"""A check of a claim, and the rule by which it reaches a verdict."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import pandas as pd

from .summary import Measure

Verdict = Literal["supported", "refuted", "vacuous", "inconclusive"]


class Finding(NamedTuple):
    """What a rule made of one case."""

    verdict: Verdict
    evidence: str


class Rule(NamedTuple):
    """A way to reach a verdict from the finished rows of one case; see `clsverify.study.rules`."""

    text: str
    """The rule in words, for the report."""
    decide: Callable[[pd.DataFrame], Finding]
    across: Sequence[str] = ()
    """The keys that one case spans, such as the n of a slope."""


class Check(NamedTuple):
    """One check of a claim. ``where`` and ``control`` are conditions, such as ``"n > 64"``."""

    claim: str
    name: str
    statement: str
    """What is checked, in plain words."""
    rule: Rule
    where: Measure = True
    """Which of the rows with role ``check`` are judged."""
    control: Measure | None = None
    """Which of the rows with role ``control`` the same rule must refute (``True``: all of them).

    Unless it refutes each such case, the check is inconclusive.
    """
    form: Literal["printed", "corrected"] = "printed"
    across: Sequence[str] = ()
    """More keys for one case to span."""
    borderline: Measure = False
    """The cases, named beforehand, whose verdict may change with the seed."""
