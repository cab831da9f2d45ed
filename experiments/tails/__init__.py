"""Lemmas 9 and 10: the tails of the log-likelihood at one fixed configuration."""

from .checks import CHECKS, CLAIMS
from .figures import FIGURES
from .simulation import METHODS, Parameters, cost, replicate

VERSION = 1
MEASURES = ["trials", "scale", "rms_deviation"]
RATES: list = []

__all__ = ["CHECKS", "CLAIMS", "FIGURES", "METHODS", "Parameters", "cost", "replicate"]
