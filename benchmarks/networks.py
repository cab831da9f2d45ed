"""Real networks: likelihoods and times beside other tools', and how often `auto` is right.

    python benchmarks/networks.py DATA [likelihood] [speed] [large] [auto] [--trials 20]

DATA holds dolphins.gml, polbooks.gml, football.gml, polblogs.gml (M. Newman's collection),
email-Eu-core.txt, CA-CondMat.txt (SNAP), out.moreno_train_train (KONECT) and socfb-Caltech36.mtx
(Network Repository), itself or under graphs/.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import psutil
from measure import print_table, timed

import clsverify as cv

Rows = Iterator[dict[str, Any]]

# Recorded, not rerun here: total log-likelihood and CPU seconds of one run on the largest
# component, by latentnet 2.11's MLE, or the better of Mercator and Bläsius' embedder with its
# threshold and temperature refitted.
OTHERS = [
    ("karate", "euclidean", "latentnet", -121.33, 1.2),
    ("les_miserables", "euclidean", "latentnet", -345.15, 7.3),
    ("dolphins.gml", "euclidean", "latentnet", -260.74, 8.3),
    ("polbooks.gml", "euclidean", "latentnet", -770.31, 16.5),
    ("football.gml", "euclidean", "latentnet", -1094.52, 16.9),
    ("out.moreno_train_train", "euclidean", "latentnet", -241.89, 7.0),
    ("dolphins.gml", "hyperbolic", "Mercator", -275.0, 1.8),
    ("polbooks.gml", "hyperbolic", "Bläsius", -820.2, 0.1),
    ("football.gml", "hyperbolic", "Mercator", -1086.4, 0.5),
    ("out.moreno_train_train", "hyperbolic", "Mercator", -173.5, 1.1),
    ("socfb-Caltech36.mtx", "hyperbolic", "Bläsius", -43803, 2.6),
    ("email-Eu-core.txt", "hyperbolic", "Mercator", -39361, 107.0),
    ("polblogs.gml", "hyperbolic", "Mercator", -48301, 93.0),
]
TIMED = [OTHERS[index] for index in (2, 3, 4, 11, 12)]
BUNDLED = {"karate": nx.karate_club_graph, "les_miserables": nx.les_miserables_graph}


def likelihoods(data: Path) -> Rows:
    for name, manifold, tool, theirs, their_seconds in OTHERS:
        graph = BUNDLED[name]() if name in BUNDLED else cv.read_network(data / name)
        runs = [
            timed(cv.fit_network, graph, manifold, largest_component=True, seed=seed)
            for seed in range(5)
        ]
        totals = [fit.loglik * fit.network.dyads for _, fit in runs]
        seconds, fit, total = statistics.median(run[0] for run in runs), runs[0][1], totals[0]
        yield {
            "network": name,
            "nodes": fit.network.nodes,
            "manifold": manifold,
            "log-likelihood": f"{total:.2f}",
            "best of seeds 0 to 4": f"{max(totals):.2f}",
            "worst below it, a node": f"{np.ptp(totals) / fit.network.nodes:.3f}",
            "other tool's": f"{theirs} ({tool})",
            "warm seconds": seconds,
            "other tool's seconds": their_seconds,
            "speed-up": their_seconds / seconds,
        }


def command(path: Path, manifold: str, *options: str) -> tuple[float, float, dict[str, Any]]:
    """The wall seconds and peak gigabytes of ``clsverify fit``, and its fit.json."""
    with tempfile.TemporaryDirectory() as out:
        words = [sys.executable, "-m", "clsverify", "fit", str(path), "--manifold", manifold]
        words += ["--bootstrap", "0", "--iterations", "0", "--out", out, *options]

        def run() -> float:
            child, peak = psutil.Popen(words, stdout=subprocess.DEVNULL), 0
            while child.poll() is None:
                try:
                    peak = max(peak, child.memory_info().rss)
                    child.wait(0.05)
                except (psutil.TimeoutExpired, psutil.NoSuchProcess):
                    continue
            return peak / 1e9

        return *timed(run), json.loads(Path(out, "fit.json").read_bytes())


def speeds(data: Path) -> Rows:
    for name, manifold, *_ in TIMED:
        runs = [command(data / name, manifold, "--largest-component") for _ in range(2)]
        calls = [
            timed(cv.fit_network, data / name, manifold, largest_component=True)[0]
            for _ in range(4)
        ]
        yield {
            "network": name,
            "manifold": manifold,
            "fit_network on the file, warm (s)": statistics.median(calls[1:]),
            "the command with its figures, second run (s)": runs[1][0],
        }


def large(data: Path, manifolds: list[str]) -> Rows:
    for manifold in manifolds:
        seconds, fit = timed(cv.fit_network, data / "CA-CondMat.txt", manifold)
        total = fit.loglik * fit.network.dyads
        yield {
            "manifold": manifold,
            "log-likelihood": total,
            "converged": fit.converged,
            "seconds": seconds,
        }


def choices(trials: int) -> Rows:
    for manifold in ("euclidean", "hyperbolic", "sphere"):
        space = cv.LatentSpace.standard(manifold, n=500, temperature=0.5)
        right, errors, times = 0, [], []
        for seed in range(trials):
            graph = cv.simulate(space, n=500, seed=seed).adjacency
            seconds, fit = timed(cv.fit_network, graph, "auto")
            right += fit.manifold == manifold
            fit = fit if fit.manifold == manifold else cv.fit_network(graph, manifold)
            found, true = (
                link.temperature if manifold == "hyperbolic" else link.threshold / link.temperature
                for link in (fit.space.link, space.link)
            )
            errors.append(found / true - 1)
            times.append(seconds)
        yield {
            "true manifold": manifold,
            "chosen": f"{right} of {trials}",
            "quantity": "temperature" if manifold == "hyperbolic" else "threshold/temperature",
            "mean error": f"{np.mean(errors):+.1%}",
            "worst error": f"{np.abs(errors).max():.1%}",
            "median seconds": statistics.median(times),
        }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help="default: all")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--large-manifolds", default="euclidean,hyperbolic")
    given = parser.parse_args()
    data = given.data / "graphs" if (given.data / "graphs").is_dir() else given.data
    tables = {
        "likelihood": ("Default fits of the largest component", likelihoods(data)),
        "speed": ("Seconds by interface, without the bootstrap", speeds(data)),
        "auto": ("`auto` on simulated graphs, n = 500, T = 0.5", choices(given.trials)),
        "large": ("The whole of CA-CondMat", large(data, given.large_manifolds.split(","))),
    }
    if unknown := set(given.parts) - set(tables):
        parser.error(f"unknown part {unknown.pop()}: choose from {', '.join(tables)}")
    for part in given.parts or tables:
        print_table(*tables[part])


if __name__ == "__main__":
    main()
