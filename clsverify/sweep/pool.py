"""Worker processes that may die, or be stopped at a time limit, without stopping the sweep.

The pools of the standard library and of joblib give up all their work when one process dies, and
cannot say which task killed it.
"""

import contextlib
import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from typing import Self

from .._jax.cores import cores
from .._utils.errors import InputError
from . import machine, watch
from .schedule import Schedule
from .worker import Computer, Row, Task, failure

Finished = tuple[Task, Row]

POLL_SECONDS = 0.1
"""How often time limits are looked at while no row arrives."""
USABLE_MEMORY = 0.9
"""The share of the free memory that replicates may fill; the rest covers forecasts' errors."""

_THREAD_LIMITS = (
    "CLSVERIFY_THREADS",
    "PJRT_NPROC",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def pool_size(tasks: list[Task], workers: int | None) -> int:
    """The workers asked for, else one for each core that has work and memory."""
    affordable = int(machine.memory(free=True) / 2 / machine.WORKER_BYTES)
    replicates = sum(len(task.replicates) for task in tasks)
    return max(1, min(workers or min(cores(), affordable), replicates))


class Pool:
    """Computes rows, in processes that keep their compiled code until the ``with`` block ends.

    ``workers`` is their number: None for one on each core, 0 to compute in this process.
    ``timeout`` is the limit for one replicate, in seconds.
    """

    def __init__(self, workers: int | None, timeout: float | None = None) -> None:
        if workers == 0 and timeout is not None:
            raise InputError("--timeout stops a worker process, so it cannot go with workers=0")
        self.workers, self._timeout = workers, timeout or math.inf
        self._here = Computer()
        self._processes: list[_Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._processes:
            worker.end()
        self._processes = []

    def rows(
        self, tasks: list[Task], idle: Callable[[], None] | None = None
    ) -> Generator[Finished, None, None]:
        """Each row as it is finished. ``idle`` is called now and then while there is none."""
        if self.workers == 0:
            with watch.generators_restored():
                yield from ((task, row) for task in tasks for row in self._here.rows(task))
        elif tasks:
            yield from self._from_workers(tasks, idle)

    def _from_workers(
        self, tasks: list[Task], idle: Callable[[], None] | None
    ) -> Iterator[Finished]:
        count = pool_size(tasks, self.workers)
        self._processes += [_Worker(self._timeout) for _ in range(count - len(self._processes))]
        room = USABLE_MEMORY * machine.memory(free=True) - count * machine.WORKER_BYTES
        schedule = Schedule(tasks, room)
        finished: queue.SimpleQueue[Finished | Exception] = queue.SimpleQueue()
        threads = [
            threading.Thread(target=worker.drive, args=(number, schedule, finished), daemon=True)
            for number, worker in enumerate(self._processes[:count])
        ]
        left = sum(len(task.replicates) for task in tasks)
        try:
            for thread in threads:
                thread.start()
            while left:
                for worker in self._processes:
                    worker.stop_if_late()
                try:
                    item = finished.get(timeout=POLL_SECONDS)
                except queue.Empty:
                    if idle:
                        idle()
                    continue
                if isinstance(item, Exception):
                    raise item
                left -= 1
                yield item
        finally:
            schedule.clear()
            if left:
                for worker in self._processes:
                    worker.dismiss()
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join()
            if left:
                self.__exit__()


class _Worker:
    """One process, started when first needed and again after it has died."""

    def __init__(self, timeout: float) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._timeout, self._deadline = timeout, math.inf
        self._lock = threading.Lock()
        self._dismissed = self._late = False

    def drive(
        self, number: int, schedule: Schedule, finished: "queue.SimpleQueue[Finished | Exception]"
    ) -> None:
        """Take tasks until none is left. This runs in a thread of the parent."""
        task, pace = None, 1.0
        try:
            while task := schedule.take(number, task, pace):
                done = 0
                for row in self._rows(task):
                    done, pace = done + 1, row["seconds"] or 1.0
                    finished.put((task, row))
                schedule.put_back(task._replace(replicates=task.replicates[done:]))
        except Exception as error:
            finished.put(error)

    def _rows(self, task: Task) -> Iterator[Row]:
        """The rows of a task, up to and including a replicate that ends the process."""
        process = self._process = self._process or _start()
        assert process.stdin and process.stdout
        if self._dismissed:
            raise InterruptedError
        with contextlib.suppress(BrokenPipeError):
            pickle.dump(task, process.stdin)
            process.stdin.flush()
        replicate = task.replicates[0]
        try:
            # The clock starts once the worker has loaded the study.
            pickle.load(process.stdout)
            for replicate in task.replicates:  # noqa: B007 (A failure names it.)
                self._deadline = time.monotonic() + self._timeout
                row = pickle.load(process.stdout)
                with self._lock:
                    self._deadline = math.inf
                yield row
                if self._late:
                    # The row came just as its process was stopped.
                    self.end()
                    return
        except (EOFError, pickle.UnpicklingError):
            status, late = process.wait(), self._late
            self.end()
            if late:
                yield failure(
                    task, replicate, f"timed out after {self._timeout:g} s", self._timeout
                )
            else:
                yield failure(task, replicate, _cause(status))

    def stop_if_late(self) -> None:
        """Stop the process, from another thread, if its replicate is out of time."""
        with self._lock:
            if time.monotonic() > self._deadline:
                self._late, self._deadline = True, math.inf
                self._kill()

    def dismiss(self) -> None:
        """Stop the process for good, from another thread."""
        self._dismissed = True
        self._kill()

    def end(self) -> None:
        with self._lock:
            if self._process:
                with contextlib.suppress(BrokenPipeError), self._process:
                    self._kill()
            self._process, self._late, self._deadline = None, False, math.inf

    def _kill(self) -> None:
        process = self._process
        if process and process.returncode is None:
            # The worker leads a process group, which holds whatever a replicate has started.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


def _start() -> subprocess.Popen[bytes]:
    # By default each JAX process claims three quarters of a GPU's memory.
    environment = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", **os.environ}
    environment |= dict.fromkeys(_THREAD_LIMITS, "1")
    environment["PYTHONPATH"] = os.pathsep.join(entry or os.curdir for entry in sys.path)
    return subprocess.Popen(
        [sys.executable, "-P", "-c", "from clsverify.sweep.worker import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment,
        # Ctrl-C goes to the parent alone, which then knows that no replicate was at fault.
        process_group=0,
    )


def _cause(status: int) -> str:
    if status >= 0:
        return f"the worker died with exit status {status}"
    hint = ", as happens when memory runs out" if status == -signal.SIGKILL else ""
    return f"the worker died of signal {-status} ({signal.strsignal(-status)}){hint}"
