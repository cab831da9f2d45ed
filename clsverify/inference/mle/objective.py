"""The total log-likelihood with its gradient and Fisher information, on either kernel."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from ...geometry.chart import Rows, column_dots, column_norms, unit_columns
from ...geometry.manifold import Manifold
from ...models.links import Link
from .kernel import Kernel, Terms


class Variables(NamedTuple):
    """What a fit moves; also the shape of a gradient or a step."""

    points: Any
    """(m, size), in the manifold's chart."""
    link: Any
    """The threshold and the logarithm of the temperature."""


class Information(NamedTuple):
    """The diagonal of the Fisher information."""

    nodes: Array
    """(2, size): each node's outward and sideways information."""
    link: Array

    @classmethod
    def empty(cls, like: Variables) -> "Information":
        return cls(jnp.zeros((2, like.points.shape[1])), jnp.zeros(2))


class Build(NamedTuple):
    """What compiled code is specialised for."""

    dtype: str
    free_link: bool
    lanes: int
    feature_dtype: str = "float64"
    """Far-out points need more digits than the distances between them, which have ``dtype``."""


class Objective(NamedTuple):
    manifold: Manifold
    link: Link
    probes: Any
    """(2, m, size) random vectors, from which each node's two directions are made."""
    limits: Any
    """(2, 2): the least and the greatest `Variables.link`."""
    smoothing: Any
    """The length over which distance's corner at 0 is rounded."""
    edge_damping: Any = 0.0
    """Added to each edge's variance in the information, which keeps steps within its length."""

    def link_at(self, values: Any) -> Link:
        temperature: Any = jnp.exp(values[1])
        return dataclasses.replace(self.link, threshold=values[0], temperature=temperature)

    def value_and_gradient(
        self, kernel: Kernel, at: Variables, build: Build
    ) -> tuple[Array, Variables]:
        separation, logit, link = self.in_search_precision(at, build)

        def visit(own: Rows, partner: Rows, edge: Array, weight: Array) -> Terms:
            distance, backward = jax.vjp(separation, own, partner)
            log_odds, slope = jax.jvp(
                lambda d: logit(link, d), (distance,), (jnp.ones_like(distance),)
            )
            linear, tail = _log_probability(log_odds, edge, weight)
            chance = jnp.where(log_odds > 0, 1, tail) / (1 + tail)
            residual = edge.astype(chance.dtype) - weight.astype(chance.dtype) * chance
            by_link = [residual * each for each in _link_slopes(logit, link, distance, build)]
            at_own, at_partner = backward(residual * slope)
            return Terms(at_own, at_partner, [linear, *by_link], [tail])

        features, to_points = jax.vjp(self.manifold.chart().features, at.points)
        gradient, totals = kernel.sum(visit, features.astype(build.feature_dtype), build.lanes)
        return totals[0], Variables(
            to_points(gradient)[0], totals[1:] if build.free_link else jnp.zeros(2)
        )

    def information(self, kernel: Kernel, at: Variables, build: Build) -> Information:
        separation, logit, link = self.in_search_precision(at, build)
        chart = self.manifold.chart()
        features, forward = jax.linearize(chart.features, at.points)
        count, damping = len(features), jnp.asarray(self.edge_damping, build.dtype)

        def visit(own: Rows, partner: Rows, edge: Array, weight: Array) -> Terms:
            distance, backward = jax.vjp(separation, own[:count], partner[:count])
            log_odds, slope = jax.jvp(
                lambda d: logit(link, d), (distance,), (jnp.ones_like(distance),)
            )
            _, tail = _log_probability(log_odds, edge, weight)
            variance = weight.astype(tail.dtype) * tail / (1 + tail) ** 2
            variance += damping * edge.astype(tail.dtype)
            ends = [
                [
                    variance
                    * column_dots(by, end[k * count : (k + 1) * count]).astype(tail.dtype) ** 2
                    for k in (1, 2)
                ]
                for by, end in zip(backward(slope), (own, partner), strict=True)
            ]
            by_link = [variance * each**2 for each in _link_slopes(logit, link, distance, build)]
            return Terms(ends[0], ends[1], by_link)

        outward = chart.outward(at.points)
        # With no boundary, both directions are random ones along the manifold.
        inner = unit_columns(at.points) - outward
        across = [unit_columns(_without(_without(probe, outward), inner)) for probe in self.probes]
        first = jnp.where(column_norms(outward)[None] > 0.5, outward, across[0])
        directions = forward(first), forward(across[1])
        rows = jnp.vstack([features, *directions]).astype(build.feature_dtype)
        nodes, totals = kernel.sum(visit, rows, build.lanes)
        return Information(nodes, totals if build.free_link else jnp.ones(2))

    def node_scores(
        self, kernel: Kernel, at: Variables, moved: Array | None, build: Build
    ) -> Array:
        """Each node's log-likelihood, as it stands or if it alone went where ``moved`` says."""
        separation, logit, link = self.in_search_precision(at, build)
        features = self.manifold.chart().features
        rows = [features(points) for points in (moved, at.points) if points is not None]
        count = len(rows[0])

        def visit(own: Rows, partner: Rows, edge: Array, weight: Array) -> Terms:
            def score(mover: Rows, other: Rows) -> list[Array]:
                distance = separation(mover[:count], other[-count:])
                linear, tail = _log_probability(logit(link, distance), edge, weight)
                return [linear - weight.astype(tail.dtype) * jnp.log(1 + tail)]

            mine = score(own, partner)
            return Terms(mine, mine if moved is None else score(partner, own))

        return kernel.sum(visit, jnp.vstack(rows).astype(build.feature_dtype), build.lanes)[0][0]

    def in_search_precision(self, at: Variables, build: Build) -> tuple[Callable, Callable, Array]:
        """separation(first, second), logit(link values, distance), and the link's values."""
        manifold = jax.tree.map(lambda leaf: jnp.asarray(leaf, build.feature_dtype), self.manifold)
        link, smoothing = jax.tree.map(
            lambda leaf: jnp.asarray(leaf, build.dtype), (self.link, self.smoothing)
        )
        lowered = self._replace(link=link)
        # A user's formula may hold float64 constants, which would widen its result.
        return (
            lambda a, b: manifold.chart().separation(a, b, smoothing).astype(build.dtype),
            lambda values, distance: lowered.link_at(values).logit(distance).astype(build.dtype),
            at.link.astype(build.dtype),
        )


def _without(vectors: Array, units: Array) -> Array:
    """Each column of ``vectors``, less its part along that column of ``units``."""
    return vectors - units * column_dots(units, vectors)[None]


def _log_probability(log_odds: Array, edge: Array, weight: Array) -> tuple[Array, Array]:
    """edge·λ − weight·softplus(λ) = linear − weight·log1p(tail); the tail is 0 without weight."""
    edge, weight = edge.astype(log_odds.dtype), weight.astype(log_odds.dtype)
    linear = (edge - jnp.where(log_odds > 0, weight, 0)) * log_odds
    return linear, jnp.where(weight == 0, 0, jnp.exp(-jnp.abs(log_odds)))


def _link_slopes(logit: Callable, link: Array, distance: Array, build: Build) -> list[Array]:
    """The derivatives of λ by the link's two values, if they are fitted."""
    if not build.free_link:
        return []
    basis = jnp.eye(2, dtype=link.dtype)
    return [jax.jvp(lambda values: logit(values, distance), (link,), (each,))[1] for each in basis]
