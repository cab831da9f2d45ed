"""Classes whose numbers are arguments of compiled code, so that changing them compiles nothing."""

from typing import Any

import jax


def register_traced(cls: type, *traced: str) -> None:
    """Make ``cls`` a JAX pytree. Its other attributes are constants of the compiled code."""

    def flatten(instance: Any) -> tuple[list, tuple]:
        rest = dict(vars(instance))
        return [rest.pop(name) for name in traced], tuple(rest.items())

    def unflatten(constants: tuple, leaves: Any) -> Any:
        instance: Any = object.__new__(cls)
        vars(instance).update(constants, **dict(zip(traced, leaves, strict=True)))
        return instance

    jax.tree_util.register_pytree_node(cls, flatten, unflatten)
