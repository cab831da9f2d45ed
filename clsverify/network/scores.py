"""Scores of predictions of held-out dyads, and the two models without geometry."""

import math

import numpy as np
from scipy import optimize, special

from .graph import Network


def constant_chances(training: Network, pairs: np.ndarray) -> np.ndarray:
    """The density, kept off 0 and 1."""
    return np.full(len(pairs), (training.edges + 0.5) / (training.dyads + 1))


def degree_chances(training: Network, pairs: np.ndarray) -> np.ndarray:
    """The β-model, logit = β_p + β_q, matched to degrees scaled up for the unobserved dyads."""
    n = training.nodes
    seen = n - 1 - (0 if training.missing is None else np.diff(training.missing.indptr))
    wanted = np.round(2 * (n - 1) * (training.degrees + 0.5) / (seen + 1)) / 2
    # Nodes of equal degree have equal β, so there are few unknowns.
    degrees, kind, counts = np.unique(
        wanted.clip(0.5, n - 1.5), return_inverse=True, return_counts=True
    )
    odds = degrees / math.sqrt(degrees @ counts)
    for _ in range(100):
        shares = odds / (1 + np.outer(odds, odds))
        odds = np.sqrt(odds * degrees / (shares @ counts - shares.diagonal()))
    return special.expit(np.log(odds)[kind][pairs].sum(axis=1))


def log_losses(logits: np.ndarray, present: np.ndarray) -> np.ndarray:
    return -special.log_expit(np.where(present, logits, -logits))


def recalibrated(logits: np.ndarray, present: np.ndarray) -> tuple[np.ndarray, float]:
    """The a + b·logits that predicts best (Platt's scaling), with b from 0 to 1; and b."""
    centred = logits - logits.mean()

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = line[0] + line[1] * centred
        errors = special.expit(scaled) - present
        return log_losses(scaled, present).sum(), np.array([errors.sum(), errors @ centred])

    limits = [(None, None), (0, 1)]
    level, slope = optimize.minimize(loss, [logits.mean(), 1], jac=True, bounds=limits).x
    return level + slope * centred, slope


def placements(scores: np.ndarray, present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of non-edges that each edge outranks, and of edges that outrank each non-edge."""
    edges, others = np.sort(scores[present]), np.sort(scores[~present])
    if not len(edges) or not len(others):
        return np.empty(0), np.empty(0)

    def below(values: np.ndarray, ranked: np.ndarray) -> np.ndarray:
        ends = ranked.searchsorted(values, "left") + ranked.searchsorted(values, "right")
        return ends / (2 * len(ranked))

    return below(edges, others), 1 - below(others, edges)


def area_under_curve(folds: list[tuple[np.ndarray, np.ndarray]]) -> tuple[float, float]:
    """The AUC from each fold's `placements`, and DeLong's standard error."""
    edges, others = (np.concatenate(side) for side in zip(*folds, strict=True))
    if min(len(edges), len(others)) < 2:
        return math.nan, math.nan
    return edges.mean(), math.sqrt(
        edges.var(ddof=1) / len(edges) + others.var(ddof=1) / len(others)
    )
