"""Langevin dynamics that cool as they go, to lift a layout out of a poor local optimum.

This is the simulated annealing of Geman and Hwang (1986), with momentum.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from ...geometry.chart import column_dots
from .objective import Information, Objective, Variables

_STEP, _MOMENTUM = 0.3, 0.7
"""The step is a share of Newton's, and stays stable when all nodes move together."""
_LAST_TEMPERATURE = 0.05
_INFORMATION_PERIOD = 16
"""Steps between measurements of the information, which costs about as much as a gradient."""
_PRIOR_SPREAD = 1 / 3
"""In radii of the domain: how far a node with no information is from where it belongs."""
_STRIDE = 7919
"""A prime, so that each step reads the table of noise from a new place."""


class Schedule(NamedTuple):
    steps: int
    temperature: float
    """At the start. At temperature 1 the dynamics sample the posterior under a flat prior."""
    smoothing_decay: float
    """The factor by which each step shrinks the smoothing."""
    noise: Array
    """Standard normal numbers, more than one step needs."""


class Langevin(NamedTuple):
    """The state between evaluations; it is driven as `lbfgs.LBFGS` is."""

    trial: Variables
    smoothing: Array
    velocity: Array
    information: Information
    evaluations: Array
    converged: Array

    @classmethod
    def begin(cls, start: Variables, smoothing: Array) -> "Langevin":
        still, zero = jnp.zeros_like(start.points), jnp.array(0, int)
        return cls(start, smoothing, still, Information.empty(start), zero, jnp.array(False, bool))

    def wants_information(self) -> Array:
        return self.evaluations % _INFORMATION_PERIOD == 0

    def resumed(self) -> "Langevin":
        return self

    def outcome(self) -> tuple[Variables, Array]:
        return self.trial, jnp.array(jnp.nan)

    def advance(
        self,
        objective: Objective,
        value: Array,
        gradient: Variables,
        information: Information,
        schedule: Schedule,
    ) -> "Langevin":
        chart, points = objective.manifold.chart(), self.trial.points
        outward = chart.outward(points)
        # A node's mass is its information, and at least that of not knowing where it is.
        mobility = 1 / (information.nodes + (_PRIOR_SPREAD * objective.manifold.radius) ** -2)

        def scaled(vector: Array, factors: Array) -> Array:
            radial = outward * column_dots(vector, outward)[None]
            return radial * factors[:1] + (vector - radial) * factors[1:]

        done = self.evaluations.astype(float) / schedule.steps
        temperature = schedule.temperature + (_LAST_TEMPERATURE - schedule.temperature) * done
        offset = self.evaluations * _STRIDE % (len(schedule.noise) - points.size)
        noise = lax.dynamic_slice_in_dim(schedule.noise, offset, points.size).reshape(points.shape)
        kick = scaled(noise, jnp.sqrt(2 * _STEP * (1 - _MOMENTUM) * temperature * mobility))
        pull = scaled(gradient.points, _STEP * mobility)
        intended = points + _MOMENTUM * self.velocity + pull + kick
        moved = chart.confine(intended)
        velocity = chart.travel(moved - points, intended - points)
        return self._replace(
            trial=self.trial._replace(points=moved),
            smoothing=self.smoothing * schedule.smoothing_decay,
            velocity=velocity,
            information=information,
            evaluations=self.evaluations + 1,
        )
