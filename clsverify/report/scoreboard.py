"""Verdicts gathered by claim and check, for the page and the terminal."""

import textwrap
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from .formats import format_table

MEANINGS = {
    "supported": "the estimate and its Monte Carlo error lie inside the range that the rule states",
    "refuted": "the simulation contradicts the statement, at p < 1e-5 or by a counterexample",
    "not applicable": "the case breaks a hypothesis of the statement",
    "vacuous": "the bound says nothing at these sizes",
    "inconclusive": "these replicates and sizes cannot tell",
}


class Score(NamedTuple):
    """All the cases of one check."""

    claim: str
    check: str
    form: str
    statement: str
    rule: str
    tally: dict[str, int]
    """How many cases got each verdict."""
    controls: str
    lines: pd.DataFrame


def scores(verdicts: pd.DataFrame) -> list[Score]:
    """One score per check, in the order of the verdicts."""
    found = []
    for _, lines in verdicts.groupby(["claim", "check", "form"], sort=False):
        counts = lines.loc[lines["role"] == "check", "verdict"].value_counts()
        controls = lines.loc[lines["role"] == "control", "verdict"]
        found.append(
            Score(
                *lines.iloc[0][["claim", "check", "form", "statement", "rule"]],
                {verdict: int(counts[verdict]) for verdict in MEANINGS if verdict in counts},
                f"{(controls == 'refuted').sum()} of {len(controls)} refuted"
                if len(controls)
                else "none",
                lines,
            )  # type: ignore[call-arg]
        )
    return found


def scoreboard(found: Iterable[Score]) -> str:
    """The scores as aligned text."""
    lines = [
        (*score[:3], ", ".join(f"{n} {word}" for word, n in score.tally.items()), score.controls)
        for score in found
    ]
    columns = ["claim", "check", "form", "cases", "controls"]
    return format_table(pd.DataFrame(lines, columns=columns)) if lines else ""


def wrapped(sentences: Iterable[str]) -> str:
    return "".join(f"{textwrap.fill(text, 100, break_long_words=False)}\n" for text in sentences)
