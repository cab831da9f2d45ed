"""One replicate is a batch of graphs; its row counts the deviations beyond each threshold."""

import dataclasses
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

import clsverify as cv

METHODS = (
    "Each replicate draws a batch of graphs, edge by edge, and counts how often "
    "|ℓ(x) − ℓ̄(x)| exceeds each of 20 thresholds at one fixed configuration x. Thresholds are "
    "multiples of τ = √(Σλ²)/(2N), the standard deviation that the deviation would have if every "
    "one of the N dyads had probability 1/2. The centre ℓ̄ is exact. Random positions are drawn "
    "independently from 512 fixed points, so that their unconditional ℓ̄ is exact too."
)
MULTIPLES = 0.25 * np.arange(1, 21)
POOL = 512
COIN_SHIFT = 0.1
MAX_NODES = 512
_CHUNK = 2**17
"""Edges drawn at once: few enough to stay in the processor's cache."""


@dataclasses.dataclass(frozen=True)
class Parameters:
    source: Literal["fair", "fixed", "random", "coin"] = "fixed"
    """Edges of probability 1/2; the model at fixed or at random positions; or 1/2 ± 0.1 for all
    edges at once, by the toss of one coin."""
    temperature: float = 2.0
    n: int = 24
    manifold: str = "sphere"
    dim: int = 2
    at: Literal["truth", "origin"] = "truth"
    """The configuration x: the fixed positions, or all nodes at one point, where λ = v_n."""
    positions_seed: int = 0
    draws: int = 100_000
    centring: Literal["conditional", "unconditional"] = cv.method("conditional")
    """Whether ℓ̄ is taken given the positions or coin, or over them too, as §4.2 has it."""

    def __post_init__(self) -> None:
        self.space()
        if self.n > MAX_NODES:
            raise cv.InputError(f"n must be at most {MAX_NODES} for tails, not {self.n}")
        if not 1 <= self.draws <= 10**8:
            raise cv.InputError(f"draws must be from 1 to 100000000, not {self.draws}")
        if self.positions_seed < 0:
            raise cv.InputError(f"positions_seed must be at least 0, not {self.positions_seed}")

    def space(self) -> "cv.LatentSpace":
        return cv.LatentSpace.standard(
            self.manifold, n=self.n, dim=self.dim, temperature=self.temperature
        )


def cost(p: Parameters) -> cv.Cost:
    nanoseconds = 4 if p.source == "random" else 1
    return cv.Cost(0.01 + 1e-9 * nanoseconds * p.draws * p.n**2, 2e7, (p.manifold, p.dim))


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    space = p.space()
    truth = cv.sample_positions(space, n=p.n, seed=p.positions_seed)
    logits = cv.logits(space, truth if p.at == "truth" else np.zeros_like(truth))
    weights = logits[np.triu_indices(p.n, 1)] / (p.n * (p.n - 1) / 2)
    scale = float(np.linalg.norm(weights)) / 2
    epsilon = scale * MULTIPLES
    counts, squares = np.zeros(len(epsilon), int), 0.0
    for sizes in _deviations(p, space, truth, weights, seed):
        # With equal logits a deviation can equal a threshold; rounding must not count it.
        counts += (sizes > 1.0001 * epsilon[:, None]).sum(axis=1)
        squares += sizes @ sizes
    of_v: dict[str, Any] = {"n": p.n, "logit_bound": space.logit_bound}
    return cv.Outcome(
        {"trials": p.draws, "scale": scale, "rms_deviation": np.sqrt(squares / p.draws)}
        | cv.spread(
            multiple=MULTIPLES,
            count=counts,
            lemma9=cv.lemma9_bound(epsilon, logits),
            printed_4_10=cv.lemma9_bound(epsilon, logits, "4.10"),
            printed_4_13=cv.lemma9_bound(epsilon, logits, "4.13"),
            lemma10=cv.lemma10_bound(epsilon, **of_v),
            printed_4_14=cv.lemma10_bound(epsilon, **of_v, form="4.14"),
        )
    )


def _deviations(
    p: Parameters, space: "cv.LatentSpace", truth: np.ndarray, weights: np.ndarray, seed: int
) -> Iterator[np.ndarray]:
    """|ℓ(x) − ℓ̄(x)| = |Σ weights·(G − P)| for each graph, a chunk at a time."""
    rng = np.random.Generator(np.random.SFC64(seed))
    first, second = np.triu_indices(p.n, 1)
    # Each source picks entries of one table of probabilities.
    if p.source == "random":
        pool = cv.sample_positions(space, n=POOL, seed=p.positions_seed)
        table = cv.edge_probabilities(space, pool)
        np.fill_diagonal(table, cv.edge_probabilities(space, pool[[0, 0]])[0, 1])
    elif p.source == "fixed":
        table = cv.edge_probabilities(space, truth)[first, second]
    else:
        table = 0.5 + COIN_SHIFT * np.array([-1, 1] if p.source == "coin" else [0])
    overall = weights @ table if p.source == "fixed" else weights.sum() * table.mean()
    # Comparing raw 32-bit integers is three times faster than drawing floats.
    cuts = np.minimum(np.rint(table.ravel() * 2.0**32), 2**32 - 1).astype(np.uint32)
    step = max(1, _CHUNK // len(weights))
    for start in range(0, p.draws, step):
        count = min(step, p.draws - start)
        if p.source == "random":
            nodes = rng.integers(POOL, size=(count, p.n))
            chosen = cuts[POOL * nodes[:, first] + nodes[:, second]]
        else:
            chosen = cuts if p.source == "fixed" else rng.choice(cuts, (count, 1))
        size = count * len(weights)
        uniform = rng.bit_generator.random_raw((size + 1) // 2).view(np.uint32)[:size]
        edges = uniform.reshape(count, -1) < chosen
        centre = overall
        if p.centring == "conditional" and p.source in ("random", "coin"):
            centre = np.broadcast_to(chosen, edges.shape) / 2.0**32 @ weights
        yield np.abs(edges.astype(np.float32) @ weights.astype(np.float32) - centre)
