"""One replicate: simulate a graph, fit it blind, and bracket Γ_n."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

import clsverify as cv

from ..deviation import bracket_columns, check_bracket_size, residual_in_place, streams

METHODS = (
    "Each replicate draws n positions in the domain and a graph with independent edges given "
    "them. The estimator sees the graph and the space, never the positions. Log-likelihoods and "
    "divergences are means over the n(n − 1)/2 dyads, and expectations are exact, given the "
    "positions. Γ_n is the supremum of |ℓ − ℓ̄| over the domain. It is bracketed from below by a "
    "configuration found by a search that starts from neither the true nor the fitted positions, "
    "and from above by a semidefinite certificate, or by the trivial bound v_n·mean|G − P| if that "
    "is smaller. Theorem 4's bound is the ε at which (4.19) with (4.20) equals delta."
)
SPACE_KEYS = ["n", "dim", "temperature", "temperature_exponent", "link", "density", "radius"]
SPACE_KEYS += ["threshold", "logit_bound", "logit_exponent"]
COLUMNS = ["t_n", "v_n", "edge_density", "loglik_true", "loglik_fit", "kl_gap", "kl_null"]
COLUMNS += ["wilks_ratio", "gamma_lower", "gamma_upper", "certificate", "gamma_trivial"]
COLUMNS += ["gamma_bound", "sigma", "converged"]
DRAWN_NODES = 512
"""How many nodes' positions are stored for the picture."""


@dataclasses.dataclass(frozen=True)
class Parameters:
    """The keys of the grid; docs/results.md says what each means."""

    manifold: str = "euclidean"
    temperature: float = 0.5
    n: int = 128
    dim: int = 2
    temperature_exponent: float = 0.0
    link: str = "logistic"
    density: str = "uniform"
    radius: float | None = None
    threshold: float | None = None
    logit_bound: float = 2.0
    logit_exponent: float = 0.0
    positions: Literal["redrawn", "fixed"] = "redrawn"
    positions_seed: int = 0
    """Chooses the one configuration that all replicates share when positions are fixed."""
    estimator: str = cv.method("mle")
    """Also ``random``, positions drawn without looking at the graph, and ``none``."""
    gamma: Literal["bracket", "lower", "none", "saturated"] = cv.method("bracket")
    """``saturated`` takes the supremum over a free logit in [−v_n, v_n] for every dyad."""
    delta: float = cv.method(0.05)
    truth_start: bool = cv.method(False)
    """Also fit from the true positions, to measure the blind fit's optimisation gap."""

    def __post_init__(self) -> None:
        space = standard_space(vars(self))
        if self.gamma != "none":
            check_bracket_size(self.n, "; with gamma=none it can be larger")
        if not 0 < self.delta < 1:
            raise cv.InputError(f"delta must lie strictly between 0 and 1, not {self.delta:g}")
        if self.positions_seed < 0:
            raise cv.InputError(f"positions_seed must be at least 0, not {self.positions_seed}")
        if self.estimator not in ("random", "none"):
            cv.resolve("estimator", self.estimator)
        if self.estimator != "none" or self.gamma != "none" or self.truth_start:
            space.check_fittable()


def standard_space(keys: Mapping[str, Any]) -> "cv.LatentSpace":
    """The space that a cell's keys, or a stored row, describe."""
    # A stored null is NaN, which differs from itself.
    given = {key: keys[key] for key in SPACE_KEYS if keys[key] == keys[key]}
    return cv.LatentSpace.standard(keys["manifold"], **given)


def cost(p: Parameters) -> cv.Cost:
    fits = (p.estimator not in ("random", "none")) + p.truth_start
    searches = {"bracket": 0.4, "lower": 0.3}.get(p.gamma, 0)
    # The graph takes a byte for each pair of nodes, and each dense matrix of floats eight.
    pair_bytes = {"bracket": 32, "lower": 20, "saturated": 12, "none": 3}[p.gamma]
    return cv.Cost(
        0.02 + (0.03 + 0.1 * fits + searches) * (p.n / 1024) ** 2,
        pair_bytes * p.n**2,
        (p.manifold, p.dim, p.link, p.n),
    )


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    graph_seed, fit_seed, search_seed = streams(seed, 3)
    space = standard_space(vars(p))
    fixed = None
    if p.positions == "fixed":
        fixed = cv.sample_positions(space, n=p.n, seed=p.positions_seed)
    sample = cv.simulate(space, n=p.n, seed=graph_seed, positions=fixed)
    graph, truth = sample.adjacency, sample.positions
    values: dict[str, Any] = {
        "t_n": getattr(space.link, "temperature", None),
        "v_n": space.logit_bound,
        "edge_density": np.count_nonzero(graph) / (p.n * (p.n - 1)),
    }
    saved = {"adjacency": graph, "true_positions": truth}
    drawn = {}
    if p.estimator != "none" or p.truth_start:
        values["loglik_true"] = cv.log_likelihood(space, graph, truth)
    if p.estimator != "none":
        fitted, converged = _estimate(p, space, graph, fit_seed)
        values |= {
            "loglik_fit": cv.log_likelihood(space, graph, fitted),
            "kl_gap": cv.kl_divergence(space, truth, fitted),
            "kl_null": cv.kl_null(space, truth),
            "converged": converged,
        }
        values["wilks_ratio"] = p.n * values["kl_gap"] / p.dim
        saved["fitted_positions"] = fitted
        drawn = {"positions": np.stack([truth, fitted])[:, :DRAWN_NODES].astype(np.float16)}
    if p.truth_start:
        informed = cv.fit(graph, space, seed=fit_seed, start=truth)
        values["loglik_truth_start"] = informed.loglik
        values["kl_truth_start"] = cv.kl_divergence(space, truth, informed.positions)
        shortfall = informed.loglik - values.get("loglik_fit", np.nan)
        values["optimisation_gap"] = shortfall * p.n * (p.n - 1) / 2
    if p.gamma != "none":
        residual, values["sigma"] = residual_in_place(graph, cv.edge_probabilities(space, truth))
        if p.gamma == "saturated":
            total = np.abs(residual, out=residual).sum()
            ends = ("gamma_lower", "gamma_upper", "gamma_trivial")
            values |= dict.fromkeys(ends, space.logit_bound * total / (p.n * (p.n - 1)))
            values["certificate"] = "trivial"
        else:
            gamma = cv.sup_deviation(
                residual, space, seed=search_seed, certify=p.gamma == "bracket"
            )
            values |= bracket_columns(gamma)
            saved["witness"] = gamma.witness
    if np.isfinite(space.logit_bound):
        values["gamma_bound"] = cv.theorem4_bound(space, n=p.n, delta=p.delta)
    # Every row has the same columns, whatever it left out.
    return cv.Outcome(dict.fromkeys(COLUMNS) | values, drawn, saved)


def _estimate(
    p: Parameters, space: "cv.LatentSpace", graph: np.ndarray, seed: int
) -> tuple[np.ndarray, bool]:
    if p.estimator == "random":
        return cv.sample_positions(space, n=p.n, seed=seed), True
    # A user's estimator cannot spoil the graph on which it is then scored.
    view = graph.view()
    view.flags.writeable = False
    result = cv.resolve("estimator", p.estimator)(view, space, seed=seed)
    positions = np.asarray(getattr(result, "positions", result), float)
    if positions.shape != (p.n, p.dim) or not np.isfinite(positions).all():
        raise ValueError(
            f"the estimator {p.estimator} must return finite positions of shape {(p.n, p.dim)}"
        )
    if not space.contains(positions).all():
        # Γ_n is a supremum over the domain, so Corollary 5 says nothing of such positions.
        raise ValueError(f"the estimator {p.estimator} must return positions in the domain")
    return positions, bool(getattr(result, "converged", True))
