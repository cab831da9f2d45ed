"""Definition 1(4): which temperatures, links and domains let Γ_n vanish."""

from .checks import CHECKS, CLAIMS, RATES
from .figures import FIGURES
from .simulation import METHODS, Parameters, cost, replicate

VERSION = 1
MEASURES = ["t_n", "v_n", "gamma_lower", "gamma_upper", "gamma_trivial", "kl_gap"]

__all__ = ["CHECKS", "CLAIMS", "FIGURES", "METHODS", "RATES", "Parameters", "cost", "replicate"]
