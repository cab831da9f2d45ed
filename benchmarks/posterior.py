"""Real networks: whether predictions and uncertainty are true, and how long the command takes.

    python benchmarks/posterior.py DATA [predictions] [coverage] [command] [--only football,…]

DATA holds the networks of benchmarks/networks.py, CA-GrQc.txt and as20000102.txt (SNAP) and
poetry-little-review-edges.csv (Modernist Journals Project), itself or under graphs/.
"""

import argparse
import hashlib
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from measure import print_table, timed
from scipy import optimize, special

import clsverify as cv

Rows = Iterator[dict[str, Any]]

TRUTHS = ("dolphins.gml", "polbooks.gml", "football.gml")
ENOUGH_HIDDEN_EDGES = 1200
"""A small network is hidden ten times, a different tenth each time, and the tenths are pooled."""
MAX_SCORED_NON_EDGES = 3_000_000
"""A tenth of all the dyads is always hidden; of more non-edges than this, a sample is scored."""


def hidden_tenths(network: cv.Network, seed: int) -> Iterator[np.ndarray]:
    """Disjoint sets that each hold every dyad with probability 0.1."""
    n = network.nodes
    for tenth in range(min(10, math.ceil(10 * ENOUGH_HIDDEN_EDGES / network.edges))):
        rng = np.random.default_rng(seed)
        rows = [np.flatnonzero(rng.integers(10, size=node) == tenth) for node in range(n)]
        first = np.repeat(np.arange(n, dtype=np.int32), [len(row) for row in rows])
        pairs = np.column_stack([first, np.concatenate(rows).astype(np.int32)])
        yield pairs[network.are_dyads(pairs)]


def calibration_slope(logits: np.ndarray, present: np.ndarray, weights: np.ndarray) -> float:
    """The slope of a logistic regression of the outcomes on the predicted log-odds."""
    centred = logits - logits[present].mean()

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = line[0] + line[1] * centred
        errors = weights * (special.expit(scaled) - present)
        total = weights @ np.logaddexp(0, scaled) - weights @ (scaled * present)
        return total, np.array([errors.sum(), errors @ centred])

    return optimize.minimize(loss, [logits[present].mean(), 1], jac=True).x[1]


def predictions(files: list[Path], manifolds: list[str], seed: int) -> Rows:
    for path in files:
        network = cv.read_network(path)
        names = np.array(network.names, object)
        for manifold in manifolds:
            began, parts = time.process_time(), []
            for pairs in hidden_tenths(network, seed):
                training = network.hiding(pairs)
                fit = cv.fit_network(training, manifold, seed=seed)
                present = network.adjacency[pairs[:, 0], pairs[:, 1]]
                share = min(1, MAX_SCORED_NON_EDGES / len(pairs))
                scored = present | (np.random.default_rng(seed).random(len(pairs)) < share)
                named, present = names[pairs[scored]], present[scored]
                constant = np.full(len(named), training.edges / training.dyads)
                chances = fit.probabilities(named), fit.probabilities(named, plug_in=True), constant
                parts.append((present, np.where(present, 1, 1 / share), *chances))
            present, weights, *chances = map(np.concatenate, zip(*parts, strict=True))
            default, plug_in, constant = (
                -weights @ np.log(np.where(present, each, 1 - each).clip(1e-300))
                for each in chances
            )
            slope = calibration_slope(special.logit(chances[0]), present, weights)
            yield {
                "network": path.name,
                "manifold": manifold,
                "hidden edges": int(present.sum()),
                "log-loss over a constant's": default / constant,
                "the plug-in's": plug_in / constant,
                "calibration slope": f"{slope:.2f}",
                "met": "yes" if default <= 0.8 * constant and 0.85 <= slope <= 1.15 else "NO",
                "CPU seconds a fit": (time.process_time() - began) / len(parts),
            }


def coverage(files: list[Path], manifolds: list[str], seed: int, replicates: int) -> Rows:
    for path in (path for path in files if path.name in TRUTHS):
        for manifold in manifolds:
            truth = cv.fit_network(path, manifold)
            n, nodes, links, mixed = truth.network.nodes, [], [], 0
            for replicate in range(1000 * seed, 1000 * seed + replicates):
                sample = cv.simulate(truth.space, n=n, seed=replicate, positions=truth.positions)
                fit = cv.fit_network(sample.adjacency, manifold, seed=replicate)
                posterior = fit.posterior
                aligned = cv.align(fit.space, truth.positions, fit.positions)
                errors = cv.distances(fit.space, np.vstack([aligned, fit.positions])).diagonal(n)
                nodes.append(np.mean(errors <= posterior.nodes["q90"]))
                links.append(
                    [
                        row.low <= getattr(truth.space.link, row.quantity) <= row.high
                        for row in posterior.link.itertuples()
                    ]
                )
                mixed += posterior.converged
            error = np.std(nodes, ddof=1) / math.sqrt(replicates)
            counts = zip(posterior.link["quantity"], np.sum(links, axis=0), strict=True)
            yield {
                "truth": path.name,
                "manifold": manifold,
                "nodes within their 90% radius": f"{np.mean(nodes):.1%} ± {error:.1%}",
                "90% intervals that cover": ", ".join(
                    f"{k} {v} of {replicates}" for k, v in counts
                ),
                "chains mixed": f"{mixed} of {replicates}",
            }


def command(football: Path) -> Rows:
    """The first run fills the cache; the last has one thread, and so another timing throughout."""
    with tempfile.TemporaryDirectory() as folder:
        for run, threads in enumerate(("", "", "", "1")):
            out = Path(folder, str(run))
            out.mkdir()
            words = [sys.executable, "-m", "clsverify", "fit", str(football.resolve())]
            settings = os.environ | {"CLSVERIFY_THREADS": threads}
            before = os.times()
            seconds, done = timed(
                subprocess.run, words, cwd=out, env=settings, capture_output=True, check=True
            )
            files = sorted(path for path in out.rglob("*") if path.is_file())
            output = done.stdout + b"".join(path.read_bytes() for path in files)
            yield {
                "run": run,
                "threads": threads or "all",
                "seconds": seconds,
                "CPU seconds": sum(os.times()[2:4]) - sum(before[2:4]),
                "hash of all the output": hashlib.sha256(output).hexdigest()[:12],
            }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help="default: all")
    parser.add_argument("--only", default="", help="parts of the networks' names")
    parser.add_argument("--manifolds", default="euclidean,hyperbolic")
    parser.add_argument("--replicates", type=int, default=40)
    parser.add_argument("--seed", type=int, default=2, help="0 and 1 were used in tuning")
    given = parser.parse_args()
    data = given.data / "graphs" if (given.data / "graphs").is_dir() else given.data
    files = sorted(data.iterdir(), key=lambda path: path.stat().st_size)
    files = [path for path in files if any(part in path.name for part in given.only.split(","))]
    manifolds = given.manifolds.split(",")
    tables = {
        "predictions": ("A tenth of the dyads hidden", predictions(files, manifolds, given.seed)),
        "coverage": ("Fits as truths", coverage(files, manifolds, given.seed, given.replicates)),
        "command": ("`clsverify fit football.gml`", command(data / "football.gml")),
    }
    if unknown := set(given.parts) - set(tables):
        parser.error(f"unknown part {unknown.pop()}: choose from {', '.join(tables)}")
    for part in given.parts or tables:
        print_table(*tables[part])


if __name__ == "__main__":
    main()
