"""One replicate: make a second configuration y from x, and compare the two."""

import dataclasses
import itertools
from typing import Any, Literal

import numpy as np

import clsverify as cv

from ..deviation import streams
from ..hypotheses import MANIFOLDS

METHODS = (
    "Each replicate draws positions x and a graph, and makes a second configuration y. An "
    "isometry is a random rotation and translation, with a reflection half of the time. A "
    "reconstruction inverts the link on the edge probabilities of x and applies classical "
    "scaling, without sight of x. The class distance is (3.2) divided by n. It is found by local "
    "search, so can only err upward; on the torus it is a rigorous lower bound."
)
ALIGNED = 1e-5
"""A class distance per node below this is zero but for rounding."""
MAX_EXACT = 256
"""Rounding grows as a power of n in hyperbolic space, and beyond this could pass for a fault."""
DILATION = 0.9


@dataclasses.dataclass(frozen=True)
class Parameters:
    pair: Literal["isometry", "dilation", "reconstruction", "torus", "step", "fit"] = "isometry"
    """How y is made. ``torus`` and ``step`` keep every edge probability with no isometry."""
    manifold: str = "euclidean"
    dim: int = 2
    n: int = 32
    temperature: float = 0.5

    def __post_init__(self) -> None:
        self.space()
        if self.manifold not in MANIFOLDS:
            raise cv.InputError(f"this study needs isometries: choose from {', '.join(MANIFOLDS)}")
        if self.pair == "torus" and (self.manifold, self.dim) != ("euclidean", 2):
            raise cv.Impossible("the flat torus is made from manifold=euclidean with dim=2")
        if self.pair != "fit" and self.n > MAX_EXACT:
            raise cv.Impossible(f"the exact checks take n up to {MAX_EXACT}")
        if self.pair != "fit" and self.n < self.dim + 2:
            raise cv.Impossible("fewer than dim + 2 points may lie in a mirror's plane")

    def space(self) -> "cv.LatentSpace":
        link = "step" if self.pair == "step" else "logistic"
        return cv.LatentSpace.standard(
            self.manifold, n=self.n, dim=self.dim, temperature=self.temperature, link=link
        )


def cost(p: Parameters) -> cv.Cost:
    shape = (p.manifold, p.dim, p.n if p.pair == "fit" else 0)
    return cv.Cost(0.2 + 0.5 * (p.n / 1024) ** 2, 40 * p.n**2, shape)


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    graph_seed, own_seed = streams(seed, 2)
    space, rng = p.space(), np.random.default_rng(own_seed)
    x, graph = cv.simulate(space, n=p.n, seed=graph_seed)
    if p.pair == "torus":
        return cv.Outcome(_torus(space, x, rng))
    values: dict[str, Any] = {}
    if p.pair == "fit":
        fit = cv.fit(graph, space, seed=own_seed)
        y = fit.positions
        values = {"kl_gap": cv.kl_divergence(space, x, y), "converged": fit.converged}
    elif p.pair == "reconstruction":
        y = _classical_scaling(p, space, cv.logits(space, x))
    elif p.pair == "step":
        # No distance crosses the threshold, so no edge probability changes.
        margin = np.abs(cv.distances(space, x) - space.link.threshold).min()
        y = x + 0.4 * margin / p.dim**0.5 * rng.uniform(-1, 1, x.shape)
    else:
        moved = DILATION * x if p.pair == "dilation" else x
        y = cv.random_isometry(space, moved, seed=own_seed, mirror=bool(rng.integers(2)))
        values = _isometry_columns(p, space, graph, x, y, rng)
    change = np.abs(cv.edge_probabilities(space, y) - cv.edge_probabilities(space, x)).max()
    values["probability_change"] = change
    if "class_distance" not in values:
        values["class_distance"] = cv.class_distance(space, y, x) / p.n
    return cv.Outcome(values, replay_arrays={"adjacency": graph, "x": x, "y": y})


def _isometry_columns(
    p: Parameters,
    space: "cv.LatentSpace",
    graph: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    rng: np.random.Generator,
) -> dict[str, Any]:
    mirrored = x * np.r_[-1, np.ones(p.dim - 1)]
    nearer, farther = sorted(
        cv.class_distance(space, y, target, reflections=False) / p.n for target in (x, mirrored)
    )
    values = {
        "loglik_change": cv.log_likelihood(space, graph, y) - cv.log_likelihood(space, graph, x),
        "class_distance": nearer,
        "mirror_distance": farther,
        "aligned_images": int(nearer < ALIGNED) + int(farther < ALIGNED),
    }
    if (p.manifold, p.dim) == ("hyperbolic", 2):
        # A Möbius map of the half-plane, and the distance that ds² = (dx² + dy²)/y² gives.
        a, b, c = np.exp(rng.normal()), *rng.normal(size=2)
        z = cv.to_half_plane(y) @ [1, 1j]
        z = (a * z + b) / (c * z + (1 + b * c) / a)
        chords = np.abs(z[:, None] - z) / (2 * np.sqrt(z.imag[:, None] * z.imag))
        values["half_plane_error"] = np.abs(2 * np.arcsinh(chords) - cv.distances(space, x)).max()
    return values


def _classical_scaling(p: Parameters, space: "cv.LatentSpace", logits: np.ndarray) -> np.ndarray:
    """Positions with the given logits, which are the edge probabilities on another scale."""
    distance = space.link.threshold - 2 * space.link.temperature * logits
    np.fill_diagonal(distance, 0)
    # With node 0 at the origin, the law of cosines gives the inner products of the directions.
    scale = 2 * space.manifold.radius / np.pi if p.manifold == "sphere" else 1
    angle, radial = distance / scale, distance[0] / scale
    if p.manifold == "euclidean":
        gram = (radial[:, None] ** 2 + radial**2 - angle**2) / 2
    elif p.manifold == "sphere":
        gram = np.cos(angle) - np.outer(np.cos(radial), np.cos(radial))
    else:
        gram = np.outer(np.cosh(radial), np.cosh(radial)) - np.cosh(angle)
    values, vectors = np.linalg.eigh(gram)
    spokes = vectors[:, -p.dim :] * np.sqrt(np.abs(values[-p.dim :]))
    lengths = np.linalg.norm(spokes, axis=1, keepdims=True)
    return distance[0, :, None] * spokes / np.maximum(lengths, np.finfo(float).tiny)


def _torus(space: "cv.LatentSpace", x: np.ndarray, rng: np.random.Generator) -> dict[str, float]:
    """A cluster on a flat torus, turned by an angle that is no symmetry of the torus."""
    side = 5 * space.manifold.radius

    def length(steps: np.ndarray) -> np.ndarray:
        return np.linalg.norm(steps - side * np.rint(steps / side), axis=-1)

    def probabilities(points: np.ndarray) -> np.ndarray:
        logits = (space.link.threshold - length(points[:, None] - points)) / space.link.temperature
        return (1 + np.tanh(logits / 4)) / 2

    angle = rng.uniform(np.pi / 8, 3 * np.pi / 8)
    y = x @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
    # Its isometries are translations after the square's eight symmetries. Whatever the
    # translation, two nodes' errors add up to at least the distance between their offsets.
    offsets = [
        x - signs * y[:, axes]
        for axes in ([0, 1], [1, 0])
        for signs in itertools.product((1, -1), repeat=2)
    ]
    return {
        "probability_change": np.abs(probabilities(y) - probabilities(x)).max(),
        "class_distance": min(length(each - np.roll(each, 1, 0)).mean() / 2 for each in offsets),
    }
