"""Sorts the ``key=value`` words of a command into axes, choices and Hydra's own overrides."""

import dataclasses
import decimal
import itertools
import math
import shlex
from collections.abc import Iterable, Sequence
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, QuotedString, RangeSweep
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from .._utils.errors import InputError
from ..sweep.parameters import SETTINGS, at_least, coerce, spell
from ..sweep.plan import MAX_CELLS

_PATHS = ("experiment", "out")
_LOWEST = {"workers": 0, "jobs": 1}
_FLAGS = ("dry_run", "report", "reuse")


@dataclasses.dataclass
class Overrides:
    """What a command line asks for."""

    paths: dict[str, str] = dataclasses.field(default_factory=dict)
    """``experiment`` and ``out``, as typed: Hydra's grammar refuses many a folder's name."""
    axes: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The keys of the study, ``seed`` and ``replicates``."""
    hydra: list[str] = dataclasses.field(default_factory=list)
    """What Hydra applies to the config."""
    shaping: list[str] = dataclasses.field(default_factory=list)
    """The words that decide which rows there are, as against where and how they are computed."""


def read_overrides(words: Sequence[str]) -> Overrides:
    """A comma list, ``range()``, ``glob()`` or ``[a,b]`` is an axis."""
    found = Overrides()
    seen = set()
    for word in words:
        name, equals, text = word.partition("=")
        key = name.lstrip("+")
        if not (equals and key and text):
            raise InputError(
                f"cannot read {word!r}: write key=value or key=a,b without spaces, "
                "such as experiment=consistency n=64,128"
            )
        if key in seen:
            raise InputError(f"{key} is given twice: for several values write {key}=a,b")
        seen.add(key)
        if "." in key or "/" in key:
            found.hydra.append(word)
            if key.startswith("experiment."):
                found.shaping.append(word)
            continue
        text = str(interpolated(text, word))
        word = f"{name}={text}"
        if key in _PATHS:
            found.paths[key] = _path(key, text)
            continue
        values = _values(word)
        if key in ("seed", "replicates") or key not in SETTINGS:
            found.axes[key] = values[0] if len(values) == 1 else values
        elif len(values) != 1 or isinstance(values[0], Glob):
            raise InputError(f"{word} is not valid: {key} takes one value")
        else:
            found.hydra.append(f"{key}={_setting(key, values[0])}")
        if key in found.axes or key == "size":
            found.shaping.append(word)
    return found


def interpolated(value: Any, place: str) -> Any:
    """A value with its ``${now:…}`` and ``${oc.env:…}`` filled in."""
    if "${" not in str(value):
        return value
    setup_globals()
    try:
        filled: Any = OmegaConf.to_container(OmegaConf.create({"value": value}), resolve=True)
    except OmegaConfBaseException as error:
        raise InputError(f"cannot fill in {place}: {str(error).splitlines()[0]}") from error
    return filled["value"]


def _path(key: str, text: str) -> str:
    if key == "experiment" and text.startswith("glob("):
        raise InputError("run takes one experiment: `clsverify reproduce` runs all, or --only some")
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    if not (path := text[1:-1] if quoted else text):
        raise InputError(f"{key} is empty: give it a value")
    return path


def _setting(key: str, value: Any) -> str:
    if key in _LOWEST and value is not None:
        return str(at_least(key, value, _LOWEST[key]))
    return spell(coerce(key, value, bool) if key in _FLAGS else value)


def _values(word: str) -> list[Any]:
    try:
        override = OverridesParser.create().parse_overrides([word])[0]
        values = list(itertools.islice(_expanded(override), MAX_CELLS + 1))
    except (HydraException, ValueError, ArithmeticError, AssertionError) as error:
        raise InputError(
            f"cannot read {shlex.quote(word)}: write key=value, key=a,b, 'key=range(start,stop)' "
            """or, for a formula in n, 'key="4*log(n)"'"""
        ) from error
    if len(values) > MAX_CELLS:
        raise InputError(f"{word[:60]} has too many values: a run takes {MAX_CELLS:,} cells")
    return [value.text if isinstance(value, QuotedString) else value for value in values]


def _expanded(override: Override) -> Iterable[Any]:
    value = override.value()
    if isinstance(value, RangeSweep):
        return _decimal_range(value)
    if override.is_sweep_override() and not isinstance(value, Glob):
        return override.sweep_iterator()
    return value if isinstance(value, list) else [value]


def _decimal_range(sweep: RangeSweep) -> Iterable[float]:
    """In decimals, as typed. In binary, three steps of 0.3 fall short of 0.9."""
    ends = (sweep.start, sweep.stop, sweep.step)
    if all(isinstance(number, int) for number in ends):
        return sweep.range()
    start, stop, step = (decimal.Decimal(f"{number:.15g}") for number in ends)
    return (float(start + k * step) for k in range(math.ceil((stop - start) / step)))
