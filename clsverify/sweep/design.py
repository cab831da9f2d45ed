"""What a run is asked for: a study, and the blocks of its grid."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

from .._utils.errors import InputError
from .loading import import_study, load_plugins
from .parameters import at_least

ROLES = ("check", "control")


@dataclasses.dataclass(frozen=True)
class Block:
    """A Cartesian product of axes. Keys that it leaves out keep their defaults."""

    name: str
    role: str
    axes: dict[str, list[Any]]
    replicates: int


def make_block(
    name: str, text: Mapping[str, Any], shared: Mapping[str, Any], overrides: Mapping[str, Any]
) -> Block:
    """A block from its ``text`` in a config. Each of these replaces the axes before it: the
    ``shared`` ones, the block's ``grid``, the command line's ``overrides``, the block's ``pin``.
    """
    fields = ("role", "grid", "pin", "replicates")
    if not isinstance(text, Mapping) or not set(text) <= set(fields):
        raise InputError(f"the block {name} may hold only {', '.join(fields)}, but it is {text}")
    role, grid, pin = text.get("role", "check"), text.get("grid") or {}, text.get("pin") or {}
    if role not in ROLES:
        raise InputError(f"the block {name} has role {role!r}: choose from {', '.join(ROLES)}")
    if not (isinstance(grid, Mapping) and isinstance(pin, Mapping)):
        raise InputError(f"in the block {name}, grid and pin must map keys to values")
    own = {"replicates": text["replicates"]} if "replicates" in text else {}
    axes = {**shared, **own, **grid, **overrides, **pin}
    replicates = at_least("replicates", axes.pop("replicates"), 1)
    return Block(name, role, {key: listed(values) for key, values in axes.items()}, replicates)


def listed(values: Any) -> list[Any]:
    """An axis as a list: one value is an axis too."""
    several = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
    return list(values) if several else [values]


@dataclasses.dataclass(frozen=True)
class Source:
    """Where a study's code is, in a form that any process can load."""

    module: str
    imports: list[str] = dataclasses.field(default_factory=list)
    plugins: dict[str, dict[str, Any]] = dataclasses.field(default_factory=dict)
    loaded: Any = None
    """A study that exists only in this process, such as one defined in a notebook."""
    versions: dict[str, str] = dataclasses.field(default_factory=dict)
    """Those that the code had when the run was planned."""

    @property
    def modules(self) -> list[str]:
        """All that `load` imports."""
        targets = [plugin["target"].rpartition(":")[0] for plugin in self.plugins.values()]
        return [self.module, *self.imports, *targets]

    def load(self) -> Any:
        """The study, with the user's plug-ins registered."""
        if self.loaded is None:
            return import_study(self.module, self.imports, self.plugins)
        load_plugins(self.imports, self.plugins)
        return self.loaded


@dataclasses.dataclass(frozen=True)
class Design:
    """A study and its grid."""

    name: str
    source: Source
    blocks: list[Block]
    seeds: list[int]
    description: str = ""
    claims: list[str] = dataclasses.field(default_factory=list)
    arguments: list[str] = dataclasses.field(default_factory=list)
    """What to give ``clsverify run`` for this grid."""
    config: dict[str, Any] = dataclasses.field(default_factory=dict)
