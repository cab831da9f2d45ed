"""Compiling a function once for all processes, and a loop as one machine-code function."""

import contextlib
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import jax
import jax.numpy as jnp
from jax.extend import core
from jax.stages import Compiled

from .executables import compile_once, library_alias, load

T = TypeVar("T")

_WIDE_VECTORS = {"xla_cpu_prefer_vector_width": 512}
_ONE_FUNCTION = {
    # Neither a library's kernels nor a thread pool can be called from inside one function.
    "xla_cpu_experimental_ynn_fusion_type": "",
    # Short sums are quicker as one vector loop than as a tree.
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner,tree_reduction_rewriter",
    # These loops run no faster for LLVM's further work, which takes a third of the compilation.
    "xla_backend_optimization_level": 1,
    "xla_llvm_disable_expensive_passes": True,
    "xla_cpu_parallel_codegen_split_count": 1,
}
_INLINE = """
    abs acos acosh add add_any and asin asinh atan atan2 atanh broadcast_in_dim ceil clamp
    concatenate cond convert_element_type cos cosh custom_jvp_call div dynamic_slice
    dynamic_update_slice eq erf exp expm1 floor gather ge gt integer_pow iota is_finite jit le log
    log1p logistic lt max min mul ne neg not one_minus_square or pad pow reduce_max reduce_min
    reduce_sum rem reshape round rsqrt scan select_n sign sin sinh slice split sqrt square squeeze
    stack stop_gradient sub tan tanh transpose unstack while
"""
"""The primitives that need no library call, unlike a matrix product, a scatter or a sort."""


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def native(function: Callable[..., T], static: tuple[str, ...] = ()) -> Callable[..., T]:
    """`stored_jit` for loops over short vectors, which a CPU runs as one machine-code function.

    XLA otherwise dispatches each operation of each pass separately, which is five times slower at
    n = 128 and takes twice as long to compile. A function that may call a library, as a user's
    distance can, is compiled in the usual way, and so is any if this XLA refuses to fuse it.
    """
    return _Stored(function, static, fuse=True)


def stored_jit(function: Callable[..., T], static: tuple[str, ...] = ()) -> Callable[..., T]:
    """`jax.jit`, with the code kept on disk. Static arguments, and no others, go by keyword."""
    return _Stored(function, static, fuse=False)


class _Stored(Generic[T]):
    """A function with one executable for each structure, shape and type of its arguments."""

    def __init__(self, function: Callable[..., T], static: tuple[str, ...], fuse: bool) -> None:
        self._function, self._fuse = function, fuse
        self._plain = jax.jit(function, static_argnames=static)
        self._executables: dict[tuple, Callable] = {}
        self._compiling = threading.Lock()

    def __call__(self, *args: Any, **constants: Any) -> T:
        leaves, structure = jax.tree_util.tree_flatten(args)
        types = tuple(map(_type_of, leaves))
        config: Any = jax.config
        if None in types or config.jax_disable_jit or config.jax_default_device:
            return self._plain(*args, **constants)
        key = structure, tuple(constants.items()), types, _tracing_settings()
        executable = self._executables.get(key)
        if executable is None:
            with self._compiling:
                if key not in self._executables:
                    self._executables[key] = self._compile(leaves, key)
            executable = self._executables[key]
        return executable(*leaves)[0]

    def _compile(self, leaves: list, key: tuple) -> Compiled:
        structure, constants, *rest = key
        how = self._fuse, _ONE_FUNCTION, _WIDE_VECTORS
        alias = library_alias(self._function, structure, constants, (rest, how))
        if stored := load(alias):
            return stored

        @jax.jit
        def body(*leaves: Any) -> tuple[T, Any]:
            # XLA aborts if it optimises away every use of an argument, so each gets one here.
            firsts = [jnp.ravel(leaf)[:1].astype("float32") for leaf in leaves]
            result = self._function(*structure.unflatten(leaves), **dict(constants))
            return result, jnp.concatenate(firsts)

        traced = body.trace(*leaves)
        if on_cpu():
            # These options and attributes are XLA's own, and any release may rename them.
            with contextlib.suppress(Exception):
                if not self._fuse:
                    return compile_once(traced.lower(), _WIDE_VECTORS, alias)
                is_inline = _is_inline(traced.jaxpr.jaxpr)
                lowered = _as_one_call(body).lower(*leaves) if is_inline else traced.lower()
                return compile_once(lowered, _WIDE_VECTORS | _ONE_FUNCTION, alias)
        return compile_once(traced.lower(), {}, alias)


def _as_one_call(body: Callable) -> Any:
    """The attribute is the one that XLA's SmallWhileLoopHoistingPass sets."""
    from jax.experimental.xla_metadata import set_xla_metadata

    return jax.jit(
        lambda *args: set_xla_metadata(body(*args), xla_cpu_small_call="true", inlineable="false")
    )


def _type_of(leaf: Any) -> Any:
    """What compiled code is specialised for in an argument; None inside another's trace."""
    if isinstance(leaf, jax.core.Tracer):
        return None
    if hasattr(leaf, "dtype"):
        return leaf.shape, leaf.dtype, getattr(leaf, "weak_type", False)
    return type(leaf)


def _tracing_settings() -> tuple:
    config: Any = jax.config
    return (
        config.jax_enable_x64,
        config.jax_default_matmul_precision,
        config.jax_numpy_rank_promotion,
        config.jax_numpy_dtype_promotion,
        config.jax_default_prng_impl,
        config.jax_threefry_partitionable,
    )


def _is_inline(jaxpr: core.Jaxpr) -> bool:
    used = {equation.primitive.name for equation in jaxpr.eqns}
    return used <= set(_INLINE.split()) and all(map(_is_inline, core.subjaxprs(jaxpr)))
