"""Running `LBFGS` or `Langevin`: in one compiled loop, or for a large graph on every core."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..._jax.fusion import native, on_cpu
from ..._jax.threads import in_threads
from .langevin import Langevin
from .lbfgs import LBFGS
from .objective import Build, Objective, Variables

_THREADS_FROM = 1500

Method = type[LBFGS] | type[Langevin]


def drive(
    method: Method,
    objective: Objective,
    start: Variables,
    settings: Any,
    budget: int,
    build: Build,
    count: Callable[[int], None],
) -> tuple[Variables, float, bool]:
    """Where the method ends, the value there, and whether it converged within ``budget`` steps."""
    if not _is_large(objective):
        found = _whole_loop(objective, start, settings, budget, method=method, build=build)
        (at, value), converged, spent = jax.tree.map(np.asarray, found)
        count(int(spent))
        return at, float(value), bool(converged)
    # Driven from here, the loop can also be interrupted and can report its progress.
    state, wanted = _begin(start, objective.smoothing, method=method), jnp.array(True)
    for _ in range(budget):
        now, information = objective._replace(smoothing=state.smoothing), state.information
        value, gradient = over_strips(_value_and_gradient, now, state.trial, build=build)
        if wanted:
            information = over_strips(_information, now, state.trial, build=build)
        state, wanted = _step(state, now, value, gradient, information, settings)
        count(1)
        if state.converged:
            break
    at, value = jax.tree.map(np.asarray, state.outcome())
    return at, float(value), bool(state.converged)


def over_strips(function: Callable, objective: Objective, *arguments: Any, build: Build) -> Any:
    """The sum of a kernel's results over all strips of nodes, shared among threads."""
    strips = len(objective.labels)
    # Sums are formed in the same order whatever the threads, so results do not depend on them.
    parts = max(2, strips // 8) if _is_large(objective) else 1

    def total(part: int) -> Any:
        span = np.array([part * strips // parts, (part + 1) * strips // parts])
        return jax.tree.map(np.asarray, function(objective, *arguments, span, build=build))

    totals = in_threads(total, range(parts), worthwhile=parts > 1)
    return jax.tree.map(lambda *terms: sum(terms), *totals)


def _is_large(objective: Objective) -> bool:
    return objective.probes.shape[-1] >= _THREADS_FROM and on_cpu()


def _loop(
    objective: Objective,
    start: Variables,
    settings: Any,
    budget: Array,
    *,
    method: Method,
    build: Build,
) -> tuple[tuple[Variables, Array], Array, Array]:
    strips = jnp.array([0, len(objective.labels)])

    def step(state: Any) -> Any:
        now = objective._replace(smoothing=state.smoothing)
        value, gradient = now.value_and_gradient(state.trial, strips, build)
        information = lax.cond(
            state.wants_information(),
            lambda: now.information(state.trial, strips, build),
            lambda: state.information,
        )
        return state.advance(now, value, gradient, information, settings)

    def unfinished(state: Any) -> Array:
        return ~state.converged & (state.evaluations < budget)

    state = lax.while_loop(unfinished, step, method.begin(start, objective.smoothing))
    return state.outcome(), state.converged, state.evaluations


def _first_state(start: Variables, smoothing: Array, *, method: Method) -> Any:
    return method.begin(start, smoothing)


@native
def _step(state: Any, *evaluation: Any) -> tuple[Any, Array]:
    state = state.advance(*evaluation)
    return state, state.wants_information()


_whole_loop = native(_loop, static=("method", "build"))
_begin = native(_first_state, static=("method",))
_value_and_gradient = native(Objective.value_and_gradient, static=("build",))
_information = native(Objective.information, static=("build",))
