"""Whether chains have mixed, judged by quantities that isometries leave unchanged.

R̂ is the rank-normalised split one, and the effective sample size the bulk one, of Vehtari, Gelman,
Simpson, Carpenter and Bürkner (Bayesian Analysis 16, 2021), as ArviZ computes them.
"""

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from ...geometry.manifold import Manifold
from ...geometry.positions import distances_between

MAX_R_HAT = 1.05
MIN_ESS = 100
"""With fewer effective draws, the ends of a 90% interval are uncertain by over 0.2 deviations."""

_PAIRS = 100


def diagnose(
    manifold: Manifold,
    positions: np.ndarray,
    scalars: dict[str, np.ndarray],
) -> pd.DataFrame:
    """``quantity``, ``r_hat`` and ``ess`` of these (chains, draws) scalars, and of the distances
    of random pairs of nodes: their mean, and the worst tenth of them one by one."""
    chains, draws, n, dim = positions.shape
    rng = np.random.default_rng(0)
    first = rng.integers(n, size=_PAIRS)
    second = (first + rng.integers(1, n, size=_PAIRS)) % n
    ends = (positions[:, :, nodes].reshape(-1, dim) for nodes in (first, second))
    distances = distances_between(manifold, *ends).reshape(chains, draws, _PAIRS)
    lines = [
        (name, float(array_stats.rhat(values)), float(array_stats.ess(values)))
        for name, values in (scalars | {"mean distance": distances.mean(axis=-1)}).items()
    ]
    by_pair = np.moveaxis(distances, -1, 0)
    worst = np.quantile(array_stats.rhat(by_pair), 0.9), np.quantile(array_stats.ess(by_pair), 0.1)
    lines.append(("distances, worst tenth", *worst))
    return pd.DataFrame(lines, columns=["quantity", "r_hat", "ess"])


def have_mixed(diagnostics: pd.DataFrame) -> bool:
    return bool(((diagnostics["r_hat"] <= MAX_R_HAT) & (diagnostics["ess"] >= MIN_ESS)).all())
