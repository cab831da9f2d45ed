"""Calling an estimator, and scoring the positions or edge probabilities that it returns."""

import functools
import math
import warnings
from typing import Any, NamedTuple

import numpy as np

import clsverify as cv

MAX_DENSE_NODES = 65_536
"""The largest graph that is held as an (n, n) array."""


class Estimate(NamedTuple):
    """Either positions or edge probabilities; the other is None."""

    positions: np.ndarray | None
    probabilities: Any = None
    converged: bool = True


def gets_dense_graph(estimator: str, n: int) -> bool:
    """Whether an estimator is given an (n, n) array even where the graph was drawn as CSR."""
    if estimator in ("random", "none") or n > MAX_DENSE_NODES:
        return False
    function = cv.resolve("estimator", estimator)
    while isinstance(function, functools.partial):
        function = function.func
    bundled = (getattr(function, "__module__", None) or "").startswith("clsverify.")
    return not (bundled or getattr(function, "accepts_sparse", False))


def estimate(estimator: str, space: "cv.LatentSpace", graph: Any, seed: int) -> Estimate:
    """What the named estimator makes of the graph and the space alone."""
    n, dim = graph.shape[0], space.manifold.dim
    if estimator == "random":
        return Estimate(cv.sample_positions(space, n=n, seed=seed))
    result = cv.resolve("estimator", estimator)(_protected(estimator, graph), space, seed=seed)
    converged = bool(getattr(result, "converged", True))
    if not hasattr(result, "positions"):
        matrix = getattr(result, "probabilities", result)
        matrix = matrix() if callable(matrix) else matrix
        if matrix is not result or np.shape(matrix) == (n, n) != (n, dim):
            return Estimate(None, matrix, converged)
    positions = np.asarray(getattr(result, "positions", result), float)
    if positions.shape != (n, dim) or not np.isfinite(positions).all():
        raise ValueError(
            f"the estimator {estimator} must return finite positions of shape {(n, dim)}, or edge "
            f"probabilities of shape {(n, n)}"
        )
    if not space.contains(positions).all():
        # Γ_n is a supremum over the domain, so Corollary 5 says nothing of such positions.
        raise ValueError(f"the estimator {estimator} must return positions in the domain")
    return Estimate(positions, None, converged)


def _protected(estimator: str, graph: Any) -> Any:
    """The graph in a form through which an estimator cannot spoil what it is then scored on."""
    if isinstance(graph, np.ndarray):
        view = graph.view()
    elif gets_dense_graph(estimator, graph.shape[0]):
        view = graph.toarray()
    else:
        return graph.copy()
    view.flags.writeable = False
    return view


def scores(
    found: Estimate, space: "cv.LatentSpace", graph: Any, truth: np.ndarray
) -> dict[str, Any]:
    """The columns that depend on which kind of estimate this is."""
    if found.positions is None:
        loglik, kl = cv.score_probabilities(space, graph, truth, found.probabilities)
        if math.isinf(kl):
            warnings.warn(
                "the divergence is infinite, since the estimator gave a probability of exactly 0 "
                "or 1: clip its estimates",
                stacklevel=1,
            )
        return {"estimate": "probabilities", "loglik_fit": loglik, "kl_gap": kl}
    values = {
        "estimate": "positions",
        "loglik_fit": cv.log_likelihood(space, graph, found.positions),
        "kl_gap": cv.kl_divergence(space, truth, found.positions),
    }
    # Only a manifold that has its isometries can be aligned.
    if type(space.manifold).translate is not cv.Manifold.translate:
        values["position_error"] = cv.class_distance(space, found.positions, truth) / len(truth)
    return values
