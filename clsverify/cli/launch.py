"""Runs a sweep through one of Hydra's launchers, such as joblib or submitit on Slurm.

Each job gets a fixed share of the missing replicates, and stores its rows itself. The command
follows them through the results folder, and records as failed whatever the jobs leave undone.
"""

import contextlib
import functools
import pickle
import shutil
import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from .._jax.cores import cores
from .._utils.files import write_atomically
from ..sweep import store
from ..sweep.plan import Plan
from ..sweep.runner import Advance, execute
from ..sweep.schedule import share_out
from ..sweep.worker import Task, failure
from . import slurm
from .config import Composed
from .progress import say


def launch(composed: Composed, plans: list[Plan], out: Path, advance: Advance) -> None:
    """Compute what the plans lack, and return when every job has ended."""
    config = composed.config
    cluster = slurm.is_chosen(config)
    tasks = [task for plan in plans for task in plan.tasks()]
    jobs = config.jobs or (slurm.JOBS if cluster else config.workers or cores())
    shares = share_out(tasks, jobs)
    name = f"clsverify-{uuid.uuid4().hex[:8]}"
    folder = out.resolve() / "jobs" / name
    for number, share in enumerate(shares):
        placed = [task._replace(folder=task.folder.resolve()) for task in share]
        write_atomically(folder / f"share-{number}.pickle", pickle.dumps(placed))
    config.hydra.sweep.dir = str(folder).replace("${", r"\${")
    config.hydra.sweep.subdir = "."
    workers = config.hydra.launcher.get("cpus_per_task") or 1
    if cluster:
        slurm.ask_for_resources(config, name, shares, workers)
        say(f"Submitting {len(shares)} jobs named {name}; their logs go to {folder}")
    ledger = _Ledger(tasks, advance)
    launcher = _Launcher(composed, functools.partial(_run_share, folder, workers), len(shares))
    launcher.start()
    with (
        slurm.queue(name, folder, launcher)
        if cluster
        else contextlib.nullcontext(launcher.is_alive) as busy
    ):
        while busy():
            ledger.update()
            time.sleep(0.25)
    if cluster and launcher.error and not slurm.submitted(folder):
        raise OSError(f"Slurm took no job: {slurm.refusal(launcher.error)}")
    ledger.update()
    if ledger.open and config.hydra.runtime.choices["hydra/launcher"] == "joblib":
        # When one of joblib's processes is killed, it stops all the others too.
        say(f"joblib stopped ({type(launcher.error).__name__}): local workers finish its jobs.")
        execute(ledger.tasks(), config.workers)
        ledger.update()
    if ledger.open:
        cause = f" ({type(launcher.error).__name__})" if launcher.error else ""
        ledger.close(f"its job was killed, cancelled or out of time{cause}; see {folder}")
    elif not cluster:
        shutil.rmtree(folder)
        with contextlib.suppress(OSError):
            folder.parent.rmdir()


def _run_share(folder: Path, workers: int, config: DictConfig) -> None:
    """One job. Its replicates run in workers of its own, so the job outlives their death."""
    execute(pickle.loads((folder / f"share-{config.share}.pickle").read_bytes()), workers)


class _Launcher(threading.Thread):
    """Hydra's launcher, in a thread: it shows no progress, and may wait for ever on a dead job."""

    def __init__(self, composed: Composed, job: Callable[[DictConfig], None], count: int) -> None:
        super().__init__(daemon=True)
        context = HydraContext(composed.loader, Callbacks(composed.config))
        self._launcher = Plugins.instance().instantiate_launcher(context, job, composed.config)
        self._count = count
        self.error: Exception | None = None

    def run(self) -> None:
        try:
            overrides = [[f"+share={number}"] for number in range(self._count)]
            for job in self._launcher.launch(overrides, initial_job_idx=0):
                job.return_value  # noqa: B018 (Raises what the job raised.)
        except Exception as error:
            self.error = error


class _Ledger:
    """The replicates that no job has stored a row for yet."""

    def __init__(self, tasks: list[Task], advance: Advance) -> None:
        self._keys = {task.folder: [*task.key, "replicate"] for task in tasks}
        self.open: dict[tuple[Any, ...], Task] = {
            (task.folder, *task.key.values(), number): task
            for task in tasks
            for number in task.replicates
        }
        self._read = {part for folder in self._keys for part in store.list_parts(folder)}
        self._advance = advance

    def update(self) -> None:
        for folder, keys in self._keys.items():
            for part in set(store.list_parts(folder)) - self._read:
                # A job may join its parts meanwhile; the joined part comes up next time.
                with contextlib.suppress(FileNotFoundError, store.Damaged):
                    for row in store.read_part(part).to_pylist():
                        if task := self.open.pop((folder, *map(row.get, keys)), None):
                            self._advance(task, row["status"] == "ok")
                    self._read.add(part)

    def tasks(self) -> list[Task]:
        return [task._replace(replicates=[key[-1]]) for key, task in self.open.items()]

    def close(self, cause: str) -> None:
        """Record the open replicates as failed."""
        for folder in self._keys:
            rows = [failure(t, key[-1], cause) for key, t in self.open.items() if key[0] == folder]
            if rows:
                store.write_rows(folder, rows)
