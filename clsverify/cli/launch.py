"""Runs a sweep through one of Hydra's launchers, such as joblib or submitit on Slurm.

Each job gets a fixed share of the missing replicates, and stores its rows itself. The command
follows them through the results folder, and records as failed whatever the jobs leave undone.
"""

import contextlib
import copy
import functools
import pickle
import shutil
import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path

from omegaconf import DictConfig

from .._jax.cores import cores
from .._utils.files import patiently, write_atomically
from .._utils.progress import ProgressCallback
from ..sweep.ledger import Ledger
from ..sweep.pool import Pool
from ..sweep.runner import counter, execute
from ..sweep.schedule import share_out
from ..sweep.worker import Task
from . import slurm
from .hydra_adapter import make_launcher
from .progress import say

POLL_SECONDS = 0.25
LISTING_SECONDS = 120
"""The longest wait for rows that a job has stored. NFS caches a listing for up to a minute."""


def launch(
    config: DictConfig, tasks: list[Task], out: Path, timeout: float | None, show: ProgressCallback
) -> None:
    """Compute the tasks, and return when every job has ended."""
    config = copy.deepcopy(config)
    cluster = slurm.is_chosen(config)
    tasks = [task._replace(folder=task.folder.resolve()) for task in tasks]
    shares = share_out(tasks, config.jobs or (slurm.JOBS if cluster else config.workers or cores()))
    token = uuid.uuid4().hex[:8]
    folder = out.resolve() / "jobs" / f"clsverify-{token}"
    ledger = Ledger(tasks, counter(tasks, show))
    write_atomically(folder / "earlier.pickle", pickle.dumps(ledger.read))
    for number, share in enumerate(shares):
        write_atomically(folder / f"share-{number}.pickle", pickle.dumps(share))
    config.hydra.sweep.dir = str(folder).replace("${", r"\${")
    config.hydra.sweep.subdir = "."
    workers = config.hydra.launcher.get("cpus_per_task") or 1
    if cluster:
        slurm.ask_for_resources(config, token, shares, workers)
        name = config.hydra.launcher.name
        say(f"Submitting {len(shares)} jobs named {name}; their logs go to {slurm.logs(config)}")
    job = functools.partial(run_share, folder, workers, timeout)
    launcher = _Launcher(config, job, len(shares))
    launcher.start()
    local = contextlib.nullcontext(launcher.is_alive)
    with slurm.queue(name, launcher) if cluster else local as busy:
        while busy():
            ledger.update()
            time.sleep(POLL_SECONDS)
    _await_rows(ledger, folder, shares)
    began = any(folder.glob("*.started"))
    if isinstance(busy, slurm.Queue) and launcher.error and not (busy.submitted or began):
        raise OSError(f"Slurm took no job: {' '.join(str(launcher.error).split())[:400]}")
    if ledger.open and config.hydra.runtime.choices["hydra/launcher"] == "joblib":
        # When one of joblib's processes is killed, it stops all the others too.
        say(f"joblib stopped ({type(launcher.error).__name__}): local workers finish its jobs.")
        with Pool(config.workers or None, timeout) as pool:
            execute(ledger.tasks(), pool)
        ledger.update()
    if ledger.open:
        cause = f" ({type(launcher.error).__name__})" if launcher.error else ""
        logs = slurm.logs(config) if cluster else folder
        ledger.close(f"its job was killed, cancelled or out of time{cause}; see {logs}")
    elif not cluster:
        shutil.rmtree(folder)
        with contextlib.suppress(OSError):
            folder.parent.rmdir()


def run_share(folder: Path, workers: int, timeout: float | None, config: DictConfig) -> None:
    """One job. Its replicates run in workers of its own, so the job outlives their death."""
    path = folder / f"share-{config.share}.pickle"
    ledger = Ledger(pickle.loads(patiently(path.read_bytes)), retry=True)
    started = path.with_suffix(".started")
    if started.exists():
        # The job was requeued. Its rows stay, but for those that failed as it was stopped.
        ledger.read = pickle.loads(patiently((folder / "earlier.pickle").read_bytes))
        ledger.update(refresh=True)
    started.touch()
    with Pool(workers, timeout) as pool:
        execute(ledger.tasks(), pool)
    path.with_suffix(".done").touch()


def _await_rows(ledger: Ledger, folder: Path, shares: list[list[Task]]) -> None:
    """Wait for the rows of the jobs that ran to their end, which this machine may not see yet."""
    deadline = time.monotonic() + LISTING_SECONDS
    ledger.update(refresh=True)
    ended = [share for k, share in enumerate(shares) if (folder / f"share-{k}.done").exists()]
    while any(map(ledger.lacks, ended)):
        if time.monotonic() > deadline:
            raise OSError(
                f"jobs have stored rows that are not visible here after {LISTING_SECONDS} s: "
                "repeat the command once the file system shows them"
            )
        time.sleep(POLL_SECONDS)
        ledger.update(refresh=True)


class _Launcher(threading.Thread):
    """Hydra's launcher, in a thread: it shows no progress, and may wait for ever on a dead job."""

    def __init__(self, config: DictConfig, job: Callable[[DictConfig], None], count: int) -> None:
        super().__init__(daemon=True)
        self._launcher, self._count = make_launcher(config, job), count
        self.error: Exception | None = None

    def run(self) -> None:
        try:
            numbers = [[str(number)] for number in range(self._count)]
            for job in self._launcher.launch(numbers, initial_job_idx=0):
                job.return_value  # noqa: B018 (Raises what the job raised.)
        except Exception as error:
            self.error = error
