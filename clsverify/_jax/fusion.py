"""Compiling a loop over short vectors as one machine-code function."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax.experimental.xla_metadata import set_xla_metadata
from jax.extend import core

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
    dynamic_update_slice eq erf exp expm1 floor gather ge gt integer_pow iota is_finite jit le log log1p
    logistic lt max min mul ne neg not one_minus_square or pad pow reduce_max reduce_min reduce_sum
    rem reshape round rsqrt scan select_n sign sin sinh slice split sqrt square squeeze stack
    stop_gradient sub tan tanh transpose unstack while
"""
"""The primitives that need no library call, unlike a matrix product, a scatter or a sort."""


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
