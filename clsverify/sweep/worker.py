"""Computes rows. As a program, it serves one parent: tasks come on stdin and rows go to stdout."""

import io
import os
import pickle
import queue
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._jax.cache import ignore_cache_faults
from .design import Source, code_marks
from .experiment import Cost, Outcome
from .loading import explain
from .parameters import ROW_COLUMNS, Schema, replicate_seed

Row = dict[str, Any]


class Task(NamedTuple):
    """Some replicates of one cell."""

    folder: Path
    source: Source
    key: dict[str, Any]
    replicates: list[int]
    cost: Cost
    data: dict[str, Any]
    """The parameters that seed the replicates."""


class Computer:
    """Computes the tasks of any number of studies, and loads each study once."""

    def __init__(self) -> None:
        self._studies: dict[Path, tuple[Any, Schema]] = {}

    def rows(self, task: Task) -> Iterator[Row]:
        """A row for each replicate. One that raises gives a row too, with the cause."""
        for replicate in task.replicates:
            start = time.perf_counter()
            row = failure(task, replicate, "")
            try:
                if task.folder not in self._studies:
                    study = task.source.load()
                    # A job may start hours after its plan was made.
                    marks = code_marks(study, task.source.marks)
                    if unknown := task.source.marks.keys() - marks.keys():
                        raise RuntimeError(
                            f"{min(unknown)} is not registered in the workers: give it as "
                            "module:attribute, or use workers=0"
                        )
                    if marks != task.source.marks:
                        raise RuntimeError("the code was edited after this run began")
                    self._studies[task.folder] = study, Schema(study)
                study, schema = self._studies[task.folder]
                outcome = compute(study, schema, task.key, row["replicate_seed"])
                row |= measured(outcome, task.key) | _packed(outcome.arrays) | {"status": "ok"}
            except (Exception, SystemExit) as error:
                row["error"] = explain(error)
            yield row | {"seconds": time.perf_counter() - start, "finished": time.time()}


def compute(study: Any, schema: Schema, key: Mapping[str, Any], seed: int) -> Outcome:
    """The outcome of one replicate."""
    outcome = study.replicate(
        study.Parameters(**{name: key[name] for name in schema.defaults}), seed
    )
    if not isinstance(outcome, Outcome | Mapping):
        raise TypeError(f"replicate must return an Outcome or a dict, not {type(outcome).__name__}")
    return Outcome(outcome) if isinstance(outcome, Mapping) else outcome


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


def failure(task: Task, replicate: int, cause: str) -> Row:
    """The row of a replicate that gave no outcome."""
    state = {"status": "failed", "error": cause, "seconds": 0.0, "finished": time.time()}
    seed = replicate_seed(task.data, task.key["seed"], replicate)
    return {**task.key, "replicate": replicate, "replicate_seed": seed, **state}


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
    """Answer tasks until the parent closes the pipe or dies."""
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

    threading.Thread(target=listen, daemon=True).start()
    dispatch_inline()
    computer = Computer()
    while True:
        for row in computer.rows(tasks.get()):
            try:
                pickle.dump(row, answers)
                answers.flush()
            except BrokenPipeError:
                os._exit(0)
