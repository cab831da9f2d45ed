"""A small study with known answers, which needs no JAX: the error of a mean falls as n^(−1/2)."""

import dataclasses

import numpy as np

import clsverify as cv

CLAIMS = {"root_n": "The error of a mean falls as 1/√n."}
METHODS = "Each replicate averages n normal numbers, forty times."
MEASURES = ["miss"]


@dataclasses.dataclass(frozen=True)
class Parameters:
    label: str = "plain"
    n: int = 16
    shared: bool = False


def replicate(p, seed):
    if p.label == "broken":
        raise ValueError("<b>no</b> data")
    draws = np.random.default_rng(seed).standard_normal((40, 1 if p.shared else p.n))
    return cv.Outcome({"miss": np.abs(draws.mean(axis=1)).mean(), "first": draws[0, 0]})


CHECKS = [
    cv.Check(
        "root_n", "rate", "The slope is near −1/2.", cv.slope_rule("miss", (-0.6, -0.4)), True, True
    )
]
RATES = [cv.Rate("miss", -0.5)]
