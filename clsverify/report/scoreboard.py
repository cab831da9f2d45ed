"""Verdicts gathered by claim and check, for the page and the terminal."""

import textwrap
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from ..study.checks import EVIDENCE
from .formats import format_table

MEANINGS = {
    "supported": "the case meets the hypotheses, and the estimate with its Monte Carlo error lies "
    "inside the range that the rule states",
    "refuted": "the case meets the hypotheses and breaks the conclusion, at p < 1e-5 or by a "
    "counterexample",
    "not applicable": "the case breaks a hypothesis",
    "vacuous": "the bound says nothing here, or a trivial rival passes too",
    "inconclusive": "these replicates and sizes cannot tell",
}
APART = "Not evidence for a theorem: algebra, and checks of our own code"


class Score(NamedTuple):
    """All the cases of one check."""

    claim: str
    check: str
    form: str
    kind: str
    statement: str
    rule: str
    tally: dict[str, int]
    """How many cases got each verdict."""
    controls: str
    lines: pd.DataFrame

    @property
    def is_evidence(self) -> bool:
        return self.kind in EVIDENCE


def scores(verdicts: pd.DataFrame) -> list[Score]:
    """One score per check, in the order of the verdicts but with each claim's checks together."""
    found = []
    for claim, checks in verdicts.groupby("claim", sort=False):
        names = ["check", "form", "kind", "statement", "rule"]
        for (check, form, kind, statement, rule), lines in checks.groupby(names, sort=False):
            counts = lines.loc[lines["role"] == "check", "verdict"].value_counts()
            tally = {verdict: int(counts[verdict]) for verdict in MEANINGS if verdict in counts}
            controls = lines.loc[lines["role"] == "control", "verdict"]
            refuted = f"{(controls == 'refuted').sum()} of {len(controls)} refuted"
            text = refuted if len(controls) else "none"
            found.append(Score(claim, check, form, kind, statement, rule, tally, text, lines))
    return found


def controls_text(verdicts: Iterable[pd.DataFrame]) -> str:
    """How many distinct controls these experiments have. One control can serve many cases."""
    used = [lines[lines["role"] == "control"] for lines in verdicts]
    distinct = sum(lines["control"].nunique() for lines in used)
    if not distinct:
        return ""
    counts = pd.concat(used)["verdict"].value_counts()
    refuted = counts.get("refuted", 0)
    text = f"Distinct controls: {distinct}, refuted in {refuted} of their {counts.sum()} uses."
    if refuted < counts.sum():
        text += " No case is supported where its control was not refuted."
    return text


def scoreboard(found: Iterable[Score]) -> str:
    """The scores as aligned text, with those that are no evidence apart."""
    found = list(found)
    parts = [_table([score for score in found if score.is_evidence])]
    if apart := [score for score in found if not score.is_evidence]:
        parts.append(f"{APART}.\n{_table(apart)}")
    return "\n".join(filter(None, parts))


def _table(found: list[Score]) -> str:
    lines = [
        {
            "claim": score.claim,
            "check": score.check,
            "form": score.form,
            "cases": ", ".join(f"{count} {verdict}" for verdict, count in score.tally.items()),
            "controls": score.controls,
        }
        for score in found
    ]
    return format_table(pd.DataFrame(lines)) if lines else ""


def wrapped(sentences: Iterable[str]) -> str:
    return "".join(f"{textwrap.fill(text, 100, break_long_words=False)}\n" for text in sentences)
