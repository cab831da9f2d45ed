"""Guards what a replicate may depend on besides its parameters: data files and shared generators.

Both leave hidden columns in a row, which `screening` reads.
"""

import contextlib
import json
import random
import uuid
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from .inputs import InputLog, digest
from .loading import is_bundled, read_at_import
from .versions import Code

INPUTS = "_inputs"
"""JSON: a token of the process, and the files that it has read anew since its last row."""
DRAWS = ("_numpy_draw", "_random_draw")
"""The next number of each global generator after the replicate."""

_EARLIER: dict[Any, "DataWatch"] = {}
"""The last watch of each study that has run in this process."""


class DataWatch:
    """The files behind the rows that one process computes for one study."""

    def __init__(self, study: Any, code: Mapping[str, Code], modules: Iterable[str]) -> None:
        self.log, self._token = InputLog(), uuid.uuid4().hex[:12]
        self.log.read(path for each in code.values() for path in each.named_at_import)
        imports = [read_at_import(module) for module in modules]
        self._specs = [spec for spec, _ in imports]
        self._held = dict(self.log.files)
        """The files that were read, or may have been, when the code was imported."""
        for _, files in imports:
            self._held |= files
        plain = getattr(study, "original", study)
        # A bundled study reads nothing itself: its files are those of the user's plug-ins.
        bundled = is_bundled(getattr(plain, "__name__", ""))
        self._reads_nothing = bundled and plain is study and len(code) == 1
        owner = tuple(each.version for each in code.values()) if bundled else plain.replicate
        if earlier := _EARLIER.get(owner):
            self._continue_from(earlier, plain.replicate)
        for path, content in self._held.items():
            if path not in self.log.opened and digest(path) != content:
                raise RuntimeError(
                    f"{path} changed after the study was imported: reload it, or use workers"
                )
        self.log.read(self._held)
        self.log.read(path for each in code.values() for path in each.named_in_functions)
        _EARLIER[owner] = self

    def _continue_from(self, earlier: "DataWatch", replicate: Any) -> None:
        """What was read before may still be in memory, and then is not opened again."""
        if list(map(id, earlier._specs)) == list(map(id, self._specs)):
            self._held = earlier._held
        if any(digest(path) != content for path, content in earlier.log.files.items()):
            _clear_caches(replicate)
        self.log.read(earlier.log.files)
        self.log.opened |= earlier.log.opened

    def begin_cell(self, key: Mapping[str, Any]) -> None:
        """A key's value may be the name of a file."""
        if not self._reads_nothing:
            self.log.read(value for value in key.values() if isinstance(value, str))

    def watching(self) -> contextlib.AbstractContextManager[None]:
        """Around one replicate."""
        return contextlib.nullcontext() if self._reads_nothing else self.log.watching()

    def columns(self) -> dict[str, str]:
        """For the row that has just been computed."""
        if not self.log.files:
            return {}
        return {INPUTS: json.dumps([self._token, self.log.take_news()])}


def _clear_caches(function: Any) -> None:
    for value in list(getattr(function, "__globals__", {}).values()):
        if callable(getattr(type(value), "cache_clear", None)):
            value.cache_clear()


def shared_generators(study: Any) -> list[Any]:
    """The NumPy generators at the top level of a study's file."""
    variables = getattr(getattr(study, "original", study).replicate, "__globals__", {})
    kinds = (np.random.Generator, np.random.RandomState)
    return [variables[name] for name in sorted(variables) if isinstance(variables[name], kinds)]


def seed_generators(seed: int, shared: Iterable[Any]) -> None:
    """Give the global and the shared generators a state that depends on this replicate alone."""
    words = [seed >> 32, seed & 0xFFFFFFFF]
    np.random.seed(words)  # noqa: NPY002
    # Both global generators are Mersenne Twisters, which equal words would make equal.
    random.seed(seed + 2**64)
    for number, generator in enumerate(shared, start=2):
        if isinstance(generator, np.random.RandomState):
            generator.seed([*words, number])
        else:
            generator.bit_generator.state = type(generator.bit_generator)([*words, number]).state


def next_draws() -> dict[str, float]:
    """These differ between replicates, unless the study has seeded a generator with a constant."""
    return dict(zip(DRAWS, (np.random.random(), random.random()), strict=True))  # noqa: NPY002


@contextlib.contextmanager
def generators_restored() -> Iterator[None]:
    """Leave the caller's global generators as they were."""
    numpy_state, python_state = np.random.get_state(legacy=False), random.getstate()  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(numpy_state)  # noqa: NPY002
        random.setstate(python_state)
