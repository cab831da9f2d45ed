"""Scores of predictions of held-out dyads, and the two models without geometry."""

import math

import numpy as np
from scipy import special

from .graph import Network

_DEGREE_RESOLUTION = 0.02
"""Degrees within this ratio share one β, so that a network of any size has few unknowns."""
_NEWTON_STEPS = 25


def constant_logits(training: Network, pairs: np.ndarray) -> np.ndarray:
    """The density, kept off 0 and 1."""
    return np.full(len(pairs), special.logit((training.edges + 0.5) / (training.dyads + 1)))


def degree_logits(training: Network, pairs: np.ndarray) -> np.ndarray:
    """The β-model, logit = β_p + β_q, matched to degrees scaled up for the unobserved dyads."""
    n, sides = training.nodes, training.sides
    partners = np.full(n, n - 1) if sides is None else np.where(sides, n - sides.sum(), sides.sum())
    seen = partners - (0 if training.missing is None else np.diff(training.missing.indptr))
    wanted = partners * (training.degrees + 0.5) / (seen + 1)
    bins = np.round(np.log(wanted) / _DEGREE_RESOLUTION).astype(int)
    keys, kind, counts = np.unique(
        2 * bins + (0 if sides is None else sides), return_inverse=True, return_counts=True
    )
    degrees = np.bincount(kind, wanted) / counts
    # How many partners of each kind a node of each kind has.
    meets = counts - np.eye(len(keys))
    if sides is not None:
        meets = np.where(keys[:, None] % 2 != keys % 2, meets, 0)
    odds = degrees / math.sqrt(degrees @ counts)
    for _ in range(100):
        expected = (meets * odds / (1 + np.outer(odds, odds))).sum(axis=1)
        odds = np.sqrt(odds * degrees / expected)
    return np.log(odds)[kind][pairs].sum(axis=1)


def log_losses(logits: np.ndarray, present: np.ndarray) -> np.ndarray:
    return -special.log_expit(np.where(present, logits, -logits))


def weighted_mean(values: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The mean and its standard error, for independent values."""
    mean = np.average(values, weights=weights)
    return float(mean), float(np.linalg.norm(weights * (values - mean)) / weights.sum())


def calibration_slope(logits: np.ndarray, present: np.ndarray, weights: np.ndarray) -> float:
    """Cox's slope: the b of the logistic regression a + b·logits. Below 1, logits are too extreme.

    It is NaN where the regression has no finite solution, as when the logits part the classes.
    """
    design = np.column_stack([np.ones(len(logits)), logits])
    line = np.array([special.logit(np.average(present, weights=weights)), 0.0])
    loss = weights @ log_losses(design @ line, present)
    for _ in range(_NEWTON_STEPS):
        chances = special.expit(design @ line)
        curvature = design.T @ (design * (weights * chances * (1 - chances))[:, None])
        step = np.linalg.lstsq(curvature, design.T @ (weights * (present - chances)))[0]
        while (trial := weights @ log_losses(design @ (line + step), present)) > loss:
            step /= 2
        line, loss = line + step, trial
        if np.abs(step).max() < 1e-6:
            return float(line[1])
    return math.nan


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
