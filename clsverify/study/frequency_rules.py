"""Rules for probabilities, by exact tests on counts. Each function here makes a `Rule`."""

import ast

import numpy as np
import pandas as pd

from .checks import Finding, Rule
from .counts import gather, tail_table
from .intervals import binomial_interval, relative_gap
from .rules import MARGIN, REFUTE, SUPPORT, inequality_margins, verdict_of
from .summary import Measure, check_one_cell, evaluate, measure_name

RESOLVED = 30
"""A tail bound can be supported where it allows at least this many exceedances."""


def exceedance_rule(event: Measure, rate: Measure, possible: Measure | None = None) -> Rule:
    """An event, seen once per replicate, has probability at most ``rate``.

    Parameters
    ----------
    event : measure
        True where the event surely happened, which counts towards refuting. If it is one
        comparison, such as ``"error > bound"``, the margin says how near its sides are.
    rate : measure
    possible : measure, optional
        Where the event is only bracketed: true where it may have happened, which counts against
        supporting.

    Returns
    -------
    Rule
    """
    doubtful = event if possible is None else possible

    def decide(rows: pd.DataFrame) -> Finding:
        check_one_cell(rows)
        sure = int((evaluate(rows, event) > 0).sum())
        happened = evaluate(rows, doubtful) != 0
        if sides := _sides(doubtful):
            # A comparison with a missing value is false, but the event may have happened.
            happened |= inequality_margins(rows, *sides).isna()
        maybe, limit = int(happened.sum()), evaluate(rows, rate).mean()
        lowest = binomial_interval(sure, len(rows), 2 * REFUTE)[0]
        high = binomial_interval(maybe, len(rows), 2 * SUPPORT)[1]
        if (sides := _sides(event)) and 0 <= limit <= 1:
            margin = inequality_margins(rows, *sides).quantile(limit)
        else:
            margin = relative_gap(binomial_interval(sure, len(rows), MARGIN)[0], limit)
        seen = f"{sure}" if sure == maybe else f"{sure} to {maybe}"
        return Finding(
            verdict_of(lowest > limit, high <= limit),
            f"{seen} of {len(rows)} replicates; rate at most {high:.3g} (95%) against {limit:.3g}",
            margin,
        )

    text = (
        f"Supported if the exact one-sided 95% limit for the share of replicates with "
        f"{measure_name(doubtful)} is at most {measure_name(rate)}; refuted if "
        f"the share with {measure_name(event)} is greater, at binomial p < 1e-5."
    )
    return Rule(text, decide)


def _sides(event: Measure) -> tuple[Measure, Measure] | None:
    """(y, limit) if the event is a comparison that says y > limit."""
    if not isinstance(event, str):
        return None
    try:
        tree = ast.parse(event.strip(), mode="eval").body
    except SyntaxError:
        return None
    # To pandas, & and | bind less tightly than a comparison.
    if not isinstance(tree, ast.Compare) or len(tree.ops) > 1 or set(event) & set("&|'\""):
        return None
    left, right = _side(tree.left), _side(tree.comparators[0])
    if isinstance(tree.ops[0], ast.Gt | ast.GtE):
        return left, right
    return (right, left) if isinstance(tree.ops[0], ast.Lt | ast.LtE) else None


def _side(tree: ast.expr) -> Measure:
    text = ast.unparse(tree)
    try:
        return float(text)
    except ValueError:
        return text


def tail_rule(count: str, trials: Measure, bound: str) -> Rule:
    """Tail probabilities obey a bound, at several thresholds. Each row is a batch of draws.

    Parameters
    ----------
    count, bound : str
        Vectors stored with `spread`: the draws beyond each threshold, and the bound there.
    trials : measure
        The draws in the batch.

    Returns
    -------
    Rule
    """

    def decide(rows: pd.DataFrame) -> Finding:
        table = tail_table(rows, count, trials, bound)
        if table[["count", bound]].isna().any(axis=None):
            return Finding("inconclusive", "some counts or bounds have no value")
        table = table[table[bound] < 1]
        if table.empty:
            return Finding("vacuous", "the bound is at least 1 at every threshold")
        hits, total, limit = (table[name].to_numpy() for name in ("count", "trials", bound))
        broken = binomial_interval(hits, total, 2 * REFUTE / len(table))[0] > limit
        held = binomial_interval(hits, total, 2 * SUPPORT)[1] <= limit
        resolved = limit * total >= RESOLVED
        if broken.any():
            shown, tally = table[broken], f"exceeded at {broken.sum()} of {len(table)}"
        else:
            shown = table[resolved] if resolved.any() else table
            tally = f"held at {(held & resolved).sum()} of {resolved.sum()} resolved"
        worst = shown.loc[(shown["frequency"] / shown[bound].clip(lower=1e-300)).idxmax()]
        lows = binomial_interval(hits, total, MARGIN / len(table))[0]
        return Finding(
            verdict_of(broken.any(), resolved.any() and held[resolved].all()),
            f"{tally} thresholds; at worst frequency {worst['frequency']:.3g} (95% interval "
            f"{worst['low']:.3g} to {worst['high']:.3g}) against {worst[bound]:.3g}; "
            f"{total[0]:,.0f} draws",
            relative_gap(lows, np.maximum(limit, 1e-300)).min(),
        )

    text = (
        f"Refuted if at some threshold the frequency exceeds {bound}, at exact binomial p < 1e-5 "
        "after Bonferroni's correction; supported if its exact one-sided 95% limit is below the "
        f"bound at every threshold where the bound allows {RESOLVED} or more exceedances; vacuous "
        "if the bound is never below 1."
    )
    return Rule(text, decide)


def same_law_rule(counts: str, other: str, tolerance: float = 0.02, known: bool = False) -> Rule:
    """Two laws on the same categories are equal. Each row is a batch of independent draws.

    Parameters
    ----------
    counts, other : str
        Vectors stored with `spread`: the counts in each category of two independent samples.
    tolerance : float
        The total variation distance within which the statement is supported.
    known : bool
        Whether ``other`` holds exact probabilities instead.

    Returns
    -------
    Rule
    """

    def decide(rows: pd.DataFrame) -> Finding:
        from scipy import stats  # Slow to import, and needed by no other rule.

        check_one_cell(rows)
        first, second = gather(rows, counts).sum(axis=0), gather(rows, other).sum(axis=0)
        size, other_size = first.sum(), second.sum()
        if not (size > 0 and other_size > 0):
            return Finding("inconclusive", "there are no draws to compare")
        if known:
            null = stats.binom(size, second / other_size)
        else:
            null = stats.hypergeom(size + other_size, first + second, size)
        p = min(1.0, 2 * len(first) * np.fmin(null.cdf(first), null.sf(first - 1)).min())
        distance = np.abs(first / size - second / other_size).sum() / 2
        # The empirical distance is biased upwards (Jensen) and concentrated (McDiarmid).
        variance = 1 / size + (0 if known else 1 / other_size)
        high = distance + np.sqrt(-np.log(SUPPORT) / 2 * variance)
        return Finding(
            verdict_of(p < REFUTE, high <= tolerance),
            f"total variation {distance:.3g}, at most {high:.3g} (95%); p = {p:.2g}; "
            f"{size:,.0f} draws in {len(first)} categories",
            float(relative_gap(-np.log(max(p, 1e-300)), -np.log(REFUTE))),
        )

    text = (
        f"Refuted if some category's frequency in {counts} differs from that in {other}, by an "
        "exact test at p < 1e-5 after Bonferroni's correction; otherwise supported if a 95% upper "
        f"limit for their total variation distance is at most {tolerance:g}."
    )
    return Rule(text, decide)
