"""Projected L-BFGS, scaled by each node's Fisher information, one evaluation at a time."""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from ...geometry.chart import column_dots, column_norms
from .objective import Information, Objective, Variables

_MEMORY = 6
_PATIENCE = 4
_SHORTEST_STEP = 1e-5

Map = Callable[[Array], Array]


class LBFGS(NamedTuple):
    """The state between evaluations. Vectors are `Variables`, flattened."""

    trial: Variables
    """Where the objective is wanted next."""
    smoothing: Array
    best: Variables
    value: Array
    gradient: Array
    information: Information
    direction: Array
    length: Array
    steps: Array
    changes: Array
    recent: Array
    """The last few values, oldest first."""
    evaluations: Array
    converged: Array

    @classmethod
    def begin(cls, start: Variables, smoothing: Array) -> "LBFGS":
        zero, worst = jnp.zeros_like(_flat(start)), jnp.array(-jnp.inf, float)
        history = jnp.zeros((_MEMORY, len(zero)))
        return cls(
            trial=start,
            smoothing=smoothing,
            best=start,
            value=worst,
            gradient=zero,
            information=Information.empty(start),
            direction=zero,
            length=jnp.array(1.0, float),
            steps=history,
            changes=history,
            recent=jnp.full(_PATIENCE, worst),
            evaluations=jnp.array(0, int),
            converged=jnp.array(False, bool),
        )

    def wants_information(self) -> Array:
        """It costs about as much as a gradient, and changes slowly."""
        return (self.evaluations == 0) | (self.evaluations % 16 == 6)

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
        state = self._replace(information=information, evaluations=self.evaluations + 1)
        state = lax.cond(
            (value > self.value) & jnp.isfinite(_flat(gradient).sum()),
            lambda: state._accept(objective, value, gradient, tolerance),
            lambda: state._backtrack(objective, value),
        )
        points, link = _shaped(_flat(state.best) + state.length * state.direction, state.best)
        confine = objective.manifold.chart().confine
        # From a poor layout, one long step would gain by flattening the link, and never return.
        stride = 2 * _link_units(state.best.link)
        link = jnp.clip(link, state.best.link - stride, state.best.link + stride)
        return state._replace(trial=Variables(confine(points), jnp.clip(link, *objective.limits)))

    def _accept(
        self, objective: Objective, value: Array, raw: Variables, tolerance: Array
    ) -> "LBFGS":
        free, scale = _metric(objective, self.trial, raw, self.information)
        gradient = free(_flat(raw))
        moved = _shaped(_flat(self.trial) - _flat(self.best), self.best)
        intended = _shaped(self.length * self.direction, self.best)
        travel = objective.manifold.chart().travel(moved.points, intended.points)
        step, change = _flat(moved._replace(points=travel)), self.gradient - gradient
        useful = _dot(step, change) > 1e-3 * jnp.abs(_dot(step, self.gradient))
        steps, changes = (
            jnp.where(useful, jnp.vstack([new, old[:-1]]), old)
            for new, old in ((step, self.steps), (change, self.changes))
        )
        direction = free(_two_loops(gradient, steps, changes, scale))
        expected_gain = _dot(gradient, direction)
        return self._replace(
            best=self.trial,
            value=value,
            gradient=gradient,
            direction=jnp.where(expected_gain > 0, direction, scale(gradient)),
            length=jnp.ones_like(self.length),
            steps=steps,
            changes=changes,
            recent=jnp.append(self.recent[1:], value),
            converged=(value - self.recent[0] < tolerance)
            | (jnp.abs(expected_gain) < tolerance / 16),
        )

    def _backtrack(self, objective: Objective, value: Array) -> "LBFGS":
        """Shorten the step to a parabola's peak; once it is very short, forget the curvature."""
        expected_gain = self.length * _dot(self.gradient, self.direction)
        peak = expected_gain / (2 * (expected_gain + self.value - value))
        length = self.length * jnp.clip(jnp.nan_to_num(peak), 0.1, 0.5)
        forget = (length < 0.01) & (_dot(self.steps[0], self.changes[0]) > 0)
        _, scale = _metric(
            objective, self.best, _shaped(self.gradient, self.best), self.information
        )
        return self._replace(
            direction=jnp.where(forget, scale(self.gradient), self.direction),
            length=jnp.where(forget, 0.25, length),
            steps=jnp.where(forget, 0, self.steps),
            converged=(length < _SHORTEST_STEP) & jnp.isfinite(self.value),
        )


def _metric(
    objective: Objective, at: Variables, gradient: Variables, information: Information
) -> tuple[Map, Map]:
    """Two linear maps: dropping what pushes on the boundary, and the inverse information."""
    chart, radius = objective.manifold.chart(), objective.manifold.radius
    outward = chart.outward(at.points)
    nudge = 1e-7 * radius
    gained = column_dots(chart.confine(at.points + nudge * outward) - at.points, outward)
    push = column_dots(gradient.points, outward)
    held = (gained < nudge / 2) & (push > 0)
    low, high = objective.limits
    link_held = jnp.where(gradient.link > 0, at.link >= high, at.link <= low)
    # Damping keeps a node with next to no information from leaping across the domain.
    sideways = column_norms(gradient.points - push * outward)
    out, side = information.nodes + jnp.stack([jnp.abs(push), sideways]) * 4 / radius + 1e-12
    side = jnp.where(column_norms(outward) > 0.5, side, (side + information.nodes[0]) / 2)
    by_link = information.link + 2 * jnp.abs(gradient.link) / _link_units(at.link) + 1e-12

    def divide(vector: Array, out: Array | int, side: Array | int, by_link: Array | int) -> Array:
        points, link = _shaped(vector, at)
        radial = outward * column_dots(points, outward)
        points = jnp.where(held, 0, radial / out) + (points - radial) / side
        return _flat(Variables(points, jnp.where(link_held, 0, link / by_link)))

    return (
        lambda vector: divide(vector, 1, 1, 1),
        lambda vector: divide(vector, out, side, by_link),
    )


def _link_units(link: Array) -> Array:
    """A sizeable change of the threshold, and of the temperature's logarithm."""
    return jnp.stack([jnp.maximum(2 * jnp.exp(link[1]), 1), jnp.ones_like(link[1])])


def _two_loops(gradient: Array, steps: Array, changes: Array, scale: Map) -> Array:
    """Nocedal's recursion; the newest pair is first, and unused pairs are zero."""
    curvatures = _dot(steps, changes)
    weights = jnp.where(curvatures > 0, 1 / curvatures, 0)

    def backward(vector: Array, pair: tuple) -> tuple[Array, Array]:
        step, change, weight = pair
        share = weight * _dot(step, vector)
        return vector - share * change, share

    def forward(vector: Array, pair: tuple) -> tuple[Array, None]:
        step, change, weight, share = pair
        return vector + (share - weight * _dot(change, vector)) * step, None

    vector, shares = lax.scan(backward, gradient, (steps, changes, weights))
    size = jnp.where(curvatures[0] > 0, curvatures[0] / _dot(changes[0], scale(changes[0])), 1)
    vector = jnp.clip(size, 0.02, 2) * scale(vector)
    return lax.scan(forward, vector, (steps, changes, weights, shares), reverse=True)[0]


def _dot(first: Array, second: Array) -> Array:
    return (first * second).sum(axis=-1)


def _flat(variables: Variables) -> Array:
    return jnp.concatenate([variables.points.ravel(), variables.link])


def _shaped(vector: Array, like: Variables) -> Variables:
    return Variables(vector[:-2].reshape(like.points.shape), vector[-2:])
