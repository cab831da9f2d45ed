"""Sharing work among the cores."""

import functools
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

import scipy.linalg  # noqa: F401  (so that its BLAS is loaded before the thread pools are listed)
import threadpoolctl

from .cores import thread_count
from .precision import float64

P = ParamSpec("P")
T = TypeVar("T")


def single_blas_thread(function: Callable[P, T]) -> Callable[P, T]:
    """Run ``function`` with BLAS on one thread, and share its work with `in_threads` instead.

    Between small products, the idle threads of NumPy's and SciPy's pools spin against XLA's, which
    makes a search up to twenty times slower on a busy machine.
    """

    @functools.wraps(function)
    def wrapped(*args: P.args, **kwargs: P.kwargs) -> T:
        with _ONE_BLAS_THREAD:
            return function(*args, **kwargs)

    return wrapped


class _SharedLimit:
    """BLAS's setting is the whole process's, so only the last thread to leave may restore it."""

    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit = _blas().limit(limits=1)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()


def in_threads(function: Callable[[Any], T], items: Iterable[Any], *, worthwhile: bool) -> list[T]:
    """Map ``function``, on all cores if the work is ``worthwhile``; to be called in `float64`."""
    if not worthwhile or thread_count() == 1:
        return list(map(function, items))
    with ThreadPoolExecutor(thread_count()) as pool:
        # Only a few items are waiting at any time, so a generator's are never all in memory.
        futures = []
        for number, item in enumerate(items):
            futures.append(pool.submit(float64(function), item))
            if number >= 2 * thread_count():
                futures[number - 2 * thread_count()].result()
        return [future.result() for future in futures]


_ONE_BLAS_THREAD = _SharedLimit()
_blas = functools.cache(lambda: threadpoolctl.ThreadpoolController().select(user_api="blas"))
