"""The posterior sampler: simulation-based calibration, and BlackJAX's NUTS on the same posterior.

    python benchmarks/sampler.py [calibration] [nuts] [--replicates 100] [--draws 500]

Times are CPU seconds of all threads, with the warm-up and without compilation.
"""

import argparse
import dataclasses
import math
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import blackjax
import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
from arviz_stats.base import array_stats
from jax import Array
from jax.scipy.special import logsumexp
from measure import print_table
from scipy import stats

import clsverify as cv
from clsverify.inference.posterior.prior import Prior
from clsverify.inference.posterior.sampler import dyad_labels, run_chains

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from prior_reference import CLUSTERS, LEAST_SPREAD, draw_prior

Rows = Iterator[dict[str, Any]]

NODES, BINS = 12, 10
ITERATIONS = 4000
"""The ranks need nearly independent draws, which one chain of 1,000 does not give on the sphere."""
CONNECTED = Prior(depth=(1.5, 1.0), log_odds=(3.0, 2.0), log_temperature=(-0.7, 0.5))
"""Most graphs from the default prior are empty or complete, and would not test the likelihood."""


def calibration(replicates: int, seed: int) -> Rows:
    """Talts et al.'s test: the truth's rank among the posterior's draws must be uniform."""
    for manifold in ("euclidean", "hyperbolic", "sphere"):
        space, rng = (
            cv.LatentSpace.standard(manifold, n=NODES, radius=6),
            np.random.default_rng(seed),
        )
        free = ("threshold",) if manifold == "euclidean" else ("threshold", "temperature")
        drawn = draw_prior(space, CONNECTED, free, NODES, 20 * replicates, rng)
        ranks = []
        for x, threshold, temperature in zip(*(each[:replicates] for each in drawn), strict=True):
            true = dataclasses.replace(space, link=cv.Logistic(threshold, temperature))
            graph = cv.simulate(true, n=NODES, seed=int(rng.integers(2**32)), positions=x).adjacency
            start = space.manifold.sample(NODES, rng) / 2
            posterior = run_chains(
                dyad_labels(graph),
                space,
                start,
                [rng],
                free=free,
                iterations=ITERATIONS,
                prior=CONNECTED,
            )
            truth, *draws = (
                _invariants(graph, *model) for model in [(true, x), *posterior.models(BINS - 1)]
            )
            ranks.append({key: sum(draw[key] < truth[key] for draw in draws) for key in truth})
        p_values = {
            key: stats.chisquare(np.bincount([rank[key] for rank in ranks], minlength=BINS)).pvalue
            for key in ranks[0]
        }
        if "temperature" not in free:
            p_values["temperature"] = "fixed"
        yield {"manifold": manifold, "graphs": len(ranks)} | p_values


def _invariants(graph: np.ndarray, space: cv.LatentSpace, x: np.ndarray) -> dict[str, float]:
    apart = cv.distances(space, x)
    return {
        "threshold": space.link.threshold,
        "temperature": space.link.temperature,
        "log-likelihood": cv.log_likelihood(space, graph, x),
        "one distance": apart[0, 1],
        "mean distance": apart.mean(),
    }


def plane_log_density(graph: np.ndarray, radius: float) -> Any:
    """The default posterior in the plane at T = 1/2, with the memberships summed out."""
    prior, (first, second) = Prior(), np.triu_indices(len(graph), 1)
    signs = np.where(graph[first, second], 1.0, -1.0)

    def log_density(at: dict[str, Array]) -> Array:
        log_shape, depth, clustering, unbounded, threshold = at["parameters"]
        # The domain's boundary and the least spread are made no walls, at which NUTS would diverge.
        log_spread = math.log(LEAST_SPREAD) + jax.nn.softplus(unbounded)
        total = jax.nn.log_sigmoid(unbounded)
        x, centres = (into_disc(at[key], radius) for key in ("nodes", "centres"))
        for key in ("nodes", "centres"):
            total -= 2 * jnp.log1p((at[key] ** 2).sum(axis=1) / radius**2).sum()
        values = log_shape, depth, clustering, log_spread, threshold
        total -= (
            sum(((v - mean) / sd) ** 2 for v, (mean, sd) in zip(values, prior, strict=False)) / 2
        )
        a = jnp.exp(log_shape)
        b = 0.5 + jnp.exp(a * depth)

        def radial(points: Array) -> Array:
            share = (points**2).sum(axis=1) / radius**2
            scale = jnp.log(a * b / (math.pi * radius**2))
            return scale + (a - 1) * jnp.log(share) + (b - 1) * jnp.log1p(-(share**a))

        squares = ((x[:, None] - centres[None]) ** 2).sum(axis=2) / jnp.exp(2 * log_spread)
        near = logsumexp(-squares / 2, axis=1) - 2 * log_spread - math.log(2 * math.pi * CLUSTERS)
        mixed = jnp.logaddexp(
            jax.nn.log_sigmoid(clustering) + near, jax.nn.log_sigmoid(-clustering) + radial(x)
        )
        logits = threshold - jnp.linalg.norm(x[first] - x[second], axis=1)
        return (
            total + mixed.sum() + radial(centres).sum() + jax.nn.log_sigmoid(signs * logits).sum()
        )

    return log_density


def into_disc(points: Any, radius: float) -> Any:
    return points / (1 + (points**2).sum(axis=-1, keepdims=True) / radius**2) ** 0.5


def nuts(draws: int, seed: int) -> Rows:
    """Four chains of each, on the karate club, from the maximum-likelihood fit."""
    fit = cv.fit_network(nx.karate_club_graph(), seed=seed)
    graph, radius = fit.network.adjacency.toarray(), fit.space.manifold.radius
    log_density = plane_log_density(graph, radius)

    def chain(key: Array) -> tuple[dict[str, Array], Array]:
        of_start, of_warm_up, of_draws = jax.random.split(key, 3)
        start = {
            "nodes": fit.positions + 0.1 * jax.random.normal(of_start, fit.positions.shape),
            "centres": jnp.asarray(fit.positions[:CLUSTERS]),
            "parameters": jnp.array([0.0, 2.0, 0.0, 0.5, fit.space.link.threshold]),
        }
        warm_up = blackjax.window_adaptation(blackjax.nuts, log_density)
        (state, tuned), _ = warm_up.run(of_warm_up, start, draws * 3 // 7)
        step = blackjax.nuts(log_density, **tuned).step

        def advance(state: Any, key: Array) -> tuple[Any, tuple]:
            state, info = step(key, state)
            return state, (state.position, info.is_divergent)

        return jax.lax.scan(advance, state, jax.random.split(of_draws, draws))[1]

    with jax.enable_x64(True):
        keys = jax.random.split(jax.random.key(seed), 4)
        compiled = jax.jit(chain).lower(keys[0]).compile()
        began = time.process_time()
        found, divergent = jax.tree.map(lambda *each: np.stack(each), *map(compiled, keys))
        their_seconds = time.process_time() - began
    theirs = _summaries(graph, into_disc(found["nodes"], radius), found["parameters"][..., -1])

    settings = {"seed": seed, "start": fit.positions, "free": "threshold"}
    cv.sample_posterior(graph, fit.space, iterations=100, **settings)
    began = time.process_time()
    posterior = cv.sample_posterior(graph, fit.space, iterations=6000, **settings)
    seconds = time.process_time() - began
    print(
        f"({their_seconds:.1f} s against {seconds:.1f}; {divergent.sum()} of NUTS' steps diverged)"
    )
    for name, ours in _summaries(graph, posterior.positions, posterior.threshold).items():
        both = ours, theirs[name]
        errors = [float(array_stats.mcse(values)) for values in both]
        rates = array_stats.ess(ours) / seconds, array_stats.ess(theirs[name]) / their_seconds
        yield {
            "quantity": name,
            "mean (sd)": f"{ours.mean():.3f} ({ours.std():.3f})",
            "NUTS'": f"{both[1].mean():.3f} ({both[1].std():.3f})",
            "difference in standard errors": (ours.mean() - both[1].mean()) / math.hypot(*errors),
            "effective draws a second": float(rates[0]),
            "NUTS' effective draws a second": float(rates[1]),
            "ratio": float(rates[0] / rates[1]),
        }


def _summaries(graph: np.ndarray, x: np.ndarray, threshold: np.ndarray) -> dict[str, np.ndarray]:
    first, second = np.triu_indices(len(graph), 1)
    apart = np.linalg.norm(x[:, :, first] - x[:, :, second], axis=-1)
    margins = np.where(graph[first, second], 1, -1) * (threshold[..., None] - apart)
    return {
        "threshold": threshold,
        "log-likelihood": -np.logaddexp(0, -margins).sum(axis=-1),
        "mean distance": apart.mean(axis=-1),
        "distance between the leaders": np.linalg.norm(x[:, :, 0] - x[:, :, -1], axis=-1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help="default: all")
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--draws", type=int, default=500, help="of each of NUTS' chains")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    tables = {
        "calibration": ("p-values of uniform ranks", calibration(given.replicates, given.seed)),
        "nuts": ("The karate club in the plane", nuts(given.draws, given.seed)),
    }
    if unknown := set(given.parts) - set(tables):
        parser.error(f"unknown part {unknown.pop()}: choose from {', '.join(tables)}")
    for part in given.parts or tables:
        print_table(*tables[part])


if __name__ == "__main__":
    main()
