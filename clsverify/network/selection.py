"""Chooses a geometry by cross-validation over held-out dyads."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._utils.arguments import check_count, check_positive
from .._utils.errors import Impossible, InputError
from .._utils.progress import ProgressCallback
from ..inference.posterior.sampler import MAX_ITERATIONS, MIN_ITERATIONS, check_size
from ..report.formats import with_errors
from . import scores
from .calibration import Calibration
from .domain import first_space
from .graph import Network
from .holdout import MIN_EDGES, can_hold_out
from .io.reading import given_network
from .prediction import CrossValidation, Geometry, chain_length

MANIFOLDS = ("euclidean", "hyperbolic", "sphere")
MARGIN = 10.0
"""The held-out nats by which a geometry must beat a simpler one."""


def compare_manifolds(
    graph: Any,
    manifolds: str | Sequence[str] = MANIFOLDS,
    dims: int | Sequence[int] = 2,
    *,
    link: str = "logistic",
    seed: int = 0,
    effort: float = 1.0,
    iterations: int | None = None,
    progress: ProgressCallback | None = None,
) -> pd.DataFrame:
    """Compare geometries, a model of degrees alone and a constant by their held-out predictions.

    Each geometry predicts as `NetworkFit.probabilities` does, from fits that never saw the dyads,
    but with no help from shared neighbours.

    Parameters
    ----------
    graph : path, Network, networkx graph, DataFrame or matrix
    manifolds : str or sequence of str
    dims : int or sequence of int
        Every possible pair of a manifold and a dimension is compared.
    link, seed, effort, iterations, progress
        As in `fit_network`.

    Returns
    -------
    DataFrame
        One row for each ``model`` and ``dim``. ``log_loss`` is the mean held-out loss in nats;
        ``raw_log_loss`` and the calibration ``slope`` are from before calibration. ``gain`` is in
        total nats over the chosen model. These and ``auc`` have standard errors (``_se``). The
        ``verdict`` is ``chosen`` for the simplest geometry (lowest dimension, then flat) that no
        other beats by both 10 nats and two standard errors, and ``tied`` for any model within
        that of it.
    """
    network = given_network(graph)
    check_settings(network, seed=seed, effort=effort, iterations=iterations)
    if not can_hold_out(network):
        raise InputError(
            f"cross-validation needs at least {MIN_EDGES} edges and as many non-edges: name one "
            "manifold and one dimension"
        )
    geometries = _candidates(network, *listed(manifolds, dims), link)
    validation = CrossValidation(
        network, iterations=chain_length(network, iterations), seed=seed, effort=effort
    )
    present, weights = validation.dyads.present, validation.dyads.weights
    # Shared neighbours would predict well for a geometry that does not.
    context = validation.context._replace(closure=np.zeros(len(present)))
    lines, logits = [], []
    for geometry, found in zip(geometries, validation.predict(geometries, progress), strict=True):
        calibration = Calibration.learn(found.logits, context, present, weights)
        calibrated = calibration.apply(found.logits, context)
        lines.append(
            {"model": geometry.manifold, "dim": geometry.dim}
            | _scored(validation, calibrated, found.logits)
            | {"slope": scores.calibration_slope(found.logits, present, weights)}
            | {"unconverged": found.unconverged}
        )
        logits.append(calibrated)
    for name, own in (("degrees only", context.degree_logits), ("constant", validation.constant)):
        lines.append({"model": name, "dim": 0} | _scored(validation, own, own) | {"unconverged": 0})
        logits.append(own)
    losses = [scores.log_losses(each, present) for each in logits]
    return _judged(pd.DataFrame(lines), losses, weights).assign(held_out=len(present))


def check_settings(network: Network, *, seed: int, effort: float, iterations: int | None) -> None:
    check_count("seed", seed, 0)
    check_positive("effort", effort, 500)
    if iterations is not None and iterations != 0:
        check_count("iterations, unless 0,", iterations, MIN_ITERATIONS, MAX_ITERATIONS)
        check_size(network.nodes)


def listed(manifold: str | Sequence[str], dim: int | Sequence[int]) -> tuple[list[str], list[int]]:
    """One or several manifolds and dimensions as lists, with ``auto`` spelt out."""
    given, dims = (np.array(each, object).ravel().tolist() for each in (manifold, dim))
    return [name for each in given for name in (MANIFOLDS if each == "auto" else [each])], dims


def _candidates(
    network: Network, manifolds: Sequence[str], dims: Sequence[int], link: str
) -> list[Geometry]:
    """The possible pairs: there is no hyperbolic line."""
    found, refusal = [], Impossible("there is no manifold and dimension to compare")
    for dim, manifold in itertools.product(sorted(set(dims)), dict.fromkeys(manifolds)):
        try:
            first_space(network, manifold, dim, link)
            found.append(Geometry(manifold, dim, link))
        except Impossible as error:
            refusal = error
    if not found:
        raise refusal
    return found


def _scored(validation: CrossValidation, logits: np.ndarray, raw: np.ndarray) -> dict[str, float]:
    ends = np.cumsum([len(fold.pairs) for fold in validation.folds])[:-1]
    by_fold = zip(np.split(logits, ends), validation.folds, strict=True)
    estimates = {
        "log_loss": validation.loss(logits),
        "auc": scores.area_under_curve([scores.placements(z, fold.present) for z, fold in by_fold]),
        "raw_log_loss": validation.loss(raw),
    }
    columns: dict[str, float] = {}
    for name, (value, error) in estimates.items():
        columns |= {name: value, f"{name}_se": error}
    return columns


def _judged(table: pd.DataFrame, losses: list[np.ndarray], weights: np.ndarray) -> pd.DataFrame:
    def gain(model: int, other: int) -> tuple[float, float]:
        mean, error = scores.weighted_mean(losses[other] - losses[model], weights)
        return mean * weights.sum(), error * weights.sum()

    def beats(model: int, other: int) -> bool:
        nats, error = gain(model, other)
        return nats > max(MARGIN, 2 * error)

    geometries = table[table["dim"] > 0]
    order = geometries.assign(curved=geometries["model"] != "euclidean")
    order = order.sort_values(["dim", "curved", "log_loss"]).index
    chosen = next(model for model in order if not any(beats(other, model) for other in order))
    table["gain"], table["gain_se"] = np.transpose([gain(model, chosen) for model in table.index])
    table["verdict"] = [
        "better" if beats(model, chosen) else "worse" if beats(chosen, model) else "tied"
        for model in table.index
    ]
    table.loc[chosen, "verdict"] = "chosen"
    return table


def comparison_notes(table: pd.DataFrame) -> list[str]:
    """The choice, its ties, and any model without geometry that does as well."""
    names = table["model"] + table["dim"].map(lambda dim: f" (dim {dim})" if dim else "")
    flat = table["dim"] == 0
    choice = f"Cross-validation chose {names[table['verdict'] == 'chosen'].item()}"
    if tied := list(names[~flat & (table["verdict"] == "tied")]):
        choice += f", but the data do not settle the geometry. Tied with it: {', '.join(tied)}"
    notes = [f"{choice}."]
    if rivals := list(names[flat & (table["verdict"] != "worse")]):
        notes.append(
            f"It predicts held-out dyads no better than a model without geometry "
            f"({', '.join(rivals)}): do not read much into the positions."
        )
    return notes


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """The comparison as it is shown to people."""
    shown = with_errors(table).assign(
        dim=table["dim"].map(lambda dim: str(dim or "")), slope=table["slope"].round(2)
    )
    last = ["verdict", "unconverged"] if table["unconverged"].any() else ["verdict"]
    return shown[["model", "dim", "log_loss", "auc", "gain", "raw_log_loss", "slope", *last]]
