"""Checks of scalar arguments, with messages that name the argument."""

import math
import numbers

import numpy as np

from .errors import InputError


def check_count(name: str, value: object, least: int = 1, most: float = math.inf) -> None:
    """Raise `InputError` unless ``value`` is a whole number in this range.

    Parameters
    ----------
    name : str
        What the message calls the value.
    value : object
    least, most : int
        The ends of the range, which are allowed.
    """
    if not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise InputError(f"{name} must be a whole number {span}, not {value!r}")


def check_positive(name: str, value: object, most: float = math.inf) -> None:
    """Raise `InputError` unless ``value`` is positive, finite and at most ``most``.

    Parameters
    ----------
    name : str
        What the message calls the value.
    value : object
    most : float
    """
    if not isinstance(value, numbers.Real) or not 0 < float(value) <= most or value == math.inf:
        span = "finite" if most == math.inf else f"at most {most:g}"
        raise InputError(f"{name} must be positive and {span}, not {value!r}")


def generator(seed: int) -> np.random.Generator:
    """NumPy's generator, which would take None as a request for numbers that cannot be repeated."""
    check_count("seed", seed, least=0)
    return np.random.default_rng(seed)
