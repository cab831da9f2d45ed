"""One replicate: simulate a graph, fit it blind, and bracket Γ_n."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from ..deviation import bracket_columns, check_bracket_size, residual_in_place, streams
from .estimates import MAX_DENSE_NODES, estimate, scores

METHODS = (
    "Each replicate draws n positions in the domain and a graph with independent edges given "
    "them. The estimator sees the graph and the space, never the positions. Log-likelihoods and "
    "divergences are means over the n(n − 1)/2 dyads, and expectations are exact, given the "
    "positions. Γ_n is the supremum of |ℓ − ℓ̄| over the domain. It is bracketed from below by a "
    "configuration found by a search that starts from neither the true nor the fitted positions, "
    "and from above by a semidefinite certificate, or by the trivial bound v_n·mean|G − P| if that "
    "is smaller. Theorem 4's bound is the ε at which (4.19) with (4.20) equals delta."
)
SPACE_KEYS = [
    "n", "dim", "temperature", "temperature_exponent", "link", "density", "radius", "threshold",
    "logit_bound", "logit_exponent", "mean_degree", "degree_exponent",
]  # fmt: skip
COLUMNS = [
    "t_n", "v_n", "edge_density", "mean_degree_observed", "estimate", "loglik_true", "loglik_fit",
    "gain", "kl_gap", "kl_null", "kl_per_edge", "kl_relative", "wilks_ratio", "position_error",
    "gamma_lower", "gamma_upper", "certificate", "gamma_trivial", "gamma_bound", "sigma",
    "converged",
]  # fmt: skip
MAX_ESTIMATOR_NODES = {"posterior": 8192, "usvt": 16_384, "ase": MAX_DENSE_NODES}
"""These are scored on every dyad, and on a sparse graph USVT's rank grows in proportion to n."""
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
    mean_degree: float | None = None
    """Makes the model sparse: the domain is sized so that this is the expected degree."""
    degree_exponent: float = 2.5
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
        if self.mean_degree is None and self.n > MAX_DENSE_NODES:
            raise cv.InputError(
                f"n must be at most {MAX_DENSE_NODES} for a dense model, not {self.n}; with "
                "mean_degree it can be larger"
            )
        if self.n > (limit := MAX_ESTIMATOR_NODES.get(self.estimator, self.n)):
            raise cv.Impossible(f"the estimator {self.estimator} takes at most {limit} nodes")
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
    given = {key: keys[key] for key in SPACE_KEYS if not pd.isna(keys.get(key))}
    for key, value in given.items():
        if isinstance(value, str):
            # A stored row keeps a formula in the key's own column, and its value in KEY_at_n.
            given[key] = keys.get(f"{key}_at_n", value)
    return cv.LatentSpace.standard(keys["manifold"], **given)


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    graph_seed, fit_seed, search_seed = streams(seed, 3)
    space = standard_space(vars(p))
    fixed = None
    if p.positions == "fixed":
        fixed = cv.sample_positions(space, n=p.n, seed=p.positions_seed)
    sparse = p.mean_degree is not None
    sample = cv.simulate(space, n=p.n, seed=graph_seed, positions=fixed, sparse=sparse)
    graph, truth = sample.adjacency, sample.positions
    dyads = p.n * (p.n - 1) / 2
    edges = (graph.nnz if sparse else np.count_nonzero(graph)) / 2
    values: dict[str, Any] = {
        "t_n": getattr(space.link, "temperature", None),
        "v_n": space.logit_bound,
        "edge_density": edges / dyads,
        "mean_degree_observed": 2 * edges / p.n,
    }
    saved = {"adjacency": graph, "true_positions": truth}
    drawn = {}
    if p.estimator != "none" or p.truth_start:
        values["loglik_true"] = cv.log_likelihood(space, graph, truth)
    if p.estimator != "none":
        found = estimate(p.estimator, space, graph, fit_seed)
        values |= scores(found, space, graph, truth)
        kl, kl_null = values["kl_gap"], cv.kl_null(space, truth)
        values |= {
            "gain": (values["loglik_fit"] - values["loglik_true"]) * dyads / p.n,
            "kl_null": kl_null,
            "kl_per_edge": kl * dyads / edges if edges else None,
            "kl_relative": kl / kl_null if kl_null else None,
            "wilks_ratio": p.n * kl / p.dim,
            "converged": found.converged,
        }
        if found.positions is not None:
            saved["fitted_positions"] = found.positions
            both = np.stack([truth[:DRAWN_NODES], found.positions[:DRAWN_NODES]])
            drawn["positions"] = both.astype(np.float16)
        elif isinstance(found.probabilities, np.ndarray):
            saved["fitted_probabilities"] = found.probabilities
    if p.truth_start:
        informed = cv.fit(graph, space, seed=fit_seed, start=truth)
        values["loglik_truth_start"] = informed.loglik
        values["kl_truth_start"] = cv.kl_divergence(space, truth, informed.positions)
        values["optimisation_gap"] = (informed.loglik - values.get("loglik_fit", np.nan)) * dyads
    if p.gamma != "none":
        dense = graph.toarray() if sparse else graph
        residual, values["sigma"] = residual_in_place(dense, cv.edge_probabilities(space, truth))
        if p.gamma == "saturated":
            total = np.abs(residual, out=residual).sum()
            ends = ("gamma_lower", "gamma_upper", "gamma_trivial")
            values |= dict.fromkeys(ends, space.logit_bound * total / (2 * dyads))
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
