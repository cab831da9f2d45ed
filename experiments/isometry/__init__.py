"""Propositions 2 and 3: what isometries preserve, and what the graph's law identifies."""

from .checks import CHECKS, CLAIMS, RATES
from .figures import FIGURES
from .simulation import METHODS, Parameters, cost, replicate

VERSION = 1
MEASURES = ["loglik_change", "probability_change", "class_distance", "kl_gap"]

__all__ = ["CHECKS", "CLAIMS", "FIGURES", "METHODS", "RATES", "Parameters", "cost", "replicate"]
