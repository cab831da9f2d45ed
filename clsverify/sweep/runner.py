"""Carries out plans: computes the missing rows and stores them as they come."""

import contextlib
import dataclasses
import inspect
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .._utils.errors import InputError
from .._utils.progress import Progress, ProgressCallback
from . import machine, store
from .design import Design, Source, listed, make_block
from .loading import locate
from .parameters import at_least, describe
from .plan import Plan, make_plan
from .pool import Pool
from .results import Results, open_results
from .worker import Row, Task

FLUSH_SECONDS = 0.5
"""The longest that a finished row waits in memory, and so the most that ``kill -9`` can cost."""
_PARTS_TO_JOIN = 64


def run_study(
    study: Any,
    out: str | Path,
    *,
    replicates: int = 8,
    seed: int | Iterable[int] = 0,
    blocks: Sequence[Mapping[str, Any]] = ({},),
    workers: int | None = 0,
    reuse: bool = False,
    **axes: Any,
) -> Results:
    """Run a sweep from Python, computing only what the folder ``out`` lacks.

    A replicate that raises is a row with ``status == "failed"``, and the next call retries it.

    Parameters
    ----------
    study : module, str or Path
        A module with ``Parameters`` and ``replicate``, its import path, or its file.
    out : str or Path
        The results folder.
    replicates : int
        For each cell.
    seed : int or list of int
        Each seed gives its own replicates.
    blocks : list of dict
        As in a study's YAML: ``{"role": "control", "pin": {"estimator": "spectral"}}``.
    workers : int or None
        The number of processes: 0 for this one, None for one on each core.
    reuse : bool
        Whether rows that earlier code or data made count as current.
    **axes
        Keys of the study, each with a value or a list, such as ``n=[64, 128]``. A real key may
        be a formula in n, such as ``"4*log(n)"``.

    Returns
    -------
    Results
        All that the folder holds; ``current`` has the rows of this code and these seeds.

    Examples
    --------
    >>> import tempfile
    >>> import clsverify as cv
    >>> with tempfile.TemporaryDirectory() as out:
    ...     study = "clsverify.experiments.consistency"
    ...     results = cv.run_study(study, out, n=16, estimator="none", gamma="none", replicates=2)
    >>> results.current["status"].tolist()
    ['ok', 'ok']
    """
    if isinstance(study, str | Path):
        source = Source(locate(str(study), [Path.cwd()]))
    else:
        file = getattr(study, "__file__", None) if inspect.ismodule(study) else None
        name = getattr(study, "__name__", "study")
        importable = file and sys.modules.get(name) is study
        if workers != 0 and not importable:
            raise InputError("workers cannot import this study: put it in a file, or use workers=0")
        module = str(file) if file and "." not in name else name
        source = Source(module, loaded=study if workers == 0 else None)
    design = Design(
        name=Path(source.module).name.removesuffix(".py").rpartition(".")[2],
        source=source,
        blocks=[
            make_block(str(number), text, {**axes, "replicates": replicates}, {})
            for number, text in enumerate(blocks, start=1)
        ],
        seeds=make_seeds(seed),
    )
    plan = make_plan(design, Path(out), reuse)
    check_memory(plan)
    begin(plan)
    with Pool(workers) as pool:
        execute(plan.tasks(), pool)
    return open_results(out)


def make_seeds(seeds: Any) -> list[int]:
    """The distinct seeds of a run, from one or several."""
    if not (checked := list(dict.fromkeys(at_least("seed", seed, 0) for seed in listed(seeds)))):
        raise InputError("seed has no values: give at least one")
    return checked


def check_memory(plan: Plan) -> None:
    """Refuse a plan with a replicate that this machine cannot hold."""
    task = max(plan.tasks(), key=lambda task: task.cost.bytes, default=None)
    if task and task.cost.bytes + machine.WORKER_BYTES > machine.memory():
        raise InputError(
            f"one replicate of {describe(task.data) or 'this study'} needs about "
            f"{machine.size_text(task.cost.bytes + machine.WORKER_BYTES)} of memory, and this "
            f"machine has {machine.size_text(machine.memory())}: choose a smaller size"
        )


def begin(plan: Plan) -> None:
    """Record the run in its folder, and move damaged files to ``damaged/``."""
    same = plan.history and plan.history[-1] == dataclasses.replace(
        plan.manifest, started=plan.history[-1].started
    )
    try:
        store.check_writable(plan.folder)
        if not same:
            store.write_manifest(plan.folder, plan.manifest)
    except OSError as error:
        raise InputError(f"cannot write to out={plan.folder}: {error.strerror}") from error
    for path in plan.damaged:
        (plan.folder / "damaged").mkdir(exist_ok=True)
        # Another run may have moved it already.
        with contextlib.suppress(FileNotFoundError):
            path.rename(plan.folder / "damaged" / f"{path.name}.{uuid.uuid4().hex[:6]}")


Advance = Callable[[Task, bool], None]
"""Called with its task, and whether it succeeded, when a replicate has ended."""


def counter(tasks: list[Task], progress: ProgressCallback) -> Advance:
    """Reports the share done by forecast cost, since a large n takes far longer than a small."""
    total = sum(len(task.replicates) for task in tasks)
    seconds = sum(task.cost.seconds * len(task.replicates) for task in tasks)
    done, failed, spent = 0, 0, 0.0

    def advance(task: Task, succeeded: bool) -> None:
        nonlocal done, failed, spent
        done += 1
        spent += task.cost.seconds
        if not succeeded:
            failed += 1
        fraction = spent / seconds if seconds else None
        progress(Progress("computing", done, total, "replicates", failed, fraction))

    progress(Progress("computing", 0, total, "replicates"))
    return advance


def execute(tasks: list[Task], pool: Pool, progress: ProgressCallback | None = None) -> None:
    """Compute and store the rows of these tasks."""
    writers = {folder: _Writer(folder) for folder in {task.folder for task in tasks}}
    advance = counter(tasks, progress) if progress else None
    # In this process nothing is written while the next replicate runs, however long.
    interval = FLUSH_SECONDS / 10 if pool.workers == 0 else FLUSH_SECONDS
    flushed = time.monotonic()

    def flush_if_due() -> None:
        nonlocal flushed
        if time.monotonic() - flushed > interval:
            for writer in writers.values():
                writer.flush()
            flushed = time.monotonic()

    try:
        with contextlib.closing(pool.rows(tasks, flush_if_due)) as finished:
            for task, row in finished:
                writers[task.folder].rows.append(row)
                if advance:
                    advance(task, row["status"] == "ok")
                flush_if_due()
    finally:
        for writer in writers.values():
            writer.flush(join=True)


class _Writer:
    """Writes often, so that little is lost, and joins its own small parts, for quick reading."""

    def __init__(self, folder: Path) -> None:
        self.rows: list[Row] = []
        self._folder = folder
        self._parts: list[Path] = []

    def flush(self, join: bool = False) -> None:
        if self.rows:
            try:
                self._parts.append(store.write_rows(self._folder, self.rows))
            except OSError as error:
                raise OSError(
                    f"cannot store rows in {self._folder}: {error.strerror}. The rows stored so "
                    "far are safe, and the same command resumes"
                ) from error
            self.rows = []
        if join or len(self._parts) >= _PARTS_TO_JOIN:
            parts, self._parts = self._parts, []
            # Joining only saves time: the pieces stay if there is no room for it.
            with contextlib.suppress(OSError, store.Damaged):
                store.compact(self._folder, parts)
