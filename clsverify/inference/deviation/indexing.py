"""Reading and writing one entry inside a compiled loop, without the test for a negative index."""

from jax import Array, lax


def at(array: Array, index: Array, axis: int = 0) -> Array:
    return lax.dynamic_index_in_dim(array, index, axis, False, allow_negative_indices=False)


def put(array: Array, index: Array, value: Array) -> Array:
    return lax.dynamic_update_index_in_dim(array, value, index, 0, allow_negative_indices=False)


def window(array: Array, start: Array, length: int) -> Array:
    return lax.dynamic_slice_in_dim(array, start, length, allow_negative_indices=False)
