"""Proposition 7 and Theorem 8: how rich the class of log-likelihoods is."""

from .checks import CHECKS, CLAIMS, RATES
from .figures import FIGURES
from .simulation import METHODS, Parameters, cost, replicate

VERSION = 1
MEASURES = ["parameters", "shattered", "least_unshattered", "dimension_bound"]

__all__ = ["CHECKS", "CLAIMS", "FIGURES", "METHODS", "RATES", "Parameters", "cost", "replicate"]
