"""Computes rows. As a program, it serves one parent: tasks come on stdin and rows go to stdout."""

import contextlib
import io
import os
import pickle
import queue
import sys
import threading
import time
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._jax.settings import ignore_cache_faults
from . import watch
from .design import Source
from .experiment import Cost, Outcome, as_outcome
from .loading import explain
from .parameters import ROW_COLUMNS, WARNINGS, Schema, evaluated, replicate_seed, stored_form
from .versions import describe_code

Row = dict[str, Any]

MAX_WARNINGS = 10
"""Distinct ones, for one row."""
MAX_WARNING_LENGTH = 300


class Task(NamedTuple):
    """Some replicates of one cell."""

    folder: Path
    source: Source
    key: dict[str, Any]
    replicates: list[int]
    cost: Cost
    data: dict[str, Any]
    """The parameters that seed the replicates."""


class _Study:
    """A study that is ready to compute."""

    def __init__(self, source: Source, key: Mapping[str, Any]) -> None:
        self.module = source.load()
        self.schema = Schema(self.module)
        # A job may start hours after its plan was made.
        code = describe_code(self.module, source.versions)
        if unknown := source.versions.keys() - code.keys():
            raise RuntimeError(
                f"{min(unknown)} is not registered in the workers: give it as "
                "module:attribute, or use workers=0"
            )
        if {label: each.version for label, each in code.items()} != source.versions:
            raise RuntimeError("the code was edited after this run began")
        self.data = watch.DataWatch(self.module, code, source.modules)
        self.generators = watch.shared_generators(self.module)
        # Checking a cell imports most of what the study needs, which no time limit should count.
        with contextlib.suppress(Exception), self.data.watching():
            _parameters(self.module, self.schema, key)


class Computer:
    """Computes the tasks of any number of studies, and loads each study once."""

    def __init__(self) -> None:
        self._studies: dict[tuple[Path, str], _Study] = {}

    def rows(self, task: Task) -> Iterator[Row]:
        """Load the study now, then give a row for each replicate, even one that raises."""
        try:
            name = task.folder, repr(task.source.versions)
            if name not in self._studies:
                self._studies[name] = _Study(task.source, task.key)
        except (Exception, SystemExit) as error:
            return iter([failure(task, number, explain(error)) for number in task.replicates])
        study = self._studies[name]
        study.data.begin_cell(task.key)
        return (_row(study, task, number) for number in task.replicates)


def _row(study: _Study, task: Task, replicate: int) -> Row:
    start = time.perf_counter()
    row = failure(task, replicate, "")
    with warnings.catch_warnings(record=True) as caught, study.data.watching():
        try:
            seed = row["replicate_seed"]
            outcome = compute(study.module, study.schema, task.key, seed, study.generators)
            row |= measured(outcome, task.key) | _packed(outcome.arrays) | {"status": "ok"}
        except (Exception, SystemExit) as error:
            row["error"] = explain(error)
    if caught:
        row[WARNINGS] = _warning_lines(caught)
    row |= {"seconds": time.perf_counter() - start, "finished": time.time()}
    return row | watch.next_draws() | study.data.columns()


def _warning_lines(caught: list[warnings.WarningMessage]) -> str:
    texts = (f"{each.category.__name__}: {each.message}" for each in caught)
    lines = dict.fromkeys(" ".join(text.split())[:MAX_WARNING_LENGTH] for text in texts)
    return "\n".join(list(lines)[:MAX_WARNINGS])


def compute(
    study: Any, schema: Schema, key: Mapping[str, Any], seed: int, generators: list[Any]
) -> Outcome:
    """The outcome of one replicate."""
    watch.seed_generators(seed, generators)
    return as_outcome(study.replicate(_parameters(study, schema, key), seed))


def _parameters(study: Any, schema: Schema, key: Mapping[str, Any]) -> Any:
    return study.Parameters(**evaluated({name: key[name] for name in schema.defaults}))


def measured(outcome: Outcome, key: Mapping[str, Any]) -> Row:
    """The values of an outcome as plain Python scalars."""
    values = {}
    for name, value in outcome.values.items():
        if name in key or name in ROW_COLUMNS or not isinstance(name, str):
            raise ValueError(f"replicate returns {name!r}, which cannot name a measure: rename it")
        array = np.asarray(value)
        plain = array.item() if array.ndim == 0 else array
        if not isinstance(plain, float | int | str | None):
            raise TypeError(f"the value {name!r} is not a number or text: put arrays in `arrays`")
        values[name] = plain
    return values


def failure(task: Task, replicate: int, cause: str, seconds: float = 0.0) -> Row:
    """The row of a replicate that gave no outcome."""
    state = {"status": "failed", "error": cause, "seconds": seconds, "finished": time.time()}
    seed = replicate_seed(task.data, task.key["seed"], replicate)
    return {**stored_form(task.key), "replicate": replicate, "replicate_seed": seed, **state}


def _packed(arrays: Mapping[str, Any]) -> Row:
    if not arrays:
        return {}
    plain: dict[str, Any] = {name: np.asarray(array) for name, array in arrays.items()}
    if any(array.dtype.hasobject for array in plain.values()):
        raise TypeError("arrays must hold numbers or text, not Python objects")
    buffer = io.BytesIO()
    np.savez(buffer, **plain)
    return {"arrays": buffer.getvalue()}


def dispatch_inline() -> None:
    """Run compiled code on the calling thread: with a worker on each core, no other is free.

    JAX reads this setting at its first computation, and never from the environment.
    """
    import jax

    jax.config.update("jax_cpu_enable_async_dispatch", False)


def serve() -> None:
    """Answer each task with None, once its study is loaded, and then with its rows."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a study reads or prints must not touch the pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    ignore_cache_faults()
    tasks: queue.SimpleQueue[Task] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                tasks.put(pickle.load(requests))
        finally:
            # Even in the middle of a replicate: a killed run must leave no process behind.
            os._exit(0)

    def send(answer: Row | None) -> None:
        try:
            pickle.dump(answer, answers)
            answers.flush()
        except BrokenPipeError:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    dispatch_inline()
    computer = Computer()
    while True:
        rows = computer.rows(tasks.get())
        send(None)
        for row in rows:
            send(row)
