"""How the library runs JAX without changing the caller's settings."""

import functools
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

import jax
import jax.numpy as jnp
import joblib
import scipy.linalg  # noqa: F401  (so that its BLAS is loaded before the thread pools are listed)
import threadpoolctl
from jax.experimental.xla_metadata import set_xla_metadata

P = ParamSpec("P")
T = TypeVar("T")

_ONE_FUNCTION = {
    "xla_cpu_prefer_vector_width": 512,
    # Neither a library's kernels nor a thread pool can be called from inside one function.
    "xla_cpu_experimental_ynn_fusion_type": "",
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
}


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
        with _blas().limit(limits=1):
            return function(*args, **kwargs)

    return wrapped


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def native(function: Callable[..., T], static: tuple[str, ...] = ()) -> Callable[..., T]:
    """`jax.jit` for loops over short vectors, which a CPU then runs as one machine-code function.

    XLA otherwise dispatches each operation of each pass separately, which is five times slower at
    n = 128 and takes twice as long to compile. The attribute is the one that XLA's
    SmallWhileLoopHoistingPass sets. The function must hold no matrix product, scatter, sort or
    library call. Static arguments are passed by keyword.
    """

    @functools.wraps(function)
    def whole(*args: Any, **options: Any) -> tuple[T, Any]:
        @jax.jit
        def body(*args: Any) -> tuple[T, Any]:
            # XLA aborts if it optimises away every use of an argument, so each gets one here.
            leaves = [jnp.ravel(leaf)[:1].astype("float32") for leaf in jax.tree.leaves(args)]
            return function(*args, **options), jnp.concatenate(leaves)

        return set_xla_metadata(body(*args), xla_cpu_small_call="true", inlineable="false")

    plain = jax.jit(function, static_argnames=static)
    fused = jax.jit(whole, static_argnames=static, compiler_options=_ONE_FUNCTION)
    return lambda *args, **kw: fused(*args, **kw)[0] if on_cpu() else plain(*args, **kw)


def thread_count() -> int:
    """The cores that this process may use, or ``CLSVERIFY_THREADS`` if that is set."""
    return max(1, int(os.environ.get("CLSVERIFY_THREADS") or _cores()))


def in_threads(function: Callable[[Any], T], items: Iterable[Any], *, worthwhile: bool) -> list[T]:
    """Map ``function``, on all cores if the work is ``worthwhile``; to be called in `float64`."""
    if not worthwhile or thread_count() == 1:
        return list(map(function, items))
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(float64(function), items))


_cores = functools.cache(joblib.cpu_count)
_blas = functools.cache(lambda: threadpoolctl.ThreadpoolController().select(user_api="blas"))
