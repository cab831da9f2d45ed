"""Running `LBFGS` or `Langevin`: in one compiled loop, or step by step on every core."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax import Array, lax

from ..._jax.fusion import native
from ..._jax.threads import in_threads
from .kernel import Kernel
from .langevin import Langevin
from .lbfgs import LBFGS
from .objective import Build, Objective, Variables

Method = type[LBFGS] | type[Langevin]


def run_compiled(
    method: Method,
    objective: Objective,
    kernel: Kernel,
    start: Variables,
    settings: Any,
    evaluations: int,
    build: Build,
) -> tuple[Variables, float, bool, int]:
    """Where the method ends, the value there, whether it converged, and its evaluations."""
    found = _loop(objective, kernel, start, settings, evaluations, method=method, build=build)
    (at, value), converged, spent = jax.tree.map(np.asarray, found)
    return at, float(value), bool(converged), int(spent)


class Run:
    """A method that is driven from Python, so that it can be interrupted and report progress."""

    def __init__(
        self, method: Method, objective: Objective, start: Variables, settings: Any, build: Build
    ) -> None:
        self.objective, self.settings, self.build = objective, settings, build
        self.state = _begin(start, objective.smoothing, method=method)
        self._wants_information: Any = True

    def step(self, parts: Sequence[Kernel]) -> float:
        """Evaluate the objective on these parts of the dyads, advance, and return its value."""
        state, build = self.state, self.build
        now, information = self.objective._replace(smoothing=state.smoothing), state.information
        value, gradient = sum_of_parts(_value_and_gradient, now, parts, state.trial, build=build)
        if self._wants_information:
            information = sum_of_parts(_information, now, parts, state.trial, build=build)
        self.state, self._wants_information = _advance(
            state, now, value, gradient, information, self.settings
        )
        return float(value)

    def outcome(self) -> tuple[Variables, float, bool]:
        at, value = jax.tree.map(np.asarray, self.state.outcome())
        return at, float(value), bool(self.state.converged)


def sum_of_parts(
    function: Callable, objective: Objective, parts: Sequence[Kernel], *arguments: Any, build: Build
) -> Any:
    """The sum of a method of `Objective` over parts of the dyads, in an order that never varies."""

    def of_part(part: Kernel) -> Any:
        return jax.tree.map(np.asarray, function(objective, part, *arguments, build=build))

    if len(parts) == 1:
        return of_part(parts[0])
    totals = in_threads(of_part, parts, worthwhile=True)
    return jax.tree.map(lambda first, *others: sum(others, first), *totals)


def _whole_loop(
    objective: Objective,
    kernel: Kernel,
    start: Variables,
    settings: Any,
    budget: Array,
    *,
    method: Method,
    build: Build,
) -> tuple[tuple[Variables, Array], Array, Array]:
    def step(state: Any) -> Any:
        now = objective._replace(smoothing=state.smoothing)
        value, gradient = now.value_and_gradient(kernel, state.trial, build)
        information = lax.cond(
            state.wants_information(),
            lambda: now.information(kernel, state.trial, build),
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
def _advance(state: Any, *evaluation: Any) -> tuple[Any, Array]:
    state = state.advance(*evaluation)
    return state, state.wants_information()


_loop = native(_whole_loop, static=("method", "build"))
_begin = native(_first_state, static=("method",))
_value_and_gradient = native(Objective.value_and_gradient, static=("build",))
_information = native(Objective.information, static=("build",))
