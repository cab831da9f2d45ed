"""The exact risk of an embedding on one small graph, by listing every possible subsample.

Nothing here calls the library's samplers, minibatches or automatic differentiation.
"""

import functools
import itertools

import numpy as np

VERTICES = 18
SIZE, P, EDGES, STEPS, WINDOW, RETURN, OUTWARD = 4, 0.3, 3, 4, 2, 0.25, 4.0


@functools.cache
def graph() -> np.ndarray:
    """A ring with chords, whose degrees run from 2 to 7."""
    matrix = np.eye(VERTICES, k=1) + np.eye(VERTICES, k=VERTICES - 1)
    matrix[0, [2, 3, 6, 9, 12]] = matrix[4, [6, 7]] = matrix[10, [12, 15]] = 1
    return matrix + matrix.T


def _together(members: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """The probability that a subsample holds both of two different vertices."""
    return (members.T * chances) @ members * (1 - np.eye(VERTICES))


def _walk_pairs(window: int, back: float, out: float) -> np.ndarray:
    linked, counts = graph(), np.zeros((VERTICES, VERTICES))
    walks: dict[tuple[int, ...], float] = {(start,): 1 / VERTICES for start in range(VERTICES)}
    for _ in range(STEPS):
        longer: dict[tuple[int, ...], float] = {}
        for walk, chance in walks.items():
            weights = linked[walk[-1]].copy()
            if len(walk) > 1:
                weights *= np.where(linked[walk[-2]], 1, 1 / out)
                weights[walk[-2]] = 1 / back
            for step in np.flatnonzero(weights):
                longer[*walk, int(step)] = chance * weights[step] / weights.sum()
        walks = longer
    for walk, chance in walks.items():
        for i, j in itertools.combinations(range(STEPS + 1), 2):
            if j - i <= window and walk[i] != walk[j]:
                counts[walk[i], walk[j]] += chance
    return counts + counts.T


@functools.cache
def pair_weights(sampler: str) -> tuple[np.ndarray, np.ndarray]:
    """How often one subsample counts each pair as an edge, and as a non-edge, on average."""
    linked = graph()
    if sampler in ("edges", "walk", "node2vec"):
        if sampler == "edges":
            counts = EDGES * linked / (linked.sum() / 2)
        elif sampler == "walk":
            counts = _walk_pairs(window=1, back=1, out=1)
        else:
            counts = _walk_pairs(window=WINDOW, back=RETURN, out=OUTWARD)
        noise = linked.sum(axis=1) ** 0.75
        negatives = np.outer(counts.sum(axis=1) / 2, noise / noise.sum()) * (1 - np.eye(VERTICES))
        return counts, negatives + negatives.T
    if sampler == "neighbourhood":
        both = _together(linked + np.eye(VERTICES), np.full(VERTICES, 1 / VERTICES))
    else:
        chosen = np.arange(2**VERTICES)[:, None] >> np.arange(VERTICES) & 1
        sizes = chosen.sum(axis=1)
        if sampler == "vertices":
            both = _together(chosen, (sizes == SIZE) / np.sum(sizes == SIZE))
        else:
            both = _together(
                chosen * (chosen @ linked > 0), P**sizes * (1 - P) ** (VERTICES - sizes)
            )
    return both * linked, both * (1 - linked)


def exact_risk(sampler: str, vectors: np.ndarray) -> tuple[float, np.ndarray]:
    """The risk under the cross-entropy, and its gradient."""
    (linked, unlinked), scores = pair_weights(sampler), vectors @ vectors.T
    risk = (linked * np.logaddexp(0, -scores) + unlinked * np.logaddexp(0, scores)).sum() / 2
    return risk, ((linked + unlinked) / (1 + np.exp(-scores)) - linked) @ vectors
