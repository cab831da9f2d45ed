"""Speed and quality of `cv.fit`. Each function yields the rows of one table."""

from collections.abc import Callable, Iterator
from typing import Any

import baselines
import joblib
import numpy as np
from measure import timed
from scipy import stats

import clsverify as cv
from clsverify.sweep.worker import dispatch_inline

MANIFOLDS = ("euclidean", "hyperbolic", "sphere")
Rows = Iterator[dict[str, Any]]


def ours(adjacency: np.ndarray, space: cv.LatentSpace) -> np.ndarray:
    return cv.fit(adjacency, space).positions


def race(solver: Callable, manifold: str, n: int, seeds: range, **settings: Any) -> np.ndarray:
    """Mean warm seconds, start included, and mean nats gained over the true positions."""
    space = cv.LatentSpace.standard(manifold, n=n, **settings)
    samples = [cv.simulate(space, n=n, seed=seed) for seed in seeds]
    if solver is ours:
        # Noise takes the search through every move, so that all are compiled.
        noise = np.triu(np.random.default_rng(0).random((n, n)) < 0.5, 1)
        cv.fit(noise | noise.T, space, effort=0.2)
    else:
        baselines.warm_up(samples[0].adjacency, space)
    results = []
    for truth, adjacency in samples:
        seconds, found = timed(solver, adjacency, space)
        fitted, true = (cv.log_likelihood(space, adjacency, x) for x in (found, truth))
        results.append((seconds, (fitted - true) * n * (n - 1) / 2))
    return np.mean(results, axis=0)


def _beside(
    rival: Callable, manifold: str, n: int, seeds: range, **settings: Any
) -> dict[str, Any]:
    (mine, gain), (theirs, their_gain) = (
        race(s, manifold, n, seeds, **settings) for s in (ours, rival)
    )
    return {
        "manifold": manifold,
        "clsverify, s": mine,
        "rival, s": theirs,
        "times faster": theirs / mine,
        "nats above the rival": gain - their_gain,
    }


def speed(seed: int) -> Rows:
    """Fit speed at n = 2048, T = 0.5 beside the L-BFGS-B baseline; means over two graphs."""
    rows = []
    for manifold in MANIFOLDS:
        rows.append(_beside(baselines.lbfgs, manifold, 2048, range(seed, seed + 2)))
        yield rows[-1]
    mean = float(stats.gmean([row["times faster"] for row in rows]))
    yield dict.fromkeys(rows[0], "") | {"manifold": "geometric mean", "times faster": mean}


def pymanopt(seed: int) -> Rows:
    """Fit speed at n = 1000, T = 0.5 beside pymanopt; one graph."""
    for manifold in MANIFOLDS:
        yield _beside(baselines.conjugate_gradients, manifold, 1000, range(seed, seed + 1))


def batches(seed: int) -> Rows:
    """Fits per second at n = 128, T = 0.5: 250 graphs for each of two worker processes."""
    shares = range(seed, seed + 250), range(seed + 250, seed + 500)
    # Both solvers' workers are set up as a sweep's are.
    workers = joblib.Parallel(2, initializer=dispatch_inline)
    for manifold in MANIFOLDS:
        mine, theirs = (
            np.array(workers(joblib.delayed(race)(solver, manifold, 128, s) for s in shares))
            for solver in (ours, baselines.lbfgs)
        )
        rate, their_rate = (1 / mine[:, 0]).sum(), (1 / theirs[:, 0]).sum()
        alone = 1 / race(baselines.lbfgs, manifold, 128, shares[0])[0]
        yield {
            "manifold": manifold,
            "clsverify": rate,
            "baseline, one process": alone,
            "times faster": rate / alone,
            "baseline, two workers": their_rate,
            "times faster than that": rate / their_rate,
            "nats above the baseline": (mine - theirs)[:, 1].mean(),
        }


def cliffs(seed: int) -> Rows:
    """Other settings, at n = 777 unless given: seconds, speed-up and nats over the baseline."""
    cases: list[dict[str, Any]] = [
        {"n": 777},
        {"n": 3001},
        {"temperature": 0.1},
        {"temperature": 2},
    ]
    for case in [*cases, {"dim": 3}, {"dim": 5}, {"link": "bounded"}]:
        row = {"setting": " ".join(f"{key}={value}" for key, value in case.items())}
        for manifold in MANIFOLDS:
            found = _beside(
                baselines.lbfgs, manifold, seeds=range(seed, seed + 1), **{"n": 777} | case
            )
            row[manifold] = "{1:.3f} s, {3:.0f}×, {4:+.1f}".format(*found.values())
        yield row


def _gaps(manifold: str, n: int, seeds: range, **settings: Any) -> np.ndarray:
    """Per graph and node: nats below the fit started at the truth, and nats above the truth."""
    space, gaps = cv.LatentSpace.standard(manifold, n=n, **settings), []
    for seed in seeds:
        truth, adjacency = cv.simulate(space, n=n, seed=seed)
        blind, helped = (cv.fit(adjacency, space, start=start).loglik for start in (None, truth))
        gaps.append((helped - blind, blind - cv.log_likelihood(space, adjacency, truth)))
    return np.array(gaps) * (n - 1) / 2


def quality(seed: int) -> Rows:
    """Blind fits within 0.02·n nats of a fit started at the truth, or above it."""
    sizes = {128: 20, 512: 10, 2048: 3}
    for dim in (2, 1):
        for manifold in MANIFOLDS if dim == 2 else ("euclidean", "sphere"):
            for temperature in (0.1, 0.5, 2):
                settings = {"dim": dim, "temperature": temperature}
                gaps = {
                    n: _gaps(manifold, n, range(seed, seed + k), **settings)
                    for n, k in sizes.items()
                }
                close = {
                    f"n = {n}": f"{(g[:, 0] <= 0.02).sum()} of {len(g)}" for n, g in gaps.items()
                }
                every = np.vstack(list(gaps.values()))
                yield (
                    {"manifold": manifold, "dim": dim, "T": temperature}
                    | close
                    | {
                        "worst gap / n": f"{every[:, 0].max():.3f}",
                        "below the truth": int((every[:, 1] < 0).sum()),
                    }
                )
