"""What a launch on Slurm needs beyond Hydra's submitit launcher."""

import contextlib
import logging
import math
import os
import shutil
import subprocess
import threading
import time
from collections.abc import Iterator

from omegaconf import DictConfig

from .._utils.errors import InputError
from ..sweep import machine
from ..sweep.worker import Task

JOBS = 64
"""The default size of the array."""
QUEUE_SECONDS = 5.0
"""How often Slurm is asked whether any job is left."""
MEMORY_MARGIN = 1.5
TIME_MARGIN = 3
"""Forecasts are rough, and a job that overruns either is killed."""
_HYDRA_MINUTES = 60
"""The time limit of Hydra's launcher when none is set."""


def is_chosen(config: DictConfig) -> bool:
    return config.hydra.launcher._target_.endswith("SlurmLauncher")


def check_usable(config: DictConfig) -> None:
    if not shutil.which("sbatch"):
        raise InputError("cannot find Slurm's sbatch: run this on a login node of the cluster")
    if config.hydra.launcher.nodes != 1 or config.hydra.launcher.tasks_per_node != 1:
        raise InputError(
            "each task of a job would compute the same share: instead of nodes or "
            "tasks_per_node, set jobs=N or hydra.launcher.cpus_per_task=N"
        )


def ask_for_resources(
    config: DictConfig, token: str, shares: list[list[Task]], workers: int
) -> None:
    """Name the array, and ask for the memory and time that the forecast needs, with a margin."""
    launcher = config.hydra.launcher
    # The queue is asked by name, so no other array may have it.
    launcher.name = f"{launcher.name}-{token}"
    if launcher.mem_gb is None and not (launcher.mem_per_cpu or launcher.mem_per_gpu):
        largest = max(task.cost.bytes for share in shares for task in share)
        needed = machine.WORKER_BYTES + MEMORY_MARGIN * workers * (largest + machine.WORKER_BYTES)
        launcher.mem_gb = math.ceil(needed / 2**30)
    typed = any(
        word.startswith("hydra.launcher.timeout_min") for word in config.hydra.overrides.hydra
    )
    if launcher.timeout_min == _HYDRA_MINUTES and not typed:
        longest = max(sum(t.cost.seconds * len(t.replicates) for t in share) for share in shares)
        launcher.timeout_min = max(_HYDRA_MINUTES, math.ceil(TIME_MARGIN * longest / workers / 60))


def logs(config: DictConfig) -> str:
    """The folder in which submitit keeps each job's output."""
    return str(config.hydra.launcher.submitit_folder).partition("%")[0]


@contextlib.contextmanager
def queue(name: str, launcher: threading.Thread) -> Iterator["Queue"]:
    """The array's place in the queue. Ctrl-C cancels its jobs; any other error leaves them."""
    # Without accounting, submitit warns at every poll.
    logging.getLogger("submitit").addFilter(lambda record: record.levelno >= logging.ERROR)
    try:
        yield Queue(name, launcher)
    except KeyboardInterrupt:
        _ask("scancel", f"--name={name}")
        raise


class Queue:
    """Call it to learn whether any job may still store rows.

    The launcher is no guide: it gives up at the first failed job, and on a cluster without
    accounting it never learns of a job that was killed.
    """

    def __init__(self, name: str, launcher: threading.Thread) -> None:
        self._name, self._launcher = name, launcher
        self._asked, self._launching = time.monotonic(), True
        self.submitted = False

    def __call__(self) -> bool:
        just_ended = self._launching and not self._launcher.is_alive()
        if not just_ended and time.monotonic() - self._asked < QUEUE_SECONDS:
            return True
        self._asked = time.monotonic()
        if just_ended:
            self._launching = False
        # Slurm lists a job that has ended for some minutes more, so none goes unseen.
        self.submitted = self.submitted or bool(self._jobs("--states=all"))
        waiting = self._jobs()
        if waiting is None:
            # A controller that does not answer has not said that the jobs are gone.
            return self.submitted or self._launching
        return bool(waiting) or (self._launching and not self.submitted)

    def _jobs(self, *options: str) -> list[bytes] | None:
        answer = _ask(
            "squeue", "--noheader", "--all", f"--name={self._name}", "--format=%i", *options
        )
        return None if answer.returncode else answer.stdout.split()


def _ask(*command: str) -> subprocess.CompletedProcess[bytes]:
    # Such variables as SQUEUE_PARTITION would filter out the array's jobs.
    filters = ("SQUEUE_", "SCANCEL_")
    environment = {key: value for key, value in os.environ.items() if not key.startswith(filters)}
    return subprocess.run(command, capture_output=True, check=False, env=environment)
