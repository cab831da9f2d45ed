"""Follows, through the results folder, the rows that other processes or machines store."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import store
from .parameters import FORMULA_PREFIX, stored_form
from .runner import Advance
from .worker import Task, failure


class Ledger:
    """The replicates of some tasks for which no row has been stored since it was made.

    With ``retry``, a failed row does not count.
    """

    def __init__(
        self, tasks: list[Task], advance: Advance | None = None, retry: bool = False
    ) -> None:
        self._tasks, self._advance, self._retry = tasks, advance, retry
        self._keys = {task.folder: [*task.key, "replicate"] for task in tasks}
        self.open = {entry: task for task in tasks for entry in self._entries(task)}
        self.read = {part for folder in self._keys for part in store.list_parts(folder)}
        """The parts that need no reading."""

    def _entry(self, folder: Path, row: dict[str, Any]) -> tuple[Any, ...]:
        values = (row.get(FORMULA_PREFIX + key) or row.get(key) for key in self._keys[folder])
        return folder, *values

    def _entries(self, task: Task) -> Iterator[tuple[Any, ...]]:
        row = stored_form(task.key)
        return (self._entry(task.folder, row | {"replicate": k}) for k in task.replicates)

    def update(self, refresh: bool = False) -> None:
        """Read the new parts. One that cannot be read just now comes up again next time."""
        for folder in self._keys:
            if refresh:
                store.refresh_listing(folder)
            with contextlib.suppress(OSError):
                for part in set(store.list_parts(folder)) - self.read:
                    with contextlib.suppress(OSError, store.Damaged):
                        self._enter(folder, part)

    def _enter(self, folder: Path, part: Path) -> None:
        for row in store.read_part(part).to_pylist():
            if self._retry and row["status"] != "ok":
                continue
            task = self.open.pop(self._entry(folder, row), None)
            if task and self._advance:
                self._advance(task, row["status"] == "ok")
        self.read.add(part)

    def lacks(self, tasks: list[Task]) -> bool:
        """Whether any replicate of these tasks is still open."""
        return any(entry in self.open for task in tasks for entry in self._entries(task))

    def tasks(self) -> list[Task]:
        """What is still open."""
        left = (
            task._replace(replicates=[e[-1] for e in self._entries(task) if e in self.open])
            for task in self._tasks
        )
        return [task for task in left if task.replicates]

    def close(self, cause: str) -> None:
        """Record the open replicates as failed."""
        for folder in self._keys:
            own = [task for task in self.tasks() if task.folder == folder]
            if rows := [failure(task, k, cause) for task in own for k in task.replicates]:
                store.write_rows(folder, rows)
