"""The data files that a study reads, so that its rows are set aside when one of them changes.

Python reports each file that it opens. A file that compiled code opens is found if the study's
code or a key spells out its name.
"""

import contextlib
import functools
import hashlib
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import platformdirs

from .._jax.settings import CACHE_SUFFIX
from .._utils.registry import BUNDLED
from .saved_code import is_installed

MISSING = "missing"

_NOT_DATA_FOLDERS = (
    "/proc/",
    "/sys/",
    "/etc/",
    "/usr/share/",
    "/usr/lib/",
    f"{BUNDLED}{os.sep}",
    f"{platformdirs.user_cache_path('clsverify')}{os.sep}",
)
_NOT_DATA_ENDINGS = (".py", ".pyc", ".pyi", "-cache", "-atime", CACHE_SUFFIX)
"""Code is versioned apart, and the last three are files of compiled code."""
_METADATA = (".egg-info", ".dist-info", f"matplotlib{os.sep}")
_watching: list["InputLog"] = []


class InputLog:
    """The files that some code has read and not written, each with the digest it had then."""

    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.opened: set[str] = set()
        """Those that Python was seen to open, as against those only named."""
        self._home = f"{Path.cwd()}{os.sep}"
        self._written: set[str] = set()
        self._news: dict[str, str] = {}

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Note the files that are opened meanwhile."""
        _install_hook()
        _watching.append(self)
        try:
            yield
        finally:
            _watching.remove(self)

    def read(self, paths: Iterable[str | Path], opened: bool = False) -> None:
        """Note those of these paths that are data files."""
        for path in map(_absolute, paths):
            # Relative where it can be, so that a project may move.
            name = path.removeprefix(self._home)
            if name in self._written or not _may_be_data(path):
                continue
            if opened:
                self.opened.add(name)
            if (content := digest(path)) not in (MISSING, self.files.get(name)):
                self.files[name] = self._news[name] = content

    def wrote(self, path: str) -> None:
        """A study's own scratch files and logs are not its data."""
        name = _absolute(path).removeprefix(self._home)
        self._written.add(name)
        self.files.pop(name, None)
        self._news.pop(name, None)

    def take_news(self) -> dict[str, str]:
        """The files noted since the last call."""
        news, self._news = self._news, {}
        return news


def digest(path: str) -> str:
    """A hash of a file's content, or `MISSING`."""
    try:
        state = Path(path).stat()
        if not stat.S_ISREG(state.st_mode):
            return MISSING
        return _digest(path, (state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns))
    except (OSError, ValueError):
        return MISSING


@functools.lru_cache(maxsize=4096)
def _digest(path: str, state: tuple[int, ...]) -> str:
    # Opened by descriptor and with a flag that the hook knows, so that it does not call itself.
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOCTTY), "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _absolute(path: str | Path) -> str:
    # Links stay unresolved, so that pointing one elsewhere counts as a change.
    return os.path.abspath(path)  # noqa: PTH100


def _may_be_data(path: str) -> bool:
    return not (
        path.startswith(_NOT_DATA_FOLDERS)
        or path.endswith(_NOT_DATA_ENDINGS)
        or is_installed(path)
        or any(word in path for word in _METADATA)
    )


@functools.cache
def _install_hook() -> None:
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not _watching or isinstance(arguments[0], int):
        return
    path, flags = os.fsdecode(arguments[0]), arguments[2]
    for log in _watching:
        if flags & (os.O_WRONLY | os.O_CREAT):
            log.wrote(path)
        elif not flags & os.O_NOCTTY:
            log.read([path], opened=True)
