"""A study without JAX or pandas, which misbehaves as the environment variable TOY says."""

import dataclasses
import os
import signal
import sys
import time
from pathlib import Path
from typing import Literal

import numpy as np

import clsverify as cv

SHIFT = 0.0


@dataclasses.dataclass(frozen=True)
class Parameters:
    n: int = 10
    scale: float = 1.0
    cap: float | None = None
    centre: Literal["mean", "median"] = cv.method("mean")

    def __post_init__(self):
        if self.n < 2:
            raise cv.InputError(f"n must be at least 2, not {self.n}")
        if self.centre == "median" and self.n == 2:
            raise cv.Impossible("a median needs three values")


def cost(parameters):
    return cv.Cost(seconds=0.01, bytes=8.0 * parameters.n, shape=parameters.n)


def replicate(parameters, seed):
    with Path("calls.log").open("a") as log:
        log.write(f"{os.getpid()}\n")
    action, _, n = os.environ.get("TOY", "").partition(" at ")
    if not n or int(n) == parameters.n:
        misbehave(action)
    sample = np.random.default_rng(seed).normal(SHIFT, parameters.scale, parameters.n)
    centre = getattr(np, parameters.centre)(sample)
    return cv.Outcome({"first": sample[0], "loss": centre**2}, {"head": sample[:3]}, {"x": sample})


def misbehave(action):
    if action == "raise":
        raise ArithmeticError("unlucky")
    if action == "exit":
        sys.exit(3)
    if action == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if action == "kill the job" and not Path("killed").exists():
        Path("killed").touch()
        os.kill(os.getppid(), signal.SIGKILL)
        time.sleep(60)
    if action == "warn":
        np.log(np.zeros(2))
    if action == "print":
        print("chatter")
        os.write(1, b"more chatter\n")
    if action.startswith("sleep"):
        time.sleep(float(action.split()[1]))
