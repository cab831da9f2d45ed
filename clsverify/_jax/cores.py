"""How many cores there are to use. Importing this does not import JAX."""

import functools
import os

import joblib


@functools.cache
def cores() -> int:
    """The cores that the scheduler and the container allow."""
    return joblib.cpu_count()


def thread_count() -> int:
    """The cores that this process may use, or ``CLSVERIFY_THREADS`` if that is set."""
    return max(1, int(os.environ.get("CLSVERIFY_THREADS") or cores()))
