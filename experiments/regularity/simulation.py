"""One replicate: bracket Γ_n, and fit, under a schedule of temperatures or of logit bounds."""

import dataclasses
from typing import Any, Literal

import numpy as np

import clsverify as cv

from ..deviation import bracket_columns, check_bracket_size, residual_in_place, streams

METHODS = (
    "Each replicate draws positions and a graph, brackets Γ_n between a witness and a "
    "certificate, and, where asked, fits the graph blind. The temperature is "
    "T_n = temperature·(n/anchor)^(−temperature_exponent), and the bounded link's "
    "v_n = logit_bound·(n/anchor)^logit_exponent. An anchor near the smallest n makes all "
    "schedules start alike, which changes no rate and keeps steep ones from starting saturated. "
    "With search_radius, the graph is drawn as usual and only the domain of the supremum changes. "
    "A nested path is one graph, whose induced subgraphs are bracketed in turn."
)
FIRST_OF_PATH = 32


@dataclasses.dataclass(frozen=True)
class Parameters:
    link: str = "logistic"
    manifold: str = "sphere"
    temperature_exponent: float = 0.0
    logit_exponent: float = 0.0
    n: int = 128
    dim: int = 2
    temperature: float = 0.2
    """Cold enough that σ² is already proportional to T_n, as it is in the limit."""
    logit_bound: float = 8.0
    anchor: int = 64
    """The n at which the schedules equal ``temperature`` and ``logit_bound``."""
    nested: bool = False
    """Also bracket the subgraphs on the first n/2, n/4, ... nodes, under the same link."""
    search_radius: float | None = cv.method(None)
    estimator: Literal["mle", "none"] = cv.method("none")

    def __post_init__(self) -> None:
        check_bracket_size(self.n)
        if self.anchor < 1:
            raise cv.InputError(f"anchor must be at least 1, not {self.anchor}")
        if max(abs(self.temperature_exponent), abs(self.logit_exponent)) > 4:
            raise cv.InputError("temperature_exponent and logit_exponent must be from -4 to 4")
        self.space(self.search_radius).check_fittable()

    def space(self, radius: float | None = None) -> "cv.LatentSpace":
        return cv.LatentSpace.standard(
            self.manifold,
            n=self.n,
            dim=self.dim,
            link=self.link,
            radius=radius,
            temperature=self.temperature * self.anchor**self.temperature_exponent,
            temperature_exponent=self.temperature_exponent,
            logit_bound=self.logit_bound / self.anchor**self.logit_exponent,
            logit_exponent=self.logit_exponent,
        )


def cost(p: Parameters) -> cv.Cost:
    seconds = 0.03 + (0.45 + 0.2 * (p.estimator == "mle")) * (p.n / 1024) ** 2
    return cv.Cost(seconds, 40 * p.n**2, (p.manifold, p.dim, p.link, p.n))


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    graph_seed, fit_seed, search_seed = streams(seed, 3)
    space, searched = p.space(), p.space(p.search_radius)
    truth, graph = cv.simulate(space, n=p.n, seed=graph_seed)
    residual, sigma = residual_in_place(graph, cv.edge_probabilities(space, truth))
    gamma = cv.sup_deviation(residual, searched, seed=search_seed)
    values: dict[str, Any] = {
        "t_n": space.link.temperature if p.link == "logistic" else None,
        "v_n": searched.logit_bound,
        "sigma": sigma,
        **bracket_columns(gamma),
        "kl_gap": None,
    }
    saved = {"adjacency": graph, "true_positions": truth, "witness": gamma.witness}
    if p.estimator == "mle":
        fit = cv.fit(graph, space, seed=fit_seed)
        values |= {
            "kl_gap": cv.kl_divergence(space, truth, fit.positions),
            "beats_truth": fit.loglik >= cv.log_likelihood(space, graph, truth),
            "converged": fit.converged,
        }
        saved["fitted_positions"] = fit.positions
    path = [(p.n, gamma.lower, gamma.upper)]
    while p.nested and (size := path[-1][0] // 2) >= FIRST_OF_PATH:
        part = cv.sup_deviation(residual[:size, :size], searched, seed=search_seed)
        path.append((size, part.lower, part.upper))
    return cv.Outcome(values, {"path": np.array(path[::-1])} if p.nested else {}, saved)
