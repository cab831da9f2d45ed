"""What the studies of the uniform deviation Γ_n share: its columns, its rule and its band."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import clsverify as cv

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_NODES = 16_384
FALLS = -0.1
"""A log-log slope below this counts as falling: n^(−1/2) ln n has −0.26 at n = 64."""

SATURATED = cv.Rival(
    "a free logit for each dyad",
    {"gamma_lower": "gamma_trivial", "gamma_upper": "gamma_trivial"},
)
"""Over that class the supremum is the trivial bound, v_n·mean|G − P|, of the same graphs."""
STEEP = cv.Rival(
    "logits n^(3/4) times as large",
    {end: f"{end} * n ** 0.75" for end in ("gamma_lower", "gamma_upper")},
    control=True,
)
"""This breaks Definition 1(4) and nothing else. On given graphs Γ_n scales with the logits."""
GAMMA_RIVALS = (SATURATED, STEEP)
_WORST_FIRST: "tuple[Any, ...]" = ("refuted", "inconclusive", "supported")


def streams(seed: int, count: int) -> list[int]:
    """Independent seeds, so that no search shares random numbers with the data."""
    return np.random.SeedSequence(seed).generate_state(count).tolist()


def check_bracket_size(n: int, advice: str = "") -> None:
    """Refuse before the run what `cv.sup_deviation` would refuse in every replicate."""
    if n > MAX_NODES:
        raise cv.InputError(f"n must be at most {MAX_NODES} for a bracket on Γ_n, not {n}{advice}")


def residual_in_place(adjacency: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, float]:
    """G − P, written over P to save memory; and σ, the root of the mean of P(1 − P)."""
    n = len(adjacency)
    variance = (probabilities.sum() - np.vdot(probabilities, probabilities)) / (n * (n - 1))
    return np.subtract(adjacency, probabilities, out=probabilities), math.sqrt(max(variance, 0))


def bracket_columns(gamma: Any) -> dict[str, Any]:
    """The result of `cv.sup_deviation` as a row's values."""
    return {
        "gamma_lower": gamma.lower,
        "gamma_upper": gamma.upper,
        "certificate": gamma.certificate,
        "gamma_trivial": gamma.trivial,
    }


def swept_in_n(rows: pd.DataFrame) -> pd.Series:
    """The rows of series in n. A lone cell, run beside them for another purpose, has no slope."""
    others = [rows[key] for key in cv.varying_keys(rows, ["n"])] or np.zeros(len(rows))
    sizes = rows["n"].groupby(others, dropna=False).transform("nunique")
    return (sizes > 1) | (sizes.groupby(rows["role"]).transform("max") == 1)


def falling_rule(y: str, explained: Any = False) -> cv.Rule:
    """y tends to zero, as far as a slope can say."""
    return cv.about_limit(cv.slope_rule(y, (-math.inf, FALLS)), explained)


def shrinking_rule(explained: Any = False, over: str | None = None) -> cv.Rule:
    """Γ_n, or its ratio to the column ``over``, tends to zero.

    Support needs both ends of the bracket, and only the lower end can refute.
    """
    ends = [
        cv.slope_rule(f"{end} / {over}" if over else end, (-math.inf, FALLS))
        for end in ("gamma_lower", "gamma_upper")
    ]

    def decide(rows: pd.DataFrame) -> cv.Finding:
        return both_ends(*(end.decide(rows) for end in ends))

    text = (
        "Supported if the 95% intervals for the log-log slopes in n of both ends of the bracket"
        f"{f', divided by {over},' if over else ''} lie below {FALLS:g}; refuted if the lower "
        "end's slope exceeds that, at p < 1e-5."
    )
    return cv.about_limit(cv.Rule(text, decide, ("n",)), explained)


def both_ends(lower: cv.Finding, upper: cv.Finding) -> cv.Finding:
    """One finding from those on the two ends of a bracket."""
    evidence = lower.evidence
    if upper.evidence != lower.evidence:
        evidence = f"lower end: {lower.evidence}; upper end: {upper.evidence}"
    agreed = lower.verdict in ("refuted", upper.verdict)
    return cv.Finding(lower.verdict if agreed else "inconclusive", evidence, lower.margin)


def worst_size(rule: cv.Rule, rows: pd.DataFrame) -> cv.Finding:
    """Judge each n alone. The case gets the worst of their verdicts."""
    found = {n: rule.decide(cell) for n, cell in rows.groupby("n")}
    verdicts = {finding.verdict for finding in found.values()}
    return cv.Finding(
        next(verdict for verdict in _WORST_FIRST if verdict in verdicts),
        "; ".join(f"n = {n}: {finding.evidence}" for n, finding in found.items()),
        pd.Series([finding.margin for finding in found.values()]).min(),
    )


def plot_band(
    ax: "Axes", rows: pd.DataFrame, x: str = "n", color: str = "C0", label: str = ""
) -> pd.DataFrame:
    """The bracket of Γ_n as a band; its ends carry 95% intervals."""
    ends = [
        cv.plot_means(ax, rows, end, x, log=False, color=color, marker=marker, ms=2.5, lw=0.6)
        for end, marker in (("gamma_lower", "^"), ("gamma_upper", "v"))
    ]
    lower, upper = (end["mean"] for end in ends)
    ax.fill_between(ends[0][x], lower, upper, color=color, alpha=0.3, linewidth=0, label=label)
    return pd.concat(ends, ignore_index=True)


def plot_line(
    ax: "Axes", rows: pd.DataFrame, y: Any, series: str, x: str = "n", **style: Any
) -> pd.DataFrame:
    """A reference line through the means of y, without error bars."""
    table = cv.mean_table(rows, y, x)
    if len(table):
        style.setdefault("marker", "_" if len(table) == 1 else "")
        ax.plot(table[x], table["mean"], **style)
    return table.assign(series=series)


def annotate(ax: "Axes", text: str) -> None:
    """A remark in a panel's lower left corner."""
    ax.text(0.03, 0.03, text, transform=ax.transAxes, va="bottom", fontsize="small")
