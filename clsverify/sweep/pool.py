"""Worker processes that may die without stopping the sweep.

The pools of the standard library and of joblib give up all their work when one process dies, and
cannot say which task killed it.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Generator, Iterator

from .._jax.cores import cores
from . import machine
from .schedule import Schedule
from .worker import Row, Task, failure

Finished = tuple[Task, Row]

_THREAD_LIMITS = ["CLSVERIFY_THREADS", "PJRT_NPROC", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"]
_THREAD_LIMITS += ["MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"]


def pool_size(tasks: list[Task], workers: int | None) -> int:
    """The workers asked for, else one for each core that has work and memory."""
    affordable = int(machine.memory(free=True) / 2 / machine.WORKER_BYTES)
    replicates = sum(len(task.replicates) for task in tasks)
    return max(1, min(workers or min(cores(), affordable), replicates))


def compute_in_pool(
    tasks: list[Task], workers: int | None
) -> Generator[Finished | None, None, None]:
    """Each row as it is finished, and None now and then while there is none."""
    count = pool_size(tasks, workers)
    schedule = Schedule(tasks, 0.9 * machine.memory(free=True) - count * machine.WORKER_BYTES)
    finished: queue.SimpleQueue[Finished | Exception] = queue.SimpleQueue()
    pool = [_Worker() for _ in range(count)]

    def drive(number: int) -> None:
        task, pace = None, 1.0
        try:
            while task := schedule.take(number, task, pace):
                done = 0
                for row in pool[number].rows(task):
                    done, pace = done + 1, row["seconds"] or 1.0
                    finished.put((task, row))
                schedule.put_back(task._replace(replicates=task.replicates[done:]))
        except Exception as error:
            finished.put(error)
        finally:
            pool[number].end()

    threads = [threading.Thread(target=drive, args=(n,), daemon=True) for n in range(count)]
    left = sum(len(task.replicates) for task in tasks)
    try:
        for thread in threads:
            thread.start()
        while left:
            try:
                item = finished.get(timeout=0.25)
            except queue.Empty:
                yield None
                continue
            if isinstance(item, Exception):
                raise item
            left -= 1
            yield item
    finally:
        schedule.clear()
        for worker in pool:
            worker.dismiss()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()


class _Worker:
    """One process, started when first needed and again after it has died."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._dismissed = False

    def rows(self, task: Task) -> Iterator[Row]:
        """The rows of a task, up to and including a replicate that kills the process."""
        process = self._process = self._process or _start()
        assert process.stdin and process.stdout
        if self._dismissed:
            raise InterruptedError
        with contextlib.suppress(BrokenPipeError):
            pickle.dump(task, process.stdin)
            process.stdin.flush()
        for replicate in task.replicates:
            try:
                yield pickle.load(process.stdout)
            except (EOFError, pickle.UnpicklingError):
                cause = _cause(process.wait())
                self.end()
                yield failure(task, replicate, cause)
                return

    def dismiss(self) -> None:
        """Stop the process from another thread."""
        self._dismissed = True
        if process := self._process:
            process.kill()

    def end(self) -> None:
        if self._process:
            with contextlib.suppress(BrokenPipeError), self._process:
                self._process.kill()
        self._process = None


def _start() -> subprocess.Popen[bytes]:
    environment = os.environ | dict.fromkeys(_THREAD_LIMITS, "1")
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
    hint = ", as happens when memory runs out" if status == -9 else ""
    return f"the worker died of signal {-status} ({signal.strsignal(-status)}){hint}"
