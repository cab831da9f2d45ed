"""What a launch on Slurm needs beyond Hydra's submitit launcher."""

import contextlib
import logging
import math
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from omegaconf import DictConfig

from .._utils.errors import InputError
from ..sweep import machine
from ..sweep.worker import Task

JOBS = 64
"""The default size of the array."""
QUEUE_SECONDS = 5.0
"""How often Slurm is asked whether any job is left."""
_HYDRA_MINUTES = 60
"""The time limit of Hydra's launcher when none is set."""


def is_chosen(config: DictConfig) -> bool:
    return config.hydra.launcher._target_.endswith("SlurmLauncher")


def check_installed() -> None:
    if not shutil.which("sbatch"):
        raise InputError("cannot find Slurm's sbatch: run this on a login node of the cluster")


def ask_for_resources(
    config: DictConfig, name: str, shares: list[list[Task]], workers: int
) -> None:
    """Name the array, and ask for the memory and time that the forecast needs, with a margin."""
    launcher = config.hydra.launcher
    launcher.name = name
    if launcher.mem_gb is None and not (launcher.mem_per_cpu or launcher.mem_per_gpu):
        largest = max(task.cost.bytes for share in shares for task in share)
        needed = machine.WORKER_BYTES + 1.5 * workers * (largest + machine.WORKER_BYTES)
        launcher.mem_gb = math.ceil(needed / 2**30)
    typed = any(
        word.startswith("hydra.launcher.timeout_min") for word in config.hydra.overrides.hydra
    )
    if launcher.timeout_min == _HYDRA_MINUTES and not typed:
        longest = max(sum(t.cost.seconds * len(t.replicates) for t in share) for share in shares)
        launcher.timeout_min = max(_HYDRA_MINUTES, math.ceil(3 * longest / workers / 60))


def submitted(folder: Path) -> bool:
    """Whether sbatch has accepted the array: submitit then files each job under its number."""
    return any(folder.glob(".submitit/*/*_submitted.pkl"))


def refusal(error: Exception) -> str:
    """What sbatch said, in one line."""
    return " ".join(str(error).split())[:400]


@contextlib.contextmanager
def queue(name: str, folder: Path, launcher: threading.Thread) -> Iterator[Callable[[], bool]]:
    """A test of whether any job may still store rows. Leaving by an error cancels the jobs.

    The launcher is no guide: it gives up at the first failed job, and on a cluster without
    accounting it never learns of a job that was killed.
    """
    # Without accounting, submitit warns at every poll.
    logging.getLogger("submitit").setLevel(logging.ERROR)
    asked, alive = time.monotonic(), True

    def busy() -> bool:
        nonlocal asked, alive
        ended, alive = alive and not launcher.is_alive(), launcher.is_alive()
        if not ended and time.monotonic() - asked < QUEUE_SECONDS:
            return True
        asked = time.monotonic()
        if not submitted(folder):
            return alive
        command = ["squeue", "--noheader", "--all", f"--name={name}", "--format=%i"]
        answer = subprocess.run(command, capture_output=True, check=False)
        # A controller that does not answer has not said that the jobs are gone.
        return alive if answer.returncode else bool(answer.stdout.strip())

    try:
        yield busy
    except BaseException:
        subprocess.run(["scancel", f"--name={name}"], check=False)
        raise
