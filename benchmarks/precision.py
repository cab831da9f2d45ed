"""The coverage of 95% intervals at the moment when `--precision` stops, on known laws.

python benchmarks/precision.py [RUNS]

Beside each is the coverage of a fixed design, which has each run's counts and fresh draws.
"""

import sys

import numpy as np
import pandas as pd
from measure import print_table

from clsverify.study.summary import Estimate, estimate_mean, fit_slopes
from clsverify.sweep import precision

SEED = 2
SIZES = [64, 128, 256, 512]
LAWS = {
    "normal, sd 0.2": lambda rng, size: rng.normal(1, 0.2, size),
    "exponential": lambda rng, size: rng.exponential(1, size),
    "log-normal, σ 0.75": lambda rng, size: rng.lognormal(-(0.75**2) / 2, 0.75, size),
    "0 or 1, mean 0.9": lambda rng, size: (rng.random(size) < 0.9) * 1.0,
}
MEANS = {"0 or 1, mean 0.9": 0.9}
GOALS = {"mean": [0.1, 0.3], "slope": [0.06, 0.2]}


def interval(samples: list[np.ndarray]) -> tuple[float, float]:
    """The one that tables show. All the cells have one mean, so the true slope is 0."""
    if len(samples) == 1:
        return estimate_mean(pd.Series(samples[0])).interval()
    fields = fit_slopes(SIZES, [sample[None] for sample in samples])
    return Estimate(*(field[0] for field in fields)).interval()


def stopped(draws: np.ndarray, goal: float) -> list[np.ndarray]:
    """The samples when the rule stops, where a replicate's cost grows as n."""
    weights = precision.slope_weights(SIZES) if len(draws) > 1 else np.ones(1)
    seconds = np.array(SIZES[: len(draws)], float)
    counts = np.full(len(draws), precision.FIRST_REPLICATES)
    while True:
        samples = [row[:count] for row, count in zip(draws, counts, strict=True)]
        wanted = precision.next_counts(samples, weights, seconds, goal, precision.MAX_REPLICATES)
        if (wanted == counts).all():
            return samples
        counts = wanted


def coverage(law: str, kind: str, goal: float, runs: int) -> dict[str, object]:
    rng = np.random.default_rng(SEED)
    cells, truth = (1, MEANS.get(law, 1.0)) if kind == "mean" else (len(SIZES), 0.0)
    results = []
    for _ in range(runs):
        samples = stopped(LAWS[law](rng, (cells, precision.MAX_REPLICATES)), goal)
        fresh = [LAWS[law](rng, len(sample)) for sample in samples]
        covered = [low <= truth <= high for low, high in map(interval, (samples, fresh))]
        results.append([sum(map(len, samples)), *covered])
    columns = ["replicates", "coverage", "fixed design"]
    means = dict(zip(columns, np.mean(results, axis=0), strict=True))
    return {"law": law, "estimate": kind, "goal": goal} | means


def main(runs: int = 4000) -> None:
    cases = [(law, kind, goal) for kind in GOALS for law in LAWS for goal in GOALS[kind]]
    print_table("Precision", (coverage(*case, runs) for case in cases))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
