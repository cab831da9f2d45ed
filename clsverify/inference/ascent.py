"""Projected L-BFGS, scaled by each node's Fisher information, one evaluation at a time."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from ..geometry.chart import column_dots, column_norms
from .objective import Information, Objective, Variables

_MEMORY = 6
_PATIENCE = 4
_SHORTEST_STEP = 1e-5


class Ascent(NamedTuple):
    """The state between evaluations. Vectors are `Variables`, flattened."""

    trial: Variables
    """Where the objective is wanted next."""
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

    def wants_information(self) -> Array:
        """It changes fast at first, and costs about as much as a gradient."""
        count = self.evaluations
        return (count == 0) | (count == 2) | (count % 12 == 6)


def begin(start: Variables) -> Ascent:
    zero, worst = jnp.zeros_like(_flat(start)), jnp.array(-jnp.inf, float)
    information = Information(jnp.zeros((2, start.points.shape[1])), jnp.zeros(2))
    history = jnp.zeros((_MEMORY, len(zero)))
    return Ascent(
        *(start, start, worst, zero, information, zero, jnp.array(1.0, float), history, history),
        *(jnp.full(_PATIENCE, worst), jnp.array(0, int), jnp.array(False, bool)),
    )


def advance(
    objective: Objective,
    state: Ascent,
    value: Array,
    gradient: Variables,
    information: Information,
    tolerance: Array,
) -> Ascent:
    """Take in the objective at ``state.trial``. Converged: `_PATIENCE` steps gain < ``tolerance``."""
    state = lax.cond(
        (value > state.value) & jnp.isfinite(_flat(gradient).sum()),
        lambda: _accept(objective, state, value, gradient, information, tolerance),
        lambda: _retreat(objective, state, value),
    )
    moved = _shaped(_flat(state.best) + state.length * state.direction, state.best)
    trial = Variables(
        objective.manifold.chart().confine(moved.points), jnp.clip(moved.link, *objective.limits)
    )
    return state._replace(trial=trial, evaluations=state.evaluations + 1)


def _accept(
    objective: Objective,
    state: Ascent,
    value: Array,
    raw_gradient: Variables,
    information: Information,
    tolerance: Array,
) -> Ascent:
    at = state.trial
    free, scale = _metric(objective, at, raw_gradient, information)
    gradient = free(_flat(raw_gradient))
    step, change = _flat(at) - _flat(state.best), state.gradient - gradient
    useful = _dot(step, change) > 1e-3 * jnp.abs(_dot(step, state.gradient))
    steps, changes = (
        jnp.where(useful, jnp.vstack([new, old[:-1]]), old)
        for new, old in ((step, state.steps), (change, state.changes))
    )
    direction = free(_two_loops(gradient, steps, changes, scale))
    promised = _dot(gradient, direction)
    direction = jnp.where(promised > 0, direction, scale(gradient))
    converged = (value - state.recent[0] < tolerance) | (jnp.abs(promised) < tolerance / 16)
    return Ascent(
        *(at, at, value, gradient, information, direction, jnp.array(1.0, float), steps, changes),
        *(jnp.append(state.recent[1:], value), state.evaluations, converged),
    )


def _retreat(objective: Objective, state: Ascent, value: Array) -> Ascent:
    """Shorten the step to a parabola's peak; after two failures, forget the curvature too."""
    promised = state.length * _dot(state.gradient, state.direction)
    peak = promised / (2 * (promised + state.value - value))
    length = state.length * jnp.clip(jnp.nan_to_num(peak), 0.1, 0.5)
    forget = (length < 0.01) & (_dot(state.steps[0], state.changes[0]) > 0)
    gradient = _shaped(state.gradient, state.best)
    _, scale = _metric(objective, state.best, gradient, state.information)
    return state._replace(
        direction=jnp.where(forget, scale(state.gradient), state.direction),
        length=jnp.where(forget, 0.25, length),
        steps=jnp.where(forget, 0, state.steps),
        converged=(length < _SHORTEST_STEP) & jnp.isfinite(state.value),
    )


def _metric(objective: Objective, at: Variables, gradient: Variables, information: Information):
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
    by_link = information.link + 2 * jnp.abs(gradient.link) + 1e-12

    def divide(vector: Array, out: Array, side: Array | int, by_link: Array) -> Array:
        points, link = _shaped(vector, at)
        radial = outward * column_dots(points, outward)
        points = jnp.where(held, 0, radial / out) + (points - radial) / side
        return _flat(Variables(points, jnp.where(link_held, 0, link / by_link)))

    return (
        lambda vector: divide(vector, 1, 1, 1),
        lambda vector: divide(vector, out, side, by_link),
    )


def _two_loops(gradient: Array, steps: Array, changes: Array, scale) -> Array:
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
