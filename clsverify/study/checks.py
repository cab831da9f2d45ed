"""A check of a claim, and the rule by which it reaches a verdict."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple, Self

import pandas as pd

from .summary import Measure

Verdict = Literal["supported", "refuted", "not applicable", "vacuous", "inconclusive"]
Form = Literal["printed", "corrected", "beyond"]
Kind = Literal["simulation", "counterexample", "algebra", "construction"]
EVIDENCE = ("simulation", "counterexample")
"""The kinds of check that count as evidence about a theorem."""


class _Pair(NamedTuple):
    verdict: Verdict
    evidence: str


class Finding(_Pair):
    """What a rule made of one case. It unpacks as ``verdict, evidence``.

    Attributes
    ----------
    verdict : str
        ``supported``, ``refuted``, ``not applicable``, ``vacuous`` or ``inconclusive``.
    evidence : str
        The numbers behind the verdict, in words.
    margin : float
        How near the case is to breaking the statement: from 1, far inside, through 0 to −1.
        ``clsverify falsify`` minimises it. Without one, it goes by the verdict alone.
    """

    margin: float = math.nan

    def __new__(cls, verdict: Verdict, evidence: str, margin: float = math.nan) -> Self:
        finding = super().__new__(cls, verdict, evidence)
        finding.margin = float(margin)
        return finding


class Rule(NamedTuple):
    """A way to reach a verdict from the finished rows of one case.

    Attributes
    ----------
    text : str
        The rule in words, for the report.
    decide : callable
        Takes the rows, and returns a `Finding`.
    across : sequence of str
        The keys that one case spans, such as the n of a slope.
    """

    text: str
    decide: Callable[[pd.DataFrame], Finding]
    across: Sequence[str] = ()


class Rival(NamedTuple):
    """A trivial alternative, put through a check's rule on the judged case's own replicates.

    If the rule supports the rival too, the case is vacuous. If it may, the case is inconclusive.

    Attributes
    ----------
    name : str
        What the report calls it, such as ``"a constant probability"``.
    columns : mapping
        Each column that the rival replaces, with the measure that takes its place, such as
        ``{"kl_gap": "kl_null"}``.
    control : bool
        Whether the rival is also the case's control, which the rule must refute.
    """

    name: str
    columns: Mapping[str, Measure]
    control: bool = False


class Check(NamedTuple):
    """One check of a claim.

    A condition is an expression in the columns, such as ``"n > 64"``, or a function of the rows.

    Attributes
    ----------
    claim, name : str
        The claim, and this check's name within it.
    statement : str
        What is checked, in plain words.
    rule : Rule
        How a case is judged. A case is a combination of the keys that the rule does not span.
    where : condition
        Which of the rows with role ``check`` are judged.
    control : condition, optional
        Which of the rows with role ``control`` the same rule must refute (``True``: all of them).
        Unless it refutes each such case, no case is supported.
    form : {"printed", "corrected", "beyond"}
        What the source prints, an amendment of that, or a statement that it does not make.
    across : sequence of str
        More keys for one case to span.
    borderline : condition
        The cases, named beforehand, whose verdict may change with the seed.
    kind : {"simulation", "counterexample", "algebra", "construction"}
        Algebra, and what holds by construction, can fail only if the code is wrong. They are
        shown apart, and do not count as evidence.
    hypotheses : mapping
        Each hypothesis of the statement in words, with the condition that says that it holds. A
        case is not applicable if one fails in any replicate, and inconclusive if one is NaN.
    rivals : sequence of Rival
        Trivial alternatives, and controls, on the case's own replicates.
    needs : sequence of str
        Columns that only some results have. The check is left out for rows that lack one.

    Examples
    --------
    >>> import clsverify as cv
    >>> check = cv.Check(
    ...     "corollary5",
    ...     "inequality",
    ...     "The fit's divergence is at most twice the uniform deviation.",
    ...     cv.at_most_rule("kl_gap", "2 * gamma_lower"),
    ...     hypotheses={"the fit is as likely as the truth": "loglik_fit >= loglik_true"},
    ...     rivals=[cv.Rival("a constant probability", {"kl_gap": "kl_null"})],
    ... )
    >>> check.kind
    'simulation'
    """

    claim: str
    name: str
    statement: str
    rule: Rule
    where: Measure = True
    control: Measure | None = None
    form: Form = "printed"
    across: Sequence[str] = ()
    borderline: Measure = False
    kind: Kind = "simulation"
    hypotheses: Mapping[str, Measure] = {}
    rivals: Sequence[Rival] = ()
    needs: Sequence[str] = ()
