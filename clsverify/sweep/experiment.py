"""What a study must give the runner. A study is a module that satisfies `Experiment`."""

import dataclasses
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

T = TypeVar("T")


def method(default: T) -> T:
    """Declare a field of ``Parameters`` as a method parameter: in the key, not in the seed."""
    return dataclasses.field(default=default, metadata={"method": True})


class Outcome(NamedTuple):
    """What one replicate computed."""

    values: Mapping[str, float | int | bool | str | None]
    """The measured columns of its row."""
    arrays: Mapping[str, np.ndarray] = {}
    """Small arrays that figures need; stored beside the row."""
    replay_arrays: Mapping[str, np.ndarray] = {}
    """Large arrays, saved only by ``clsverify replay``."""


class Cost(NamedTuple):
    """A rough forecast for one replicate on one core."""

    seconds: float = 0.1
    bytes: float = 0.0
    shape: Hashable = None
    """Replicates of equal shape share compiled code, so they are packed together."""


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
