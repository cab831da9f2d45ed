"""Speed and quality of `cv.sup_deviation`. Each function yields the rows of one table."""

from pathlib import Path

import dimod
import numpy as np
import pandas as pd
from dwave.samplers import SimulatedAnnealingSampler
from fits import MANIFOLDS, Rows
from measure import timed

import clsverify as cv


def _residual(
    manifold: str, n: int, seed: int, temperature: float = 0.5
) -> tuple[np.ndarray, cv.LatentSpace, float]:
    """A graph's residual, its space, and the unit v_n·σ/√n."""
    space = cv.LatentSpace.standard(manifold, n=n, temperature=temperature)
    truth, adjacency = cv.simulate(space, n=n, seed=seed)
    chances = cv.edge_probabilities(space, truth)
    variance = (chances * (1 - chances)).sum() / (n * (n - 1))
    return adjacency - chances, space, space.logit_bound * np.sqrt(variance / n)


def maxcut(seed: int, folder: Path) -> Rows:
    """Published maximum cuts and semidefinite bounds, with default settings."""
    for file, cut, status, relaxation in pd.read_csv(folder / "known.tsv", sep="\t").to_numpy():
        n = int((folder / file).read_text().split()[0])
        first, second, weight = np.loadtxt(folder / file, int, skiprows=1).T
        weights = np.zeros((n, n))
        weights[first - 1, second - 1] = weights[second - 1, first - 1] = weight
        space = cv.LatentSpace.standard("sphere", n=n)
        seconds, bracket = timed(cv.sup_deviation, weights, space, side="below", seed=seed)
        found, bound = (
            np.array(bracket[:2]) * n * (n - 1) / 2 / space.logit_bound + weight.sum()
        ) / 2
        yield {
            "instance": file,
            "published": f"{cut} ({status})",
            "found": round(found),
            "share": f"{found / cut:.2%}",
            "certificate over the semidefinite bound": f"{bound / relaxation - 1:+.2%}",
            "seconds, compiling included": seconds,
        }


def annealer(seed: int) -> Rows:
    """The witness beside dwave-samplers on a dense residual, sphere, n = 1024; means of 8 runs."""
    residual, space, unit = _residual("sphere", 1024, seed)
    runs = [
        timed(cv.sup_deviation, residual, space, side="above", certify=False, seed=s)
        for s in range(9)
    ][1:]
    mine, goal = np.mean([(seconds, found.lower / unit) for seconds, found in runs], axis=0)
    yield {"solver": "clsverify", "value": f"{goal:.4f}", "seconds": mine, "times slower": 1}
    model = dimod.BinaryQuadraticModel(-np.triu(residual, 1), "SPIN")
    field = np.sqrt((residual**2).sum(axis=1).mean())
    for label in ("its own schedule", "our schedule"):
        for sweeps in (250, 500, 700, 1000, 2000, 4000, 8000):
            heats = field * np.r_[np.linspace(0.85, 0.15, sweeps), np.linspace(0.15, 0.005, 20)]
            custom = {"beta_schedule_type": "custom", "beta_schedule": 1 / heats}
            schedule = custom if label == "our schedule" else {"num_sweeps": sweeps}
            found = SimulatedAnnealingSampler().sample(model, num_reads=8, seed=seed, **schedule)
            value = -found.record.energy.mean() * space.logit_bound / (512 * 1023) / unit
            if value >= goal:
                break
        # Its annealing alone is timed, without the building of its model.
        seconds = found.info["timing"]["sampling_ns"] / 8e9
        yield {
            "solver": f"dwave, {label}, {sweeps} sweeps{' (still short)' if value < goal else ''}",
            "value": f"{value:.4f}",
            "seconds": seconds,
            "times slower": seconds / mine,
        }


def widths(seed: int) -> Rows:
    """Ends of the bracket in units of v_n·σ/√n (Parisi's value on the sphere: 1.526); 4 graphs."""
    cells = [(manifold, 1024, heat) for heat in (0.5, 0.001) for manifold in MANIFOLDS]
    for manifold, n, temperature in [*cells, ("sphere", 2048, 0.5)]:
        problems = (_residual(manifold, n, seed + k, temperature) for k in range(4))
        ends = np.array(
            [np.array(cv.sup_deviation(e, space)[:2]) / unit for e, space, unit in problems]
        )
        lower, upper = ends.mean(axis=0)
        yield {
            "manifold": manifold,
            "n": n,
            "T": temperature,
            "lower": f"{lower:.3f}",
            "upper": f"{upper:.3f}",
            "worst upper / lower": f"{(ends[:, 1] / ends[:, 0]).max():.3f}",
        }
