"""Theorem 11: uniform convergence when the graph does not come from the model that is fitted."""

from .checks import CHECKS, CLAIMS, RATES
from .figures import FIGURES
from .simulation import METHODS, Parameters, cost, replicate

VERSION = 1
MEASURES = ["gamma_lower", "gamma_upper", "kl_pseudo", "excess_kl", "pseudo_drift"]

__all__ = ["CHECKS", "CLAIMS", "FIGURES", "METHODS", "RATES", "Parameters", "cost", "replicate"]
