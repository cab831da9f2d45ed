"""Definition 1 as conditions on rows, and the slopes that follow from a model's keys.

Each function gives NaN where the keys do not settle the matter, as for a user's own link.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

import clsverify as cv

MANIFOLDS = ("euclidean", "hyperbolic", "sphere")
_DEFAULTS = {
    "link": "logistic",
    "density": "uniform",
    "temperature_exponent": 0.0,
    "logit_bound": 2.0,
    "logit_exponent": 0.0,
    "radius": math.nan,
    "threshold": math.nan,
    "mean_degree": math.nan,
}
"""For the studies that lack these keys."""
_SHAPE = ["manifold", "dim", "temperature", *_DEFAULTS]
_HUGE_SIZES = (1e40, 1e80)
_LOGARITHMS = 0.03
"""Between those sizes each factor ln n adds 0.008 to a formula's power of n."""


def _models(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(**{key: value for key, value in _DEFAULTS.items() if key not in rows})[
        _SHAPE
    ]


def _each_model(rows: pd.DataFrame, function: Any) -> pd.Series:
    values = pd.Series(math.nan, index=rows.index)
    for _, same in _models(rows).groupby(_SHAPE, dropna=False, sort=False):
        values[same.index] = float(function(same.iloc[0]))
    return values


def _is_formula(model: pd.Series) -> bool:
    return any(isinstance(value, str) for value in model.drop(["manifold", "link", "density"]))


def _power(value: Any) -> float:
    """The power of n in a key: 0 for a number, and for ln n, which a null stands for."""
    if not isinstance(value, str):
        return 0.0
    try:
        with np.errstate(all="ignore"):
            small, large = np.log(cv.evaluate(pd.DataFrame({"n": _HUGE_SIZES}), str(value)).abs())
    except (ValueError, TypeError):
        return math.nan
    return (large - small) / math.log(_HUGE_SIZES[1] / _HUGE_SIZES[0])


def _logit_power(model: pd.Series) -> float:
    if model["link"] == "bounded":
        exponent, power = model["logit_exponent"], _power(model["logit_bound"])
    elif model["link"] == "logistic":
        reach = np.max([_power(model["radius"]), _power(model["threshold"])])
        if pd.notna(model["mean_degree"]) and model["manifold"] != "hyperbolic":
            # The domain's volume grows as n over the mean degree.
            reach = (1 - _power(model["mean_degree"])) / model["dim"]
        exponent, power = model["temperature_exponent"], reach - _power(model["temperature"])
    else:
        return math.inf if model["link"] == "step" else math.nan
    if isinstance(exponent, str):
        return math.nan
    power += exponent
    near_a_threshold = min(abs(power - 0.5), abs(power - 1)) < _LOGARITHMS
    return math.nan if _is_formula(model) and near_a_threshold else power


def logit_power(rows: pd.DataFrame) -> pd.Series:
    """The a in v_n ≈ n^a, up to logarithms."""
    return _each_model(rows, _logit_power)


def slow_logits(rows: pd.DataFrame) -> pd.Series:
    power = logit_power(rows)
    return (power < 0.5).astype(float).where(power.notna())


def smooth_link(rows: pd.DataFrame) -> pd.Series:
    return _models(rows)["link"].map({"logistic": 1.0, "bounded": 1.0, "step": 0.0})


def homogeneous_manifold(rows: pd.DataFrame) -> pd.Series:
    return rows["manifold"].map(dict.fromkeys(MANIFOLDS, 1.0))


def _keeps_shape(model: pd.Series) -> bool:
    together = pd.isna(model["radius"]) == pd.isna(model["threshold"])
    return together and pd.isna(model["mean_degree"]) and not _is_formula(model)


def keeps_shape(rows: pd.DataFrame) -> pd.Series:
    """Whether the radius and the threshold are both fixed, or both ln n."""
    return _each_model(rows, _keeps_shape) > 0


def _gamma_slope(model: pd.Series) -> float:
    thins_out = model["manifold"] == "hyperbolic" and pd.isna(model["radius"])
    if thins_out or model["manifold"] not in MANIFOLDS or not _keeps_shape(model):
        return math.nan
    power = _logit_power(model)
    if power <= 0 or model["density"] == "two_clusters":
        return power - 0.5
    # Only dyads near the threshold are uncertain, so σ² falls as 1/v_n.
    return min((power - 1) / 2, 0.0) if math.isfinite(power) else math.nan


def gamma_slope(rows: pd.DataFrame) -> pd.Series:
    """The slope of Γ_n ≈ v_n·σ/√n, which stops at the trivial bound, in a dense model."""
    return _each_model(rows, _gamma_slope)


def wilks_slope(rows: pd.DataFrame) -> pd.Series:
    """−1 for the MLE, where the keys give each node ever more uncertain edges to go by."""
    power = logit_power(rows)
    informed = (rows["estimator"] == "mle") & keeps_shape(rows) & (power >= 0) & (power < 0.5)
    return informed.map({True: -1.0})


AT_EACH_SIZE: dict[str, Any] = {
    "the space is ∞-homogeneous, or a ball of such a space": homogeneous_manifold,
    "the link is smooth and injective": smooth_link,
}
"""What Definition 1 asks of one n. Any such model is a term of some regular sequence."""
REGULAR = AT_EACH_SIZE | {"v_n = o(√n)": slow_logits}
