"""Where float32 is exact enough for the search and the sampler."""

import math

from ..models.space import LatentSpace

_LOGIT_ERROR = 1e-3
"""The most that float32 rounding may move a logit."""


def working_dtypes(space: LatentSpace, rounding: float) -> tuple[str, str]:
    """Of features and of distances: float32, unless this relative error moves a logit too far."""
    manifold = space.manifold
    per_length = rounding * max(space.logit_bound / manifold.radius, 1)
    magnification = manifold.chart().magnification(space.link.reach)
    if per_length * magnification < _LOGIT_ERROR:
        return "float32", "float32"
    if per_length * manifold.radius < _LOGIT_ERROR and math.isfinite(magnification):
        return "float64", "float32"
    return "float64", "float64"
