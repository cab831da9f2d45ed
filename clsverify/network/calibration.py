"""Corrects a model's predictions by how they fared on held-out dyads.

A maximum-likelihood fit is overconfident, and a real network has more triangles than a geometry
gives it, and edges that no distance explains. So the log-odds are put on a new line (Platt's
scaling) with a term for shared neighbours, and the probability is then mixed with that of the model
of degrees alone.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from . import scores
from .graph import Network

_PRIOR_MEAN = np.array([0.0, 1.0, 0.0, -4.0])
_PRIOR_DEVIATION = np.array([1.0, 0.5, 1.0, 2.0])
"""A weak normal prior that the model needs no correction, for networks with few edges."""
_MAX_MULTIPLIED = 2048
"""Nodes, up to which the square of the adjacency matrix is the quickest count."""
_LOOKUPS = 2**22
"""Of neighbours at once, which bounds the memory."""


class Context(NamedTuple):
    """What a graph says of some pairs without any geometry."""

    degree_logits: np.ndarray
    closure: np.ndarray
    """ln(1 + the number of shared neighbours)."""

    @classmethod
    def of(cls, network: Network, pairs: np.ndarray) -> "Context":
        shared = shared_neighbours(network.adjacency, pairs)
        return cls(scores.degree_logits(network, pairs), np.log1p(shared))


class Calibration(NamedTuple):
    """p = (1 − ε)·expit(intercept + slope·logit + closure·c) + ε·p_degrees.

    c is `Context.closure`, and ε = expit(mixing).
    """

    intercept: float = _PRIOR_MEAN[0]
    slope: float = _PRIOR_MEAN[1]
    closure: float = _PRIOR_MEAN[2]
    mixing: float = _PRIOR_MEAN[3]

    @classmethod
    def learn(
        cls, logits: np.ndarray, context: Context, present: np.ndarray, weights: np.ndarray
    ) -> "Calibration":
        """The posterior mode, given a model's logits for held-out dyads."""
        signs = np.where(present, 1, -1)
        design = signs * np.stack([np.ones(len(logits)), logits, context.closure])
        by_degrees = special.log_expit(signs * context.degree_logits)

        def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
            margins, mixing = values[:-1] @ design, values[-1]
            by_model = special.log_expit(-mixing) + special.log_expit(margins)
            mixed = np.logaddexp(by_model, special.log_expit(mixing) + by_degrees)
            responsibility = np.exp(by_model - mixed)
            of_line = design @ (weights * responsibility * special.expit(-margins))
            of_mixing = weights @ (special.expit(-mixing) - responsibility)
            excess = (values - _PRIOR_MEAN) / _PRIOR_DEVIATION
            gradient = excess / _PRIOR_DEVIATION - np.append(of_line, of_mixing)
            return excess @ excess / 2 - weights @ mixed, gradient

        # A mixture has local optima, and the logits of an overfitted layout need a slope near 0.
        starts = (_PRIOR_MEAN, [-2.0, 0.1, 0.0, -2.0])
        limits = [(None, None), (0, None), (None, None), (None, None)]
        found = [optimize.minimize(loss, start, jac=True, bounds=limits) for start in starts]
        return cls(*min(found, key=lambda result: result.fun).x.tolist())

    def apply(self, logits: np.ndarray, context: Context) -> np.ndarray:
        """The calibrated logits."""
        line = self.intercept + self.slope * logits + self.closure * context.closure
        present, absent = (
            np.logaddexp(
                special.log_expit(sign * line),
                self.mixing + special.log_expit(sign * context.degree_logits),
            )
            for sign in (1, -1)
        )
        return present - absent


def shared_neighbours(adjacency: sparse.csr_array, pairs: np.ndarray) -> np.ndarray:
    """Their number for each of these (m, 2) pairs."""
    if adjacency.shape[0] <= _MAX_MULTIPLIED:
        dense = adjacency.toarray().astype(np.float32)
        return (dense @ dense)[pairs[:, 0], pairs[:, 1]].astype(float)
    # Only the neighbours of the end with fewer are looked up, so a hub costs nothing.
    degrees = np.diff(adjacency.indptr)
    fewer, more = np.take_along_axis(pairs, degrees[pairs].argsort(axis=1), axis=1).T
    counts = np.zeros(len(pairs))
    breaks = np.flatnonzero(np.diff(degrees[fewer].cumsum() // _LOOKUPS)) + 1
    for part in np.split(np.arange(len(pairs)), breaks):
        places, neighbours = adjacency[fewer[part]].nonzero()
        if len(places):
            counts[part] = np.bincount(places, adjacency[neighbours, more[part][places]], len(part))
    return counts
