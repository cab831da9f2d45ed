"""Chooses a geometry by cross-validation over held-out dyads."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from .._jax.threads import in_threads
from .._utils.arguments import check_count
from .._utils.errors import Impossible, InputError
from ..report.formats import with_errors
from . import scores
from .domain import Progress, first_space, fit_geometry
from .graph import Network
from .io.reading import given_network
from .pairs import pair_logits

MANIFOLDS = ("euclidean", "hyperbolic", "sphere")
FOLDS = 5
MARGIN = 10.0
"""The held-out nats by which a geometry must beat a simpler one."""

_ENOUGH_DYADS = 1_000_000
_MOST_IN_FOLD = 4_000_000
_COLUMNS = ["model", "dim", "log_loss", "log_loss_se", "auc", "auc_se", "raw_log_loss"]
_COLUMNS += ["raw_log_loss_se", "slope", "unconverged"]
_BASELINES = {"degrees only": scores.degree_chances, "constant": scores.constant_chances}


def compare_manifolds(
    graph: Any,
    manifolds: str | Sequence[str] = MANIFOLDS,
    dims: int | Sequence[int] = 2,
    *,
    seed: int = 0,
    effort: float = 1.0,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Each geometry's five-fold cross-validation, beside a degree-only and a constant model.

    A maximum-likelihood fit of a sparse network is overconfident, so each geometry's held-out
    log-odds are rescaled by one ``slope`` and intercept before their mean ``log_loss`` is taken;
    ``raw_log_loss`` is without that. ``gain`` is in total held-out nats over the chosen model.
    These and ``auc`` have standard errors (``_se``). The ``verdict`` is ``chosen`` for the simplest
    geometry (lowest dimension, then flat) that no other beats by both 10 nats and two standard
    errors, and ``tied`` for any model within that of it.
    """
    network = given_network(graph)
    check_count("seed", seed, least=0)
    if network.edges < 2 * FOLDS or network.dyads - network.edges < 2 * FOLDS:
        raise InputError(
            f"cross-validation needs at least {2 * FOLDS} edges and as many non-edges: name one "
            "manifold and one dimension"
        )
    candidates = _candidates(network, *listed(manifolds, dims))
    folds = _folds(network, np.random.default_rng([seed, 2]))
    trainings = [network.hiding(pairs) for pairs in folds]
    present = [network.adjacency[pairs[:, 0], pairs[:, 1]] for pairs in folds]
    jobs, finished = list(itertools.product(range(len(folds)), candidates)), itertools.count(1)

    def predict(job: tuple[int, tuple[str, int]]) -> tuple[np.ndarray, bool]:
        fold, geometry = job
        found = fit_geometry(trainings[fold], *geometry, seed=seed, effort=effort)
        if progress:
            progress(f"cross-validating: {next(finished)} of {len(jobs)} fits")
        return pair_logits(found.space, found.positions, folds[fold]), found.converged

    fits = dict(zip(jobs, in_threads(predict, jobs, worthwhile=network.nodes < 1500), strict=True))
    seen = np.concatenate(present)
    constant = np.concatenate(list(map(scores.constant_chances, trainings, folds)))
    lines, losses = [], []
    for model, dim in [*candidates, *((name, 0) for name in _BASELINES)]:
        if dim:
            logits, converged = zip(
                *(fits[k, (model, dim)] for k in range(len(folds))), strict=True
            )
        else:
            logits = tuple(map(special.logit, map(_BASELINES[model], trainings, folds)))
            converged = ()
        # A node that lost its edges to the fold is sent as far as the domain allows; without
        # this floor, the choice would turn on how far that is.
        chances = special.expit(np.concatenate(logits))
        floored = special.logit(chances + (constant - chances) / network.nodes)
        scaled, slope = scores.recalibrated(floored, seen) if dim else (floored, math.nan)
        raw, loss = (scores.log_losses(each, seen) for each in (floored, scaled))
        auc = scores.area_under_curve(list(map(scores.placements, logits, present)))
        losses.append(loss)
        lines.append([model, dim, *_mean(loss), *auc, *_mean(raw), slope, converged.count(False)])
    return _judged(pd.DataFrame(lines, columns=_COLUMNS), losses).assign(held_out=len(seen))


def listed(manifold: str | Sequence[str], dim: int | Sequence[int]) -> tuple[list[str], list[int]]:
    """One or several manifolds and dimensions as lists, with ``auto`` spelt out."""
    given, dims = (np.array(each, object).ravel().tolist() for each in (manifold, dim))
    return [name for each in given for name in (MANIFOLDS if each == "auto" else [each])], dims


def _mean(values: np.ndarray) -> tuple[float, float]:
    return values.mean(), values.std(ddof=1) / math.sqrt(len(values))


def _candidates(
    network: Network, manifolds: Sequence[str], dims: Sequence[int]
) -> list[tuple[str, int]]:
    """The possible pairs: there is no hyperbolic line."""
    found, refusal = [], Impossible("there is no manifold and dimension to compare")
    for dim, manifold in itertools.product(sorted(set(dims)), dict.fromkeys(manifolds)):
        try:
            first_space(network, manifold, dim)
            found.append((manifold, dim))
        except Impossible as error:
            refusal = error
    if not found:
        raise refusal
    return found


def _folds(network: Network, rng: np.random.Generator) -> list[np.ndarray]:
    """Disjoint random sets of observed dyads; of a large network, only as many as are needed."""
    n = network.nodes
    total = n * (n - 1) // 2
    size = min(-(-total // FOLDS), _MOST_IN_FOLD)
    count = min(FOLDS, -(-_ENOUGH_DYADS // size))
    drawn = rng.choice(total, min(total, count * size), replace=False)
    second = ((1 + np.sqrt(1 + 8 * drawn)) // 2).astype(np.int64)
    pairs = np.column_stack([drawn - second * (second - 1) // 2, second])
    if network.missing is not None:
        pairs = pairs[~network.missing[pairs[:, 0], pairs[:, 1]]]
    # Dealing the edges out evenly leaves every fit with some.
    pairs = pairs[np.argsort(network.adjacency[pairs[:, 0], pairs[:, 1]], kind="stable")]
    return [pairs[fold::count] for fold in range(count)]


def _judged(table: pd.DataFrame, losses: list[np.ndarray]) -> pd.DataFrame:
    def gain(model: int, other: int) -> tuple[float, float]:
        each = losses[other] - losses[model]
        return each.sum(), each.std(ddof=1) * math.sqrt(len(each))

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
    if (slope := table["slope"][table["verdict"] == "chosen"].item()) < 0.8:
        notes.append(
            f"Its probabilities are too extreme for unseen pairs: their log-odds predict best when "
            f"shrunk by the factor {slope:.2f}."
        )
    return notes


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """The comparison as it is shown to people."""
    shown = with_errors(table).assign(
        dim=table["dim"].map(lambda dim: str(dim or "")), slope=table["slope"].round(2)
    )
    last = ["verdict", *["unconverged"] * bool(table["unconverged"].any())]
    return shown[["model", "dim", "log_loss", "auc", "gain", "raw_log_loss", "slope", *last]]
