"""Writing and reading files that several processes or machines share."""

import errno
import os
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

STALE_WAITS = (0.0, 0.1, 1.0, 5.0)
"""The seconds before each further attempt at a file whose NFS handle is stale."""


def patiently(read: Callable[[], T]) -> T:
    """The result of ``read``. On NFS, it may fail for a moment after another machine's rename."""
    for seconds in STALE_WAITS:
        try:
            return read()
        except OSError as error:
            if error.errno != errno.ESTALE:
                raise
        time.sleep(seconds)
    return read()


def write_atomically(path: Path, content: bytes) -> None:
    """Whatever stops the process or fills the disk, ``path`` is whole or as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
