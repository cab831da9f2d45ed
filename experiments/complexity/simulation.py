"""One replicate: shatter as many graphs as possible, and count dichotomies where n is tiny."""

import dataclasses
import math
from collections.abc import Callable
from typing import Literal

import numpy as np

import clsverify as cv

from ..hypotheses import MANIFOLDS
from .bumps import construct

METHODS = (
    "The pseudo-dimension is bounded from below by shattering. At a random point of the class, "
    "the log-likelihoods of the single-edge graphs are differentiated numerically. If m of them "
    "have independent gradients, the inverse function theorem says that they can be moved above "
    "or below their values there in all 2^m ways. Each replicate also constructs the moves for 32 "
    "random patterns, and counts the m graphs only if every pattern is realised. For n ≤ 6, "
    "dichotomies of random graphs are counted among 100,000 random configurations. With "
    "family=bumps, one link with tiny smooth bumps is built for 300 random patterns of "
    "(n − 1)(n − 2)/2 graphs, which are counted only if it realises every pattern."
)
MAX_NODES = 64
TINY = 6
PATTERNS = 32
BUMPED_PATTERNS = 300
BUMPED_NODES = range(5, 21)
"""With more nodes the distances lie too close to be kept apart by bumps that float64 can see."""
SEARCHED = 100_000
_STEP = 1e-6

Logits = Callable[[np.ndarray], np.ndarray]


@dataclasses.dataclass(frozen=True)
class Parameters:
    family: Literal["latent", "bumps", "saturated"] = "latent"
    """Logits from n positions, under the logistic link or one with bumps; or all free."""
    manifold: str = "euclidean"
    dim: int = 2
    n: int = 16
    temperature: float = 0.5
    reading: Literal["fraction", "literal"] = cv.method("fraction")
    """Of "log₂ 2/ln 2" in (4.9): log₂(2/ln 2), as (4.8) derives it, or (log₂ 2)/ln 2."""

    def __post_init__(self) -> None:
        self.space()
        if self.n > MAX_NODES:
            raise cv.InputError(f"n must be at most {MAX_NODES} for complexity, not {self.n}")
        if self.family == "bumps" and (
            self.n not in BUMPED_NODES or self.manifold not in MANIFOLDS
        ):
            sizes = f"from {BUMPED_NODES[0]} to {BUMPED_NODES[-1]}"
            raise cv.Impossible(f"family=bumps takes a bundled manifold, and n {sizes}")

    def space(self) -> "cv.LatentSpace":
        return cv.LatentSpace.standard(
            self.manifold, n=self.n, dim=self.dim, temperature=self.temperature
        )


def cost(p: Parameters) -> cv.Cost:
    dense = (p.n**2 / 2) ** 3 * 1e-9 if p.family == "saturated" else 0
    return cv.Cost(0.03 + 2e-3 * p.n * p.dim + dense, 3e8, (p.manifold, p.dim))


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    rng, space = np.random.default_rng(seed), p.space()
    dyads = np.triu_indices(p.n, 1)
    count = p.n * p.dim
    patterns = {}
    if p.family == "bumps":
        built = construct(space, p.n, BUMPED_PATTERNS, rng)
        plain = dataclasses.replace(built.link, heights=0 * built.link.heights)
        patterns = {"realised": built.realised(built.link), "realised_plain": built.realised(plain)}
        shattered = len(built.graphs) if patterns["realised"] == BUMPED_PATTERNS else 0
    elif p.family == "latent":
        # Inside the domain, so that small moves stay in it.
        point = 0.9 * cv.sample_positions(space, n=p.n, seed=seed).ravel()
        shattered = _shatter(lambda x: cv.logits(space, x.reshape(p.n, -1))[dyads], point, rng)
    else:
        point = min(1, space.logit_bound / 2) * rng.uniform(-1, 1, len(dyads[0]))
        shattered = _shatter(lambda logits: logits, point, rng)
    literal = 2 + 2 * count / math.log(2)
    values = {
        "parameters": count,
        "shattered": shattered,
        "least_unshattered": cv.least_unshattered(count),
        "dimension_bound": (
            cv.pseudo_dimension_bound(p.n, p.dim) if p.reading == "fraction" else literal
        ),
    }
    counted = p.n <= TINY and p.family == "latent"
    return cv.Outcome(
        values | patterns, {"dichotomies": _dichotomies(space, p.n, rng)} if counted else {}
    )


def _shatter(logits_at: Logits, point: np.ndarray, rng: np.random.Generator) -> int:
    """How many single-edge graphs are shattered by points of the class near this one."""
    from scipy import linalg  # Slow to import, and tables never need it.

    def log_likelihoods(at: np.ndarray) -> np.ndarray:
        logits = logits_at(at)
        return logits - np.logaddexp(0, logits).sum()

    steps = _STEP * np.eye(len(point))
    differences = [log_likelihoods(point + step) - log_likelihoods(point - step) for step in steps]
    gradients = np.array(differences) / (2 * _STEP)
    _, triangle, order = linalg.qr(gradients, mode="economic", pivoting=True)
    pivots = np.abs(np.diagonal(triangle))
    thresholds = log_likelihoods(point)
    for size in range(int((pivots > 1e-5 * pivots[0]).sum()), 0, -1):
        graphs = order[:size]
        signs = rng.choice([-1, 1], (PATTERNS, size))
        moves = signs @ np.linalg.pinv(gradients[:, graphs])
        moves *= _STEP / np.linalg.norm(moves, axis=1, keepdims=True)
        reached = [(log_likelihoods(point + move) - thresholds)[graphs] for move in moves]
        if (np.sign(reached) == signs).all():
            return size
    return 0


def _dichotomies(space: "cv.LatentSpace", n: int, rng: np.random.Generator) -> np.ndarray:
    """For m = 1, 2, ...: the ways found to put m graphs above or below their median ℓ."""
    first, second = np.triu_indices(n, 1)
    codes = rng.permutation(2 ** len(first))[:64]
    graphs = (codes[:, None] >> np.arange(len(first))) & 1
    pool = cv.sample_positions(space, n=512, seed=int(rng.integers(2**32)))
    table = cv.logits(space, pool)
    np.fill_diagonal(table, cv.logits(space, pool[[0, 0]])[0, 1])
    nodes = rng.integers(len(pool), size=(SEARCHED, n))
    logits = table[nodes[:, first], nodes[:, second]]
    values = graphs @ logits.T - np.logaddexp(0, logits).sum(axis=1)
    above = values > np.median(values, axis=1, keepdims=True)
    # As sorted binary fractions, two patterns differ in their first m graphs from the place of
    # their first differing bit.
    patterns = np.unique(np.packbits(above.T, axis=1), axis=0)
    splits = np.unpackbits(patterns[1:] ^ patterns[:-1], axis=1).argmax(axis=1)
    return 1 + np.cumsum(np.bincount(splits, minlength=len(graphs)))
