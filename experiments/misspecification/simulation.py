"""One replicate: draw a graph from outside the model, fit it, and find the pseudo-coordinates."""

import dataclasses
from typing import Any, Literal

import numpy as np

import clsverify as cv

from ..deviation import bracket_columns, check_bracket_size, residual_in_place, streams
from ..hypotheses import MANIFOLDS

METHODS = (
    "Each replicate draws edge probabilities P from the truth, and a graph given them. The block "
    "model has three equally likely blocks, with probability 0.6 within and 0.2 between; the "
    "graphon is w(u, v) = 0.05 + 0.9uv. The coin adds or subtracts 0.8·w(1 − w) for all edges of "
    "the model on the sphere at once, and the flat coin 0.1 to probabilities of 1/2. The "
    "pseudo-coordinates are the better of two maximisations of ℓ̄, one blind and one from the fit; "
    "excess_kl is D(fit) − D(pseudo-coordinates), and is too small if both miss the maximum. "
    "pseudo_drift is how far the first half of them move, per node and in radii of the domain, "
    "when ℓ̄ is maximised again without the other half. With centring=unconditional, ℓ̄ is averaged "
    "over the coin or, for truth=sphere, over the positions; plain_deviation is then |ℓ − ℓ̄| with "
    "all nodes at one point or at their true positions, and plateau is its limit at that link."
)
LAWS = {
    "block": lambda: cv.BlockModel.balanced(0.6, 0.2, blocks=3),
    "graphon": lambda: cv.Graphon(lambda u, v: 0.05 + 0.9 * u * v),
    "gaussian_process": lambda: cv.GaussianProcessGraphon(),
    "relational": lambda: cv.InfiniteRelational(),
    "mondrian": lambda: cv.Mondrian(),
    "features": lambda: cv.LatentFeatures(),
}
SWINGS = {"coin": 0.8, "flat_coin": 0.4}
"""A coin moves each probability w by this multiple of w(1 − w)."""
COINS = tuple(SWINGS)
OPTIONAL_COLUMNS = [
    "kl_pseudo",
    "excess_kl",
    "excess_random",
    "pseudo_drift",
    "plain_deviation",
    "plateau",
]
ANGLES = 100_000
"""Points of the midpoint rule for a mean over pairs on the sphere."""


@dataclasses.dataclass(frozen=True)
class Parameters:
    truth: str = "block"
    """One of `LAWS`, `MANIFOLDS` or `COINS`."""
    n: int = 128
    dim: int = 2
    temperature: float = 0.5
    radius: float | None = None
    threshold: float | None = None
    """Of the model, and of the truth if that is a manifold. By default both are ln n."""
    manifold: str = cv.method("sphere")
    """Of the model that is fitted."""
    centring: Literal["conditional", "unconditional"] = cv.method("conditional")
    """Whether ℓ̄ is taken given the coin or the positions, or over them too, as in §4.2."""
    estimator: Literal["mle", "random", "none"] = cv.method("mle")

    def __post_init__(self) -> None:
        if self.truth not in (truths := [*LAWS, *MANIFOLDS, *COINS]):
            raise cv.InputError(f"unknown truth {self.truth!r}: choose from {', '.join(truths)}")
        self.space(self.manifold)
        check_bracket_size(self.n)
        if self.truth in MANIFOLDS:
            self.space(self.truth)
        has_plain_mean = self.truth in COINS or self.truth == self.manifold == "sphere"
        if self.centring == "unconditional" and not has_plain_mean:
            raise cv.Impossible(
                f"centring=unconditional needs a truth of {' or '.join(COINS)}, or "
                "truth=sphere with manifold=sphere"
            )

    def space(self, manifold: str) -> "cv.LatentSpace":
        return cv.LatentSpace.standard(
            manifold,
            n=self.n,
            dim=self.dim,
            temperature=self.temperature,
            radius=self.radius,
            threshold=self.threshold,
        )


def cost(p: Parameters) -> cv.Cost:
    seconds = 0.05 + (0.45 + 0.6 * (p.estimator != "none")) * (p.n / 1024) ** 2
    return cv.Cost(seconds, 60 * p.n**2, (p.manifold, p.dim, p.n))


def sphere_moments(space: "cv.LatentSpace") -> dict[str, float]:
    """E w, Cov(w, λ) and E w(1 − w) for two uniform points of the sphere."""
    angles = (np.arange(ANGLES) + 0.5) * np.pi / ANGLES
    weights = np.sin(angles) ** (space.manifold.dim - 1)
    weights /= weights.sum()
    distances = 2 * space.manifold.radius * angles / np.pi
    logits = (space.link.threshold - distances) / (2 * space.link.temperature)
    chances = (1 + np.tanh(logits / 2)) / 2
    mean = weights @ chances
    return {
        "mean": mean,
        "covariance": weights @ ((chances - mean) * logits),
        "variance": weights @ (chances * (1 - chances)),
    }


def _probabilities(p: Parameters, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """The edge probabilities given μ; their mean over the coin, if any; the true positions."""
    truth_seed, coin_seed = streams(seed, 2)
    positions = None
    if p.truth in LAWS:
        mean = np.array(LAWS[p.truth]().sample(p.n, seed=truth_seed).probabilities, float)
        np.fill_diagonal(mean, 0)
    elif p.truth == "flat_coin":
        mean = (1 - np.eye(p.n)) / 2
    else:
        source = p.space("sphere" if p.truth == "coin" else p.truth)
        positions = cv.sample_positions(source, n=p.n, seed=truth_seed)
        mean = cv.edge_probabilities(source, positions)
    swing = SWINGS.get(p.truth, 0) * (-1) ** (coin_seed % 2)
    return mean + swing * mean * (1 - mean), mean, positions


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    truth_seed, graph_seed, fit_seed, search_seed = streams(seed, 4)
    space = p.space(p.manifold)
    given, overall, positions = _probabilities(p, truth_seed)
    graph = np.triu(np.random.default_rng(graph_seed).random(given.shape) < given, 1)
    graph |= graph.T
    values: dict[str, Any] = {"v_n": space.logit_bound} | dict.fromkeys(OPTIONAL_COLUMNS)
    centre = given
    if p.centring == "unconditional":
        moments = sphere_moments(p.space("sphere"))
        if p.truth in COINS:
            centre, positions = overall, np.zeros((p.n, p.dim))
            variance = moments["variance"] if p.truth == "coin" else 1 / 4
            nearest_logit = space.link.threshold / (2 * space.link.temperature)
            values["plateau"] = SWINGS[p.truth] * variance * abs(nearest_logit)
        else:
            centre = moments["mean"] * (1 - np.eye(p.n))
            values["plateau"] = moments["covariance"]
        assert positions is not None
        observed, expected = (cv.log_likelihood(space, a, positions) for a in (graph, centre))
        values["plain_deviation"] = abs(observed - expected)
    saved = {"adjacency": graph, "probabilities": centre}
    if p.estimator != "none":
        found, arrays = _fit_columns(p, space, graph, centre, fit_seed)
        values |= found
        saved |= arrays
    gamma = cv.sup_deviation(residual_in_place(graph, centre.copy())[0], space, seed=search_seed)
    saved["witness"] = gamma.witness
    return cv.Outcome(values | bracket_columns(gamma), replay_arrays=saved)


def _fit_columns(
    p: Parameters, space: "cv.LatentSpace", graph: np.ndarray, centre: np.ndarray, seed: int
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    from scipy.special import entr  # Slow to import, and tables never need it.

    blind = cv.sample_positions(space, n=p.n, seed=seed)
    fits = [cv.fit(graph, space, seed=seed)] if p.estimator == "mle" else []
    fitted = fits[0].positions if fits else blind
    searches = [cv.fit(centre, space, seed=seed, start=start) for start in (None, fitted)]
    pseudo = max(searches, key=lambda search: search.loglik)
    entropy = (entr(centre) + entr(1 - centre)).sum() / (p.n * (p.n - 1))
    values = {
        "kl_pseudo": max(0, -pseudo.loglik - entropy),
        "excess_kl": pseudo.loglik - cv.log_likelihood(space, centre, fitted),
        "excess_random": pseudo.loglik - cv.log_likelihood(space, centre, blind),
        "converged": all(fit.converged for fit in [*fits, pseudo]),
    }
    half = p.n // 2
    if half > p.dim + 1 and p.manifold in MANIFOLDS:
        before = pseudo.positions[:half]
        after = cv.fit(centre[:half, :half], space, seed=seed, start=before).positions
        distance = cv.class_distance(space, after, before)
        values["pseudo_drift"] = distance / (half * space.manifold.radius)
    return values, {"fitted_positions": fitted, "pseudo_positions": pseudo.positions}
