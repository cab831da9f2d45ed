"""Sorts the ``key=value`` words of a command into axes, choices and Hydra's own overrides."""

import dataclasses
import itertools
import shlex
from collections.abc import Sequence
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import QuotedString
from hydra.errors import HydraException

from .._utils.errors import InputError
from ..sweep.parameters import SETTINGS, at_least, coerce, spell
from ..sweep.plan import MOST_CELLS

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
    """A comma list, ``range()`` or ``[a,b]`` is an axis."""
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
        if key in _PATHS:
            quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
            found.paths[key] = text[1:-1] if quoted else text
            continue
        values = _values(word)
        if key in ("seed", "replicates") or not (key in SETTINGS or set(key) & set("./")):
            found.axes[key] = values[0] if len(values) == 1 else values
        elif key in SETTINGS and len(values) != 1:
            raise InputError(f"{word} is not valid: {key} takes one value")
        elif key in SETTINGS:
            found.hydra.append(f"{key}={_setting(key, values[0])}")
        else:
            found.hydra.append(word)
        if key in found.axes or key == "size" or key.startswith("experiment."):
            found.shaping.append(word)
    return found


def _setting(key: str, value: Any) -> str:
    if key in _LOWEST and value is not None:
        return str(at_least(key, value, _LOWEST[key]))
    return spell(coerce(key, value, bool) if key in _FLAGS else value)


def _values(word: str) -> list[Any]:
    try:
        override = OverridesParser.create().parse_overrides([word])[0]
        if override.is_sweep_override():
            values: list[Any] = list(itertools.islice(override.sweep_iterator(), MOST_CELLS + 1))
        else:
            value = override.value()
            values = value if isinstance(value, list) else [value]
    except (HydraException, ValueError, ArithmeticError, AssertionError) as error:
        raise InputError(
            f"cannot read {shlex.quote(word)}: write key=value, key=a,b or 'key=range(start,stop)'"
        ) from error
    if len(values) > MOST_CELLS:
        raise InputError(f"{word[:60]} has too many values: a run takes {MOST_CELLS:,} cells")
    return [value.text if isinstance(value, QuotedString) else value for value in values]
