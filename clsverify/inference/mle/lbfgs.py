"""Projected L-BFGS (Liu and Nocedal, 1989), one evaluation at a time.

Its first guess at the inverse Hessian is the inverse of each node's Fisher information.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from ...geometry.chart import column_dots, column_norms
from .kernel import window
from .objective import Information, Objective, Variables

_MEMORY = 6
"""Pairs of a step and its change of gradient. More hardly shorten a climb, and slow each step."""
_PATIENCE = 4
"""Steps over which the gain is compared with the tolerance."""
_PROMISE = 1 / 16
"""The share of the tolerance below which a step's expected gain ends the climb at once."""
_INFORMATION_PERIOD, _INFORMATION_PHASE = 16, 6
"""The information is measured at the start, soon after, and then once a period."""
_LEAST_CURVATURE = 1e-3
"""A pair is kept only if its step changed the slope along it by this share."""
_SCALING_RANGE = (0.02, 2)
"""Limits on the factor by which the newest pair corrects the inverse information."""
_BACKTRACKING_RANGE = (0.1, 0.5)
"""Limits on the factor by which a failed step shrinks."""
_RESTART_BELOW, _RESTART_LENGTH = 0.01, 0.25
"""A step that has shrunk so far is replaced by one of this length along the scaled gradient."""
_SHORTEST_STEP = 1e-5
_LONGEST_STEP = 0.25
"""In radii of the domain, for a node with no information."""
_BOUNDARY_PROBE = 1e-7
"""In radii: a node that cannot move so far outward is on the boundary."""
_TINY = 1e-12

Map = Callable[[Variables], Variables]


class History(NamedTuple):
    """The last few steps and changes of gradient, in a ring that is written in place."""

    steps: Variables
    changes: Variables
    curvatures: Array
    """The product of each step with its change; zero for a pair that is not in use."""
    newest: Array

    @classmethod
    def empty(cls, like: Variables) -> "History":
        zeros = jax.tree.map(lambda part: jnp.zeros((_MEMORY, *part.shape)), like)
        return cls(zeros, zeros, jnp.zeros(_MEMORY), jnp.array(0, int))

    def with_pair(
        self, step: Variables, change: Variables, curvature: Array, keep: Array
    ) -> "History":
        place = (self.newest + 1) % _MEMORY

        def written(ring: Array, value: Array) -> Array:
            row = jnp.where(keep, value[None], window(ring, place, 1))
            return lax.dynamic_update_slice_in_dim(ring, row, place, 0)

        return History(
            jax.tree.map(written, self.steps, step),
            jax.tree.map(written, self.changes, change),
            written(self.curvatures, curvature),
            jnp.where(keep, place, self.newest),
        )

    def pair(self, age: Array | int) -> tuple[Variables, Variables, Array]:
        """The step, change and curvature from ``age`` pairs before the newest."""
        place = (self.newest + _MEMORY - age) % _MEMORY
        rings = self.steps, self.changes, self.curvatures
        return jax.tree.map(lambda ring: window(ring, place, 1)[0], rings)

    def direction(self, gradient: Variables, scale: Map) -> Variables:
        """The inverse Hessian times the gradient, by the two-loop recursion."""

        def share(product: Array, curvature: Array) -> Array:
            return jnp.where(curvature > 0, product / curvature, 0)

        def backward(vector: Variables, age: Array) -> tuple[Variables, Array]:
            step, change, curvature = self.pair(age)
            taken = share(_dot(step, vector), curvature)
            return _plus(vector, -taken, change), taken

        def forward(vector: Variables, visit: tuple[Array, Array]) -> tuple[Variables, None]:
            age, taken = visit
            step, change, curvature = self.pair(age)
            return _plus(vector, taken - share(_dot(change, vector), curvature), step), None

        ages = jnp.arange(_MEMORY)
        vector, shares = lax.scan(backward, gradient, ages)
        _, change, curvature = self.pair(0)
        scaling = jnp.where(curvature > 0, curvature / _dot(change, scale(change)), 1)
        vector = _times(jnp.clip(scaling, *_SCALING_RANGE), scale(vector))
        return lax.scan(forward, vector, (ages, shares), reverse=True)[0]


class LBFGS(NamedTuple):
    """The state between evaluations."""

    trial: Variables
    """Where the objective is wanted next."""
    smoothing: Array
    best: Variables
    value: Array
    gradient: Variables
    information: Information
    direction: Variables
    length: Array
    history: History
    recent: Array
    """The last few values, oldest first."""
    evaluations: Array
    converged: Array

    @classmethod
    def begin(cls, start: Variables, smoothing: Array) -> "LBFGS":
        zero, worst = jax.tree.map(jnp.zeros_like, start), jnp.array(-jnp.inf, float)
        return cls(
            trial=start,
            smoothing=smoothing,
            best=start,
            value=worst,
            gradient=zero,
            information=Information.empty(start),
            direction=zero,
            length=jnp.array(1.0, float),
            history=History.empty(start),
            recent=jnp.full(_PATIENCE, worst),
            evaluations=jnp.array(0, int),
            converged=jnp.array(False, bool),
        )

    def wants_information(self) -> Array:
        """It costs about as much as a gradient, and changes slowly."""
        is_due = self.evaluations % _INFORMATION_PERIOD == _INFORMATION_PHASE
        return (self.evaluations == 0) | is_due

    def resumed(self) -> "LBFGS":
        """Ready for a slightly different objective: it keeps the curvature, but no value."""
        return self._replace(
            trial=self.best,
            value=jnp.full_like(self.value, -jnp.inf),
            recent=jnp.full_like(self.recent, -jnp.inf),
            converged=jnp.zeros_like(self.converged),
        )

    def outcome(self) -> tuple[Variables, Array]:
        return self.best, self.value

    def advance(
        self,
        objective: Objective,
        value: Array,
        gradient: Variables,
        information: Information,
        tolerance: Array,
    ) -> "LBFGS":
        """Take in the objective at ``trial``, and choose the next.

        It has converged when `_PATIENCE` steps together gain less than ``tolerance``, when the
        next promises far less, or when no step along the gradient gains.
        """
        is_gain = (value > self.value) & jnp.isfinite(gradient.points.sum() + gradient.link.sum())
        # Both outcomes are computed, since a branch would copy the history at every step.
        if_gain = functools.partial(_where, is_gain)
        best = if_gain(self.trial, self.best)
        raw = if_gain(gradient, self.gradient)
        free, scale = _metric(objective, best, raw, information)
        slope = if_gain(free(raw), self.gradient)

        step, change = self._step_taken(objective), _plus(self.gradient, -1, slope)
        curvature = _dot(step, change)
        is_curved = curvature > _LEAST_CURVATURE * jnp.abs(_dot(step, self.gradient))
        history = self.history.with_pair(step, change, curvature, is_gain & is_curved)
        newton = free(history.direction(slope, scale))
        expected_gain = _dot(slope, newton)
        has_stalled = value - self.recent[0] < tolerance
        promises_little = jnp.abs(expected_gain) < _PROMISE * tolerance

        shorter = self._backtracked(value)
        restarts = ~is_gain & (shorter < _RESTART_BELOW) & (history.pair(0)[2] > 0)
        is_stuck = (shorter < _SHORTEST_STEP) & jnp.isfinite(self.value)
        is_steepest = if_gain(~(expected_gain > 0), restarts)
        direction = _where(is_steepest, scale(slope), if_gain(newton, self.direction))
        length = if_gain(1.0, jnp.where(restarts, _RESTART_LENGTH, shorter))
        return self._replace(
            trial=_confined(objective, best, _times(length, direction)),
            best=best,
            value=if_gain(value, self.value),
            gradient=slope,
            information=information,
            direction=direction,
            length=length,
            history=history._replace(curvatures=jnp.where(restarts, 0, history.curvatures)),
            recent=if_gain(jnp.append(self.recent[1:], value), self.recent),
            evaluations=self.evaluations + 1,
            converged=if_gain(has_stalled | promises_little, is_stuck),
        )

    def _step_taken(self, objective: Objective) -> Variables:
        moved, intended = _plus(self.trial, -1, self.best), self.length * self.direction.points
        return moved._replace(points=objective.manifold.chart().travel(moved.points, intended))

    def _backtracked(self, value: Array) -> Array:
        """The length of step to the peak of a parabola through a ``value`` that was no gain."""
        expected_gain = self.length * _dot(self.gradient, self.direction)
        peak = expected_gain / (2 * (expected_gain + self.value - value))
        return self.length * jnp.clip(jnp.nan_to_num(peak), *_BACKTRACKING_RANGE)


def _confined(objective: Objective, at: Variables, step: Variables) -> Variables:
    """Where a step leads, within the domain and the link's limits."""
    points, link = _plus(at, 1, step)
    # From a poor layout, one long step would gain by flattening the link, and never return.
    stride = 2 * _link_units(at.link)
    link = jnp.clip(link, at.link - stride, at.link + stride)
    low, high = objective.limits
    return Variables(objective.manifold.chart().confine(points), jnp.clip(link, low, high))


def _metric(
    objective: Objective, at: Variables, gradient: Variables, information: Information
) -> tuple[Map, Map]:
    """Two linear maps: dropping what pushes on the boundary, and the inverse information."""
    chart, radius = objective.manifold.chart(), objective.manifold.radius
    outward = chart.outward(at.points)
    nudge = _BOUNDARY_PROBE * radius
    gained = column_dots(chart.confine(at.points + nudge * outward) - at.points, outward)
    push = column_dots(gradient.points, outward)
    held = (gained < nudge / 2) & (push > 0)
    low, high = objective.limits
    link_held = jnp.where(gradient.link > 0, at.link >= high, at.link <= low)
    # Damping keeps a node with next to no information from leaping across the domain.
    sideways = column_norms(gradient.points - push[None] * outward)
    damping = 1 / (_LONGEST_STEP * radius)
    out = information.nodes[0] + damping * jnp.abs(push) + _TINY
    side = information.nodes[1] + damping * sideways + _TINY
    side = jnp.where(column_norms(outward) > 0.5, side, (side + information.nodes[0]) / 2)
    by_link = information.link + 2 * jnp.abs(gradient.link) / _link_units(at.link) + _TINY

    def times(
        vector: Variables, out: Array | int, side: Array | int, by_link: Array | int
    ) -> Variables:
        points, link = vector
        radial = outward * column_dots(points, outward)[None]
        points = jnp.where(held[None], 0, radial * out) + (points - radial) * side
        return Variables(points, jnp.where(link_held, 0, link * by_link))

    return (
        lambda vector: times(vector, 1, 1, 1),
        lambda vector: times(vector, 1 / out[None], 1 / side[None], 1 / by_link),
    )


def _link_units(link: Array) -> Array:
    """A sizeable change of the threshold, and of the temperature's logarithm."""
    return jnp.stack([jnp.maximum(2 * jnp.exp(link[1]), 1), jnp.ones_like(link[1])])


def _dot(first: Variables, second: Variables) -> Array:
    return (first.points * second.points).sum() + (first.link * second.link).sum()


def _times(factor: Array, vector: Variables) -> Variables:
    return Variables(factor * vector.points, factor * vector.link)


def _plus(start: Variables, factor: Array | int, step: Variables) -> Variables:
    return Variables(start.points + factor * step.points, start.link + factor * step.link)


def _where(condition: Array, chosen: Any, other: Any) -> Any:
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), chosen, other)
