"""Shows how far a sweep has come: a bar on a terminal, and now and then a line in a log."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

from ..sweep.worker import Task

Advance = Callable[[Task, bool], None]
"""Called with its task, and whether it succeeded, when a replicate has ended."""

_LOG_SECONDS = 15


def say(text: str) -> None:
    """Remarks go to stderr, so that stdout holds only the result."""
    print(text, file=sys.stderr, flush=True)


@contextlib.contextmanager
def progress(tasks: list[Task]) -> Iterator[Advance]:
    """The bar moves by forecast cost, since a large n takes far longer than a small one."""
    total = sum(len(task.replicates) for task in tasks)
    done = failed = 0
    logged = time.monotonic()
    console = Console(stderr=True)
    columns = (
        BarColumn(),
        "{task.description}",
        TimeElapsedColumn(),
        "left",
        TimeRemainingColumn(),
    )
    bar = Progress(*columns, console=console, transient=True, refresh_per_second=4)
    line = bar.add_task(
        f"0 of {total:,} replicates", total=sum(t.cost.seconds * len(t.replicates) for t in tasks)
    )

    def advance(task: Task, succeeded: bool) -> None:
        nonlocal done, failed, logged
        done, failed = done + 1, failed + (not succeeded)
        text = f"{done:,} of {total:,} replicates" + f", {failed:,} failed" * bool(failed)
        if console.is_terminal:
            bar.update(line, advance=task.cost.seconds, description=text)
        elif time.monotonic() - logged > _LOG_SECONDS:
            logged = time.monotonic()
            say(text)

    with bar if console.is_terminal else contextlib.nullcontext():
        yield advance
