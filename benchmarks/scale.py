"""Time and memory of whole replicates and of the commands. Each function yields a table's rows."""

import functools
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor

from fits import MANIFOLDS, Rows
from measure import timed

import clsverify as cv


def _replicate(manifold: str, n: int, seed: int, bracket: bool) -> None:
    space = cv.LatentSpace.standard(manifold, n=n)
    truth, adjacency = cv.simulate(space, n=n, seed=seed)
    cv.kl_divergence(space, truth, cv.fit(adjacency, space).positions)
    if bracket:
        cv.sup_deviation(adjacency - cv.edge_probabilities(space, truth), space)


def _measured(manifold: str, n: int, seed: int, bracket: bool) -> str:
    if n <= 1024:
        _replicate(manifold, n, seed + 1, bracket)
    seconds, _ = timed(_replicate, manifold, n, seed, bracket)
    return f"{seconds:.3g} s, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB"


def replicates(seed: int) -> Rows:
    """One replicate at T = 0.5 in a process of its own; warm at n = 1024, else with compiling."""
    for n, bracket in ((1024, True), (8192, True), (32768, False)):
        row = {"n": n, "work": "simulate, fit, KL gap" + ", both ends of Γ_n" * bracket}
        for manifold in MANIFOLDS:
            # A spawned process would inherit this one's record of peak memory.
            with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
                row[manifold] = pool.submit(_measured, manifold, n, seed, bracket).result()
        yield row


def commands(seed: int) -> Rows:
    """The command line, starting from an empty cache of compiled code."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": f"{folder}/cache"}
        run = functools.partial(
            subprocess.run, cwd=folder, env=environment, check=True, capture_output=True
        )
        for label, words in {
            "cold": "run",
            "nothing left to do": "run",
            "warm cache": f"run seed={seed} out=again",
            "help": "--help",
            "list": "list",
            "table": "table results/consistency",
            "report": "report results/consistency",
        }.items():
            seconds, _ = timed(run, [sys.executable, "-m", "clsverify", *words.split()])
            yield {"command": f"`clsverify {words.split()[0]}`", "case": label, "seconds": seconds}
