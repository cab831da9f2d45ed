"""How the library runs JAX without changing the caller's settings."""

import functools
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

import jax
import jax.numpy as jnp
import joblib
import scipy.linalg  # noqa: F401  (so that its BLAS is loaded before the thread pools are listed)
import threadpoolctl
from jax.experimental.xla_metadata import set_xla_metadata
from jax.extend import core

P = ParamSpec("P")
T = TypeVar("T")

_ONE_FUNCTION = {
    "xla_cpu_prefer_vector_width": 512,
    # Neither a library's kernels nor a thread pool can be called from inside one function.
    "xla_cpu_experimental_ynn_fusion_type": "",
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
}
_INLINE = """
    abs acos acosh add add_any and asin asinh atan atan2 atanh broadcast_in_dim ceil clamp
    concatenate cond convert_element_type cos cosh custom_jvp_call div dynamic_slice
    dynamic_update_slice eq erf exp expm1 floor ge gt integer_pow iota is_finite jit le log log1p
    logistic lt max min mul ne neg not one_minus_square or pad pow reduce_max reduce_min reduce_sum
    rem reshape round rsqrt scan select_n sign sin sinh slice split sqrt square squeeze stack
    stop_gradient sub tan tanh transpose unstack while
"""
"""The primitives that need no library call, unlike a matrix product, a scatter or a sort."""


def float64(function: Callable[P, T]) -> Callable[P, T]:
    """Run ``function`` with 64-bit types enabled and matrix products at full precision."""

    @functools.wraps(function)
    def wrapped(*args: P.args, **kwargs: P.kwargs) -> T:
        with jax.enable_x64(True), jax.default_matmul_precision("highest"):
            return function(*args, **kwargs)

    return wrapped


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


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def native(function: Callable[..., T], static: tuple[str, ...] = ()) -> Callable[..., T]:
    """`jax.jit` for loops over short vectors, which a CPU then runs as one machine-code function.

    XLA otherwise dispatches each operation of each pass separately, which is five times slower at
    n = 128 and takes twice as long to compile. The attribute is the one that XLA's
    SmallWhileLoopHoistingPass sets. A function that may call a library, as a user's distance can,
    is compiled in the usual way. Static arguments are passed by keyword.
    """

    @functools.wraps(function)
    def whole(*args: Any, **options: Any) -> tuple[T, Any]:
        @jax.jit
        def body(*args: Any) -> tuple[T, Any]:
            # XLA aborts if it optimises away every use of an argument, so each gets one here.
            leaves = [jnp.ravel(leaf)[:1].astype("float32") for leaf in jax.tree.leaves(args)]
            return function(*args, **options), jnp.concatenate(leaves)

        if not _is_inline(body.trace(*args).jaxpr.jaxpr):
            return body(*args)
        return set_xla_metadata(body(*args), xla_cpu_small_call="true", inlineable="false")

    plain = jax.jit(function, static_argnames=static)
    fused = jax.jit(whole, static_argnames=static, compiler_options=_ONE_FUNCTION)
    return lambda *args, **kw: fused(*args, **kw)[0] if on_cpu() else plain(*args, **kw)


def _is_inline(jaxpr: core.Jaxpr) -> bool:
    used = {equation.primitive.name for equation in jaxpr.eqns}
    return used <= set(_INLINE.split()) and all(map(_is_inline, core.subjaxprs(jaxpr)))


def thread_count() -> int:
    """The cores that this process may use, or ``CLSVERIFY_THREADS`` if that is set."""
    return max(1, int(os.environ.get("CLSVERIFY_THREADS") or _cores()))


def in_threads(function: Callable[[Any], T], items: Iterable[Any], *, worthwhile: bool) -> list[T]:
    """Map ``function``, on all cores if the work is ``worthwhile``; to be called in `float64`."""
    if not worthwhile or thread_count() == 1:
        return list(map(function, items))
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(float64(function), items))


_ONE_BLAS_THREAD = _SharedLimit()
_cores = functools.cache(joblib.cpu_count)
_blas = functools.cache(lambda: threadpoolctl.ThreadpoolController().select(user_api="blas"))
