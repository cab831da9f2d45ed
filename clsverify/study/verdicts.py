"""Puts the rows of a study through its checks, their hypotheses, their rivals and controls."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, get_args

import pandas as pd

from .._utils.errors import InputError
from .checks import Check, Finding, Form, Kind, Rival, Verdict
from .summary import (
    NO_SUCH_COLUMN,
    Measure,
    case_text,
    cases,
    evaluate,
    failed,
    key_columns,
    pooled_over,
    unconverged,
    varying_keys,
)

COLUMNS = [
    "claim",
    "check",
    "form",
    "case",
    "role",
    "verdict",
    "evidence",
    "borderline",
    "statement",
    "rule",
    "kind",
    "margin",
    "control",
]
MAX_FAILED = 0.05
"""Failures need not be random, so a case with a cell that lost a greater share is inconclusive."""


def matching(rows: pd.DataFrame, condition: Measure) -> pd.DataFrame:
    return rows[evaluate(rows, condition) > 0] if len(rows) else rows


def judge(rows: pd.DataFrame, checks: Sequence[Check]) -> pd.DataFrame:
    """Judge each case of each check.

    Parameters
    ----------
    rows : DataFrame
        One line per replicate, as `load_results` gives them, failed ones included.
    checks : sequence of Check

    Returns
    -------
    DataFrame
        The lines of ``verdicts.csv``: each check's cases, followed by its controls.
    """
    lines = [line for check in checks for line in _judge(rows, check)]
    return pd.DataFrame(lines, columns=COLUMNS)


def spanned_keys(check: Check) -> list[str]:
    """The keys that one case of a check spans."""
    return [*check.rule.across, *check.across]


def judged_rows(rows: pd.DataFrame, check: Check) -> pd.DataFrame:
    """The rows that a check judges, failed ones included."""
    return _chosen(rows, "check", check.where, check)


def _chosen(rows: pd.DataFrame, role: str, condition: Measure, check: Check) -> pd.DataFrame:
    rows = rows[rows["role"] == role]
    if rows.empty or any(name not in rows for name in check.needs):
        return rows.iloc[:0]
    keys, lost = key_columns(rows), failed(rows)
    try:
        chosen = evaluate(rows if not lost.any() else rows[[*keys, "replicate"]], condition) > 0
    except NO_SUCH_COLUMN:
        # A condition on outcomes cannot choose a failed row, which must still count against it.
        chosen = evaluate(rows, condition) > 0
        series = [rows[key] for key in keys if key not in spanned_keys(check)]
        chosen |= lost & chosen.groupby(series, dropna=False).transform("any")
    return rows[chosen]


def _judge(rows: pd.DataFrame, check: Check) -> Iterator[dict[str, Any]]:
    _check_word("form", check.form, Form)
    _check_word("kind", check.kind, Kind)
    checked = judged_rows(rows, check)
    if checked.empty:
        return
    controls = _chosen(rows, "control", check.control or False, check)
    across = [*spanned_keys(check), "role"]
    named = varying_keys(checked, across) or _unusual_keys(checked, rows, across)
    # A control is named by what sets it apart from the checks.
    control_named = varying_keys(pd.concat([checked, controls]), across)
    tried = [(group, decide(check, group)) for _, group in cases(controls, control_named)]
    rival_lines = []
    for _, group in cases(checked, named):
        name, finding = _case_name(group, named), _judge_case(check, group)
        for rival in check.rivals:
            if finding.verdict not in ("supported", "inconclusive"):
                break
            rivals_finding = _decide_rival(check, rival, group)
            # A rival that passes makes the case vacuous, and the case's own line says so.
            if rival.control and finding.verdict == "supported" != rivals_finding.verdict:
                line = _line(check, f"{name}: {rival.name}", "control", rivals_finding)
                rival_lines.append(line | {"control": rival.name})
            finding = _against_rival(finding, rival, rivals_finding)
        if check.control is not None:
            finding = _against_controls(finding, group, tried)
        borderline = len(matching(group, check.borderline)) > 0
        yield _line(check, name, "check", finding) | {"borderline": borderline}
    yield from rival_lines
    # One control serves several checks, at several sizes, and has the same identity in each.
    identity = varying_keys(rows[rows["role"] == "control"], [*across, "n", "seed", "version"])
    for group, finding in tried:
        line = _line(check, _case_name(group, control_named), "control", finding)
        yield line | {"control": _case_name(group, identity)}


def _check_word(field: str, word: str, allowed: Any) -> None:
    if word not in get_args(allowed):
        raise InputError(f"{field} must be one of {', '.join(get_args(allowed))}, not {word!r}")


def _case_name(rows: pd.DataFrame, keys: list[str]) -> str:
    return case_text(rows.iloc[0][keys].dropna().to_dict()) or "all"


def _line(check: Check, case: str, role: str, finding: Finding) -> dict[str, Any]:
    return {
        "claim": check.claim,
        "check": check.name,
        "form": check.form,
        "case": case,
        "role": role,
        "verdict": finding.verdict,
        "evidence": finding.evidence,
        "borderline": False,
        "statement": check.statement,
        "rule": check.rule.text,
        "kind": check.kind,
        "margin": round(finding.margin, 4),
        "control": "",
    }


def _unusual_keys(case: pd.DataFrame, rows: pd.DataFrame, across: Sequence[str]) -> list[str]:
    """What sets a lone case apart from most of the study's cells."""
    others = rows[rows["role"] == "check"]
    keys = varying_keys(others, across)
    return [key for key in keys if (others[key] == case[key].iloc[0]).mean() <= 0.5]


def _overruled(finding: Finding, verdict: Verdict, reason: str) -> Finding:
    return Finding(verdict, f"{finding.evidence}; but {reason}", finding.margin)


def _judge_case(check: Check, rows: pd.DataFrame) -> Finding:
    """The finding on one case given the check's hypotheses, before rivals and controls."""
    finding, done = decide(check, rows), rows[~failed(rows)]
    broken, unknown = unmet_hypotheses(check, done) if len(done) else ([], [])
    if broken:
        reason = f"it is not so that {', nor that '.join(broken)}"
        return Finding("not applicable", f"{reason}; {finding.evidence}")
    if unknown:
        reason = f"it is not known that {', nor that '.join(unknown)}"
        return Finding("inconclusive", f"{reason}; {finding.evidence}")
    return finding


def unmet_hypotheses(check: Check, rows: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The hypotheses that these finished rows break, and those that they cannot settle."""
    broken, unknown = [], []
    for words, condition in check.hypotheses.items():
        try:
            holds = evaluate(rows, condition)
        except NO_SUCH_COLUMN as error:
            unknown.append(f"{words} ({_cause(error)})")
            continue
        if (holds == 0).all():
            broken.append(words)
        elif (holds == 0).any():
            broken.append(f"{words} (in {(holds == 0).sum()} of {len(rows)} replicates)")
        elif holds.isna().any():
            unknown.append(words)
    return broken, unknown


def _cause(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"the rows have no column {error}"
    return str(error).partition(": the columns are")[0]


def decide(check: Check, rows: pd.DataFrame) -> Finding:
    """The rule's finding on the finished rows, unless too many failed."""
    lost = failed(rows)
    if lost.all():
        return Finding("inconclusive", f"all {len(rows)} replicates failed")
    found = check.rule.decide(pooled_over(rows[~lost], spanned_keys(check)))
    verdict, evidence = found
    _check_word("a rule's verdict", verdict, Verdict)
    if stalled := unconverged(rows).sum():
        evidence += f"; {stalled} unconverged, included"
    if lost.any():
        evidence += f"; {lost.sum()} of {len(rows)} replicates failed"
        for cell, group in cases(rows, varying_keys(rows)):
            if failed(group).mean() > MAX_FAILED:
                if cell:
                    evidence += f", {failed(group).sum()} of {len(group)} at {case_text(cell)}"
                return Finding("inconclusive", evidence)
    return Finding(verdict, evidence, getattr(found, "margin", math.nan))


def _decide_rival(check: Check, rival: Rival, rows: pd.DataFrame) -> Finding:
    try:
        columns = {name: evaluate(rows, measure) for name, measure in rival.columns.items()}
    except NO_SUCH_COLUMN as error:
        return Finding("not applicable", _cause(error))
    if strange := [name for name in columns if name not in rows]:
        return Finding("not applicable", f"the rows have no column {strange[0]!r}")
    if any(values[~failed(rows)].isna().all() for values in columns.values()):
        return Finding("not applicable", "the rows hold no value for it")
    return decide(check, rows.assign(**columns, role="control", converged=True))


def _against_rival(finding: Finding, rival: Rival, rivals_finding: Finding) -> Finding:
    verdict, evidence = rivals_finding
    if verdict == "supported":
        return _overruled(finding, "vacuous", f"{rival.name} meets the rule: {evidence}")
    if finding.verdict != "supported":
        return finding
    if verdict == "not applicable":
        return _overruled(finding, "inconclusive", f"{rival.name} was not measured: {evidence}")
    if rival.control and verdict != "refuted":
        return _overruled(finding, "inconclusive", f"its control, {rival.name}, was not refuted")
    if verdict == "inconclusive" and not rivals_finding.margin < 0:
        return _overruled(finding, "inconclusive", f"{rival.name} may meet the rule: {evidence}")
    return finding


def _against_controls(
    finding: Finding, rows: pd.DataFrame, tried: list[tuple[pd.DataFrame, Finding]]
) -> Finding:
    """A control shows that the check could have failed, so only support depends on it."""
    seed = rows["seed"].iloc[0]
    verdicts = {found.verdict for control, found in tried if control["seed"].iloc[0] == seed}
    if finding.verdict != "supported" or verdicts == {"refuted"}:
        return finding
    reason = "was not refuted" if verdicts else "was not run"
    return _overruled(finding, "inconclusive", f"its control {reason}")
