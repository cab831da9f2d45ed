"""What a study must give the runner. A study is a module that satisfies `Experiment`."""

import dataclasses
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

T = TypeVar("T")


def method(default: T) -> T:
    """Declare a field of ``Parameters`` as a method parameter.

    It tells cells apart but does not enter the seed, so its values are compared on the same data.

    Parameters
    ----------
    default : int, float, str, bool or None
        The field's default value.

    Returns
    -------
    dataclasses.Field
        To assign to the field, as in ``tolerance: float = cv.method(1e-6)``.
    """
    return dataclasses.field(default=default, metadata={"method": True})


class Outcome(NamedTuple):
    """What one replicate computed.

    Attributes
    ----------
    values : dict
        The measured columns of its row: numbers, text or None.
    arrays : dict of ndarray
        Small arrays that figures need, which are stored beside the row.
    replay_arrays : dict of ndarray
        Large arrays, which only ``clsverify replay`` saves.
    """

    values: Mapping[str, float | int | bool | str | None]
    arrays: Mapping[str, np.ndarray] = {}
    replay_arrays: Mapping[str, np.ndarray] = {}


def as_outcome(result: Any) -> Outcome:
    """What a study's ``replicate`` returned, which may be a plain dict of values."""
    if isinstance(result, Mapping):
        return Outcome(result)
    if not isinstance(result, Outcome):
        raise TypeError(f"replicate must return an Outcome or a dict, not {type(result).__name__}")
    return result


class Cost(NamedTuple):
    """A rough forecast for one replicate on one core.

    Attributes
    ----------
    seconds : float
        Its time, without compilation.
    bytes : float
        Its peak memory, beyond that of an idle worker.
    shape : hashable
        Replicates of equal shape share compiled code, so one worker takes them in turn. Of
        tuples, those that begin alike are also kept together.
    """

    seconds: float = 0.1
    bytes: float = 0.0
    shape: Hashable = None


class Experiment(Protocol):
    """The computing half of a study; ``clsverify.report`` describes the presenting half.

    A module may also define ``cost(parameters) -> Cost``. Stored rows are set aside when the code
    that computed them changes; if the module defines ``VERSION``, that number stands for the code
    of its own file.
    """

    Parameters: type
    """A frozen dataclass of scalar fields with defaults, one per key of the grid.

    Fields are data parameters unless declared with `method`. ``__post_init__`` raises
    `InputError` for a bad value and `Impossible` for a combination that is to be skipped.
    """

    def replicate(self, parameters: Any, seed: int) -> Outcome:
        """Compute one replicate, drawing all randomness from ``seed``.

        The seed is below 2**63, and is a hash of the run's seed, the replicate's number and the
        data parameters that differ from their defaults.
        """
