"""Puts the rows of a study through its checks and their controls."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from .checks import Check, Finding
from .summary import Measure, case_text, cases, evaluate, failed, unconverged, varying_keys

COLUMNS = ["claim", "check", "form", "case", "role", "verdict", "evidence"]
COLUMNS += ["borderline", "statement", "rule"]
MOST_FAILED = 0.05
"""Failures need not be random, so a case that lost more than this share is inconclusive."""


def matching(rows: pd.DataFrame, condition: Measure) -> pd.DataFrame:
    return rows[evaluate(rows, condition) > 0] if len(rows) else rows


def judge(rows: pd.DataFrame, checks: Sequence[Check]) -> pd.DataFrame:
    """The verdicts: one line for each case of each check, followed by those of its controls."""
    lines = [line for check in checks for line in _judge(rows, check)]
    return pd.DataFrame(lines, columns=COLUMNS)


def _judge(rows: pd.DataFrame, check: Check) -> Iterator[dict[str, Any]]:
    checked = matching(rows[rows["role"] == "check"], check.where)
    if checked.empty:
        return
    controls = matching(rows[rows["role"] == "control"], check.control or False)
    across = [*check.rule.across, *check.across, "role"]
    named = varying_keys(checked, across) or _unusual_keys(checked, rows, across)
    # A control is named by what sets it apart from the checks.
    control_named = varying_keys(pd.concat([checked, controls]), across)

    def line(keys: list[str], group: pd.DataFrame, finding: Finding) -> dict[str, Any]:
        first = group.iloc[0]
        return {
            "claim": check.claim,
            "check": check.name,
            "form": check.form,
            "case": case_text(first[keys].dropna().to_dict()) or "all",
            "role": first["role"],
            **finding._asdict(),
            "borderline": first["role"] == "check" and len(matching(group, check.borderline)) > 0,
            "statement": check.statement,
            "rule": check.rule.text,
        }

    tried = [(group, _decide(check, group)) for _, group in cases(controls, control_named)]
    for _, group in cases(checked, named):
        finding = _decide(check, group)
        seed = group["seed"].iloc[0]
        own = [found.verdict for control, found in tried if control["seed"].iloc[0] == seed]
        if check.control is not None and set(own) != {"refuted"}:
            reason = "was not refuted" if own else "was not run"
            finding = Finding("inconclusive", f"{finding.evidence}; but its control {reason}")
        yield line(named, group, finding)
    for group, finding in tried:
        yield line(control_named, group, finding)


def _unusual_keys(case: pd.DataFrame, rows: pd.DataFrame, across: Sequence[str]) -> list[str]:
    """What sets a lone case apart from most of the study's cells."""
    others = rows[rows["role"] == "check"]
    keys = varying_keys(others, across)
    return [key for key in keys if (others[key] == case[key].iloc[0]).mean() <= 0.5]


def _decide(check: Check, rows: pd.DataFrame) -> Finding:
    lost = failed(rows)
    if lost.all():
        return Finding("inconclusive", f"all {len(rows)} replicates failed")
    verdict, evidence = check.rule.decide(rows[~lost])
    if stalled := unconverged(rows).sum():
        evidence += f"; {stalled} unconverged, included"
    if lost.any():
        evidence += f"; {lost.sum()} of {len(rows)} replicates failed"
    return Finding("inconclusive" if lost.mean() > MOST_FAILED else verdict, evidence)
