"""Corrects a model's predictions by how they fared on held-out dyads.

A real network has edges that no distance explains, and a maximum-likelihood fit is overconfident.
So the log-odds are put on a new line (Platt's scaling), and the probability is then mixed with that
of the model of degrees alone.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

_PRIOR_MEAN = np.array([0.0, 1.0, -4.0])
_PRIOR_DEVIATION = np.array([1.0, 0.5, 2.0])
"""A weak normal prior that the model needs no correction, for networks with few edges."""


class Calibration(NamedTuple):
    """p = (1 − ε)·expit(intercept + slope·logit) + ε·p_degrees, with ε = expit(mixing)."""

    intercept: float = _PRIOR_MEAN[0]
    slope: float = _PRIOR_MEAN[1]
    mixing: float = _PRIOR_MEAN[2]

    @classmethod
    def learn(
        cls, logits: np.ndarray, of_degrees: np.ndarray, present: np.ndarray, weights: np.ndarray
    ) -> "Calibration":
        """The posterior mode, given both models' logits for held-out dyads."""
        signs = np.where(present, 1, -1)
        by_degrees = special.log_expit(signs * of_degrees)

        def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
            intercept, slope, mixing = values
            margins = signs * (intercept + slope * logits)
            by_model = special.log_expit(-mixing) + special.log_expit(margins)
            scores = np.logaddexp(by_model, special.log_expit(mixing) + by_degrees)
            responsibility = np.exp(by_model - scores)
            pull = weights * responsibility * signs * special.expit(-margins)
            of_mixing = weights @ (special.expit(-mixing) - responsibility)
            excess = (values - _PRIOR_MEAN) / _PRIOR_DEVIATION
            gradient = excess / _PRIOR_DEVIATION - [pull.sum(), pull @ logits, of_mixing]
            return excess @ excess / 2 - weights @ scores, gradient

        # A mixture has local optima, and the logits of an overfitted layout need a slope near 0.
        starts = (_PRIOR_MEAN, [-2.0, 0.1, -2.0])
        limits = [(None, None), (0, None), (None, None)]
        found = [optimize.minimize(loss, start, jac=True, bounds=limits) for start in starts]
        return cls(*min(found, key=lambda result: result.fun).x.tolist())

    def apply(self, logits: np.ndarray, of_degrees: np.ndarray) -> np.ndarray:
        """The calibrated logits."""
        line = self.intercept + self.slope * logits
        present, absent = (
            np.logaddexp(
                special.log_expit(sign * line), self.mixing + special.log_expit(sign * of_degrees)
            )
            for sign in (1, -1)
        )
        return present - absent
