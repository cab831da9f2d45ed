"""The cases among which ``clsverify falsify`` looks for a counterexample."""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._utils.errors import InputError
from .._utils.formula import Formula
from ..study.checks import Check
from ..study.summary import NO_SUCH_COLUMN, evaluate
from .design import Block
from .parameters import Schema, evaluated, spell

Case = dict[str, list[Any]]
"""The axes of one case: one value for each key, or several for a key that the rule spans."""

LOG_RATIO = 10
"""A positive interval whose ends differ by this factor is searched on a logarithmic scale."""
DIGITS = 3
"""Of the interval's scale that a real value keeps, so that a reader can type it."""
SPANNED_SIZES = 4
"""An interval for a key that the rule spans becomes this many values."""


@dataclasses.dataclass(frozen=True)
class Interval:
    """The range of one numeric key, ends included."""

    low: float
    high: float
    whole: bool

    @property
    def log(self) -> bool:
        return self.low > 0 and self.high >= LOG_RATIO * self.low

    def rounded(self, value: float) -> float:
        if self.whole:
            return round(value)
        scale = value if self.log else self.high - self.low
        short = round(float(value), DIGITS - 1 - math.floor(math.log10(scale)))
        return min(max(short, self.low), self.high)

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}{' (log scale)' if self.log else ''}"


def make_interval(schema: Schema, key: str, low: float, high: float) -> Interval:
    """The interval of a key, in whole numbers if the key takes no others."""
    if not -math.inf < low < high < math.inf:
        raise InputError(f"{key}=interval({low:g},{high:g}) needs finite ends, the lower first")
    ends = schema.axis(key, [low, high])
    if schema.choices(key):
        raise InputError(f"{key} takes {schema.takes(key)}: give a list, not an interval")
    return Interval(ends[0], ends[-1], whole=isinstance(ends[0], int))


@dataclasses.dataclass(frozen=True)
class SearchSpace:
    """Every key of a study, in one of three parts."""

    intervals: dict[str, Interval]
    choices: dict[str, list[Any]]
    spanned: Case
    """The axes that every case has whole, such as the sizes of a slope."""

    @property
    def size(self) -> float:
        """How many cases there are."""
        counts = [i.high - i.low + 1 if i.whole else math.inf for i in self.intervals.values()]
        return math.prod([*counts, *map(len, self.choices.values())])

    @property
    def searched(self) -> list[str]:
        return [*self.intervals, *(key for key, values in self.choices.items() if len(values) > 1)]

    def suggest(self, trial: Any) -> Case:
        """The case that an Optuna trial proposes."""
        case = dict(self.spanned)
        for key, interval in self.intervals.items():
            draw = trial.suggest_int if interval.whole else trial.suggest_float
            case[key] = [interval.rounded(draw(key, interval.low, interval.high, log=interval.log))]
        for key, values in self.choices.items():
            case[key] = [values[trial.suggest_categorical(key, range(len(values)))]]
        return case

    def __str__(self) -> str:
        parts = [f"{key} from {interval}" for key, interval in self.intervals.items()]
        parts += [f"{key} in {spell(v)}" for key, v in self.choices.items() if len(v) > 1]
        parts += [f"each case spans {key}={spell(v)}" for key, v in self.spanned.items()]
        return "; ".join(parts) or "one case"


def make_space(
    schema: Schema,
    check: Check,
    blocks: Iterable[Block],
    lists: Mapping[str, list[Any]],
    intervals: Mapping[str, Interval],
) -> SearchSpace:
    """A key that is not named takes the values that it has in the cells that the check judges."""
    own = [
        cell
        for block in blocks
        if block.role == "check"
        for cell in cells(schema, {key: schema.axis(key, v) for key, v in block.axes.items()})
    ]
    if own and (selected := selected_by_keys(check, own)) is not None and selected.any():
        own = list(itertools.compress(own, selected))
    own = own or [schema.defaults]
    choices = {key: list(dict.fromkeys(cell[key] for cell in own)) for key in schema.defaults}
    choices |= {key: schema.axis(key, values) for key, values in lists.items()}
    spanned = {key: choices[key] for key in check.rule.across if key in choices}
    for key in spanned.keys() & intervals.keys():
        interval = intervals[key]
        spacing = np.geomspace if interval.low > 0 else np.linspace
        values = spacing(interval.low, interval.high, SPANNED_SIZES)
        spanned[key] = schema.axis(key, map(interval.rounded, values))
    return SearchSpace(
        {key: interval for key, interval in intervals.items() if key not in spanned},
        {key: values for key, values in choices.items() if key not in (*intervals, *spanned)},
        spanned,
    )


def cells(schema: Schema, case: Case) -> list[dict[str, Any]]:
    points = itertools.product(*case.values())
    return [schema.defaults | dict(zip(case, point, strict=True)) for point in points]


def key_rows(values: list[dict[str, Any]]) -> pd.DataFrame:
    """A row for each cell, as the store would give it but with nothing measured."""
    keys = pd.DataFrame([{k: math.nan if v is None else v for k, v in c.items()} for c in values])
    formulas = {key for cell in values for key in cell if isinstance(cell[key], Formula)}
    numbers = {f"{key}_at_n": [evaluated(cell)[key] for cell in values] for key in formulas}
    return keys.assign(role="check", seed=0, replicate=0, **numbers)


def selected_by_keys(check: Check, values: list[dict[str, Any]]) -> pd.Series | None:
    """Which cells the check judges; None if that depends on what is measured."""
    try:
        return evaluate(key_rows(values), check.where) > 0
    except NO_SUCH_COLUMN:
        return None
