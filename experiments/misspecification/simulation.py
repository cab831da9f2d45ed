"""One replicate: draw a graph from outside the model, fit it, and find the pseudo-coordinates."""

import dataclasses
from typing import Any, Literal

import numpy as np

import clsverify as cv

from ..deviation import bracket_columns, check_bracket_size, residual_in_place, streams

METHODS = (
    "Each replicate draws edge probabilities P from the truth, and a graph given them. The block "
    "model has three equally likely blocks, with probability 0.6 within and 0.2 between; the "
    "graphon is w(u, v) = 0.05 + 0.9uv. The coin adds or subtracts 0.8·w(1 − w) for all edges of "
    "the model on the sphere at once, and the flat coin 0.1 to probabilities of 1/2. The "
    "pseudo-coordinates are the better of two maximisations of ℓ̄, one blind and one from the fit; "
    "excess_kl is D(fit) − D(pseudo-coordinates), and is too small if both miss the maximum."
)
LAWS = {
    "block": lambda: cv.BlockModel.balanced(0.6, 0.2, blocks=3),
    "graphon": lambda: cv.Graphon(lambda u, v: 0.05 + 0.9 * u * v),
    "gaussian_process": lambda: cv.GaussianProcessGraphon(),
    "relational": lambda: cv.InfiniteRelational(),
    "mondrian": lambda: cv.Mondrian(),
    "features": lambda: cv.LatentFeatures(),
}
MANIFOLDS = ("euclidean", "hyperbolic", "sphere")
COINS = ("coin", "flat_coin")


@dataclasses.dataclass(frozen=True)
class Parameters:
    truth: str = "block"
    """One of `LAWS`, `MANIFOLDS` or `COINS`."""
    n: int = 128
    dim: int = 2
    temperature: float = 0.5
    manifold: str = cv.method("sphere")
    """Of the model that is fitted."""
    centring: Literal["conditional", "unconditional"] = cv.method("conditional")
    """Whether ℓ̄ is taken given the coin, or over it too, as §4.2 has it."""
    estimator: Literal["mle", "random", "none"] = cv.method("mle")

    def __post_init__(self) -> None:
        if self.truth not in (truths := [*LAWS, *MANIFOLDS, *COINS]):
            raise cv.InputError(f"unknown truth {self.truth!r}: choose from {', '.join(truths)}")
        self.space(self.manifold)
        check_bracket_size(self.n)
        if self.truth in MANIFOLDS:
            self.space(self.truth)
        if self.centring == "unconditional" and self.truth not in COINS:
            raise cv.Impossible(f"centring=unconditional needs a truth of {' or '.join(COINS)}")

    def space(self, manifold: str) -> "cv.LatentSpace":
        return cv.LatentSpace.standard(
            manifold, n=self.n, dim=self.dim, temperature=self.temperature
        )


def cost(p: Parameters) -> cv.Cost:
    seconds = 0.05 + (0.45 + 0.6 * (p.estimator != "none")) * (p.n / 1024) ** 2
    return cv.Cost(seconds, 60 * p.n**2, (p.manifold, p.dim, p.n))


def _probabilities(p: Parameters, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The edge probabilities given μ, and their mean over the coin if there is one."""
    truth_seed, coin_seed = streams(seed, 2)
    if p.truth in LAWS:
        mean = np.array(LAWS[p.truth]().sample(p.n, seed=truth_seed).probabilities, float)
        np.fill_diagonal(mean, 0)
    elif p.truth == "flat_coin":
        mean = (1 - np.eye(p.n)) / 2
    else:
        source = p.space("sphere" if p.truth == "coin" else p.truth)
        mean = cv.edge_probabilities(source, cv.sample_positions(source, n=p.n, seed=truth_seed))
    swing = {"coin": 0.8, "flat_coin": 0.4}.get(p.truth, 0) * (-1) ** (coin_seed % 2)
    return mean + swing * mean * (1 - mean), mean


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    truth_seed, graph_seed, fit_seed, search_seed = streams(seed, 4)
    space = p.space(p.manifold)
    given, overall = _probabilities(p, truth_seed)
    graph = np.triu(np.random.default_rng(graph_seed).random(given.shape) < given, 1)
    graph |= graph.T
    centre = given if p.centring == "conditional" else overall
    saved = {"adjacency": graph, "probabilities": centre}
    values: dict[str, Any] = {"v_n": space.logit_bound, "kl_pseudo": None, "excess_kl": None}
    if p.estimator != "none":
        from scipy.special import entr  # Slow to import, and tables never need it.

        fits = [cv.fit(graph, space, seed=fit_seed)] if p.estimator == "mle" else []
        fitted = fits[0].positions if fits else cv.sample_positions(space, n=p.n, seed=fit_seed)
        searches = [cv.fit(centre, space, seed=fit_seed, start=start) for start in (None, fitted)]
        pseudo = max(searches, key=lambda search: search.loglik)
        entropy = (entr(centre) + entr(1 - centre)).sum() / (p.n * (p.n - 1))
        values |= {
            "kl_pseudo": max(0, -pseudo.loglik - entropy),
            "excess_kl": pseudo.loglik - cv.log_likelihood(space, centre, fitted),
            "converged": all(fit.converged for fit in [*fits, pseudo]),
        }
        saved |= {"fitted_positions": fitted, "pseudo_positions": pseudo.positions}
    gamma = cv.sup_deviation(residual_in_place(graph, centre.copy())[0], space, seed=search_seed)
    saved["witness"] = gamma.witness
    return cv.Outcome(values | bracket_columns(gamma), replay_arrays=saved)
