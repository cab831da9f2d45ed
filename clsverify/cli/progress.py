"""Shows how far a command has come: a bar on a terminal, and now and then a line in a log."""

import contextlib
import sys
import time
from collections.abc import Iterator

from .._utils.progress import Progress, ProgressCallback

LOG_SECONDS = 15


def say(text: str) -> None:
    """Remarks go to stderr, so that stdout holds only the result."""
    print(text, file=sys.stderr, flush=True)


def show_progress() -> contextlib.AbstractContextManager[ProgressCallback]:
    """A context that gives the callback for the library's ``progress`` arguments."""
    return _bar() if sys.stderr.isatty() else _log()


@contextlib.contextmanager
def _log() -> Iterator[ProgressCallback]:
    logged = time.monotonic()

    def show(state: Progress) -> None:
        nonlocal logged
        if time.monotonic() - logged > LOG_SECONDS:
            logged = time.monotonic()
            say(str(state))

    yield show


@contextlib.contextmanager
def _bar() -> Iterator[ProgressCallback]:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.BarColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.TimeElapsedColumn(),
        progress.TextColumn("left"),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
    )
    line = bar.add_task("starting", total=None)
    stage = None

    def show(state: Progress) -> None:
        nonlocal line, stage
        fraction = state.fraction
        if fraction is None and state.total:
            fraction = (state.done or 0) / state.total
        if state.stage != stage:
            # Each stage has its own clock.
            bar.remove_task(line)
            line = bar.add_task(str(state), total=None if fraction is None else 1.0)
            stage = state.stage
        bar.update(line, description=str(state), completed=fraction)

    with bar:
        yield show
