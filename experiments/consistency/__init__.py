"""Theorem 4 and Corollary 5: the uniform deviation Γ_n and the divergence of the fit, against n."""

from .checks import CHECKS, CLAIMS, RATES, TABLES
from .costs import cost
from .figures import FIGURES
from .shortfalls import notes
from .simulation import METHODS, Parameters, replicate

VERSION = 1
MEASURES = [
    "kl_gap",
    "kl_null",
    "gain",
    "gamma_lower",
    "gamma_upper",
    "gamma_bound",
    "optimisation_gap",
]

__all__ = [
    "CHECKS",
    "CLAIMS",
    "FIGURES",
    "METHODS",
    "RATES",
    "TABLES",
    "Parameters",
    "cost",
    "notes",
    "replicate",
]
