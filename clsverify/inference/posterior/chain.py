"""One chain of Metropolis-within-Gibbs, which tunes its steps during a tempered warm-up."""

import functools
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from ..._jax.fusion import native
from ...geometry.manifold import Manifold
from . import proposals
from .blocks import LEVELS, Blocks, entry, gather, link_blocks, with_entry
from .hierarchy import (
    UNCLUSTERED,
    first_members,
    member_log_densities,
    of_own_cluster,
    update_hierarchy,
)
from .metropolis import Model, Precision, sweep
from .noise import CLUSTER_LEVEL, RESCALE, TURN, Noise, SweepNoise
from .prior import (
    CLUSTERS,
    DEPTH,
    Configuration,
    Prior,
    equal_area_extent,
    has_clusters,
    is_ball,
    is_inside,
    node_log_densities,
    radial_log_densities,
)

_ACCEPTANCE = 0.35
"""About the best rate for a step in one dimension whose length is seldom near 0."""
_RESCALE_ACCEPTANCE = 0.25
_RESCALE_RATE = 2.0
"""One factor learns all the rescaling's directions from one verdict an iteration, so must hurry."""


class Target(NamedTuple):
    """All that is the same throughout a chain."""

    model: Model
    prior: Prior
    groups: Any
    """(LEVELS, size): the number of each node's group, in each fixed partition."""
    least: Any
    """Lower limits on the parameters."""
    ridge: Any
    """A change of the parameters that hardly changes the likelihood, or zeros."""


class State(NamedTuple):
    at: Configuration
    gain: Any
    """The log-likelihood less that of the start."""
    log_steps: Any
    """The logarithm of each node's step as a leader: two rows a level, for sliding and turning."""
    factor: Any
    """A square root of the rescaling's covariance, with zero rows for what it must not change."""


@functools.partial(native, static=("precision",))
def advance(
    target: Target, state: State, noise: Noise, *, precision: Precision
) -> tuple[State, tuple[Configuration, Array]]:
    """The state after a batch of iterations, and the configuration and the gain after each."""
    model = target.model
    real = jnp.arange(len(model.labels)) < model.nodes

    def iterate(state: State, noise: Noise) -> tuple[State, tuple[Configuration, Array]]:
        at, members = update_hierarchy(
            model.manifold, target.prior, state.at, real, noise.hierarchy
        )

        def step(state: State, drawn: SweepNoise) -> tuple[State, None]:
            return _sweep(target, state, members, noise, drawn, precision), None

        state, _ = lax.scan(step, state._replace(at=at), noise.sweeps)
        return state, (state.at, state.gain)

    return lax.scan(iterate, state, noise)


def _sweep(
    target: Target,
    state: State,
    members: Array,
    noise: Noise,
    drawn: SweepNoise,
    precision: Precision,
) -> State:
    model, at = target.model, state.at
    rescaling = drawn.kind == RESCALE
    blocks = link_blocks(_groups(target, members, drawn), noise.order, model.nodes)
    row = 2 * drawn.level + jnp.where(drawn.kind == TURN, 1, 0)
    log_steps = entry(state.log_steps, row)
    on_ridge = noise.along_ridge * target.ridge[DEPTH] != 0
    adapted = (state.factor * noise.direction[None]).sum(axis=1)
    change = jnp.where(on_ridge, noise.along_ridge * target.ridge, adapted)
    lengths = drawn.lengths * jnp.exp(log_steps)
    proposed, ratios = lax.cond(
        rescaling,
        lambda: _rescaled(target, at, members, change),
        lambda: _moved(model.manifold, at, members, blocks, lengths, noise.anchors, drawn),
    )
    leads = blocks.leaders == jnp.arange(len(members))
    margins = ratios + jnp.where(leads, drawn.exponentials, 0)
    moved, gain = sweep(model, at, proposed, blocks, margins, noise.heat, precision)
    accepted = moved.astype(float)
    # An empty cluster has no first member, and moves only in a rescaling.
    carried = gather(jnp.append(moved, rescaling & moved[0]), first_members(members))

    # Robbins and Monro's rule for the steps, and Vihola's (Stat. Comput. 22, 2012) for the factor.
    tried = (drawn.kind <= TURN) & ((drawn.level != CLUSTER_LEVEL) | (members != UNCLUSTERED))
    log_steps += jnp.where(tried, noise.rate * (accepted - _ACCEPTANCE), 0)
    log_steps = jnp.minimum(log_steps, jnp.log(_longest_step(model.manifold, drawn.kind)))
    growth = _RESCALE_RATE * noise.rate * (accepted[0] - _RESCALE_ACCEPTANCE)
    update = adapted[:, None] * noise.direction[None] / (noise.direction**2).sum()
    return State(
        Configuration(
            jnp.where(moved[None], proposed.points, at.points),
            jnp.where(carried[None], proposed.centres, at.centres),
            jnp.where(moved[0], proposed.parameters, at.parameters),
        ),
        state.gain + gain,
        with_entry(state.log_steps, log_steps, row),
        state.factor + jnp.where(rescaling & ~on_ridge, growth, 0) * update,
    )


def _groups(target: Target, members: Array, drawn: SweepNoise) -> Array:
    """Each node's block. Unless nodes move singly, a cluster is all in its first member's."""
    groups = entry(target.groups, drawn.level % LEVELS)
    if has_clusters(target.model.manifold):
        whole = of_own_cluster(gather(groups, first_members(members)), members)
        groups = jnp.where((drawn.level > 0) & (members != UNCLUSTERED), whole, groups)
    return jnp.where(drawn.kind == RESCALE, 0, groups)


def _moved(
    manifold: Manifold,
    at: Configuration,
    members: Array,
    blocks: Blocks,
    lengths: Array,
    anchors: Array,
    drawn: SweepNoise,
) -> tuple[Configuration, Array]:
    """A proposal for blocks, and each node's share of its log-ratio without the likelihood."""
    size, points, pivots = len(members), at.points, blocks.leaders
    firsts = first_members(members)
    if has_clusters(manifold):
        # A centre is carried as one more point of its cluster's block.
        points = jnp.concatenate([points, at.centres], axis=1)
        pivots = jnp.concatenate([pivots, gather(pivots, firsts)])
        anchors = jnp.pad(anchors, ((0, 0), (0, CLUSTERS)))
    step = proposals.Step(gather(lengths, pivots), drawn.plane, pivots)
    moved, jacobians = lax.switch(
        drawn.kind,
        [
            lambda: proposals.slide(manifold, points, step),
            lambda: proposals.turn(manifold, points, step),
            lambda: proposals.flip(manifold, points, step),
            lambda: proposals.jump(manifold, points, step, anchors),
        ],
    )
    proposed = at._replace(points=moved[:, :size])
    if not is_ball(manifold):
        return proposed, jacobians
    jacobians = jnp.where(is_inside(manifold, moved), jacobians, -jnp.inf)

    def alone() -> tuple[Configuration, Array]:
        before, after = (node_log_densities(manifold, each) for each in (at, proposed))
        return proposed, jacobians[:size] + after - before

    def with_centres() -> tuple[Configuration, Array]:
        both = proposed._replace(centres=moved[:, size:])
        before, after = (member_log_densities(manifold, each, members) for each in (at, both))
        of_centres = jacobians[size:] + radial_log_densities(manifold, both.centres, at.parameters)
        of_centres -= radial_log_densities(manifold, at.centres, at.parameters)
        is_first = of_own_cluster(firsts, members) == jnp.arange(size)
        ratios = jacobians[:size] + after - before
        ratios += jnp.where(is_first, of_own_cluster(of_centres, members), 0)
        # A node in no cluster has its turns when nodes move singly.
        passed = (drawn.level == CLUSTER_LEVEL) & (members == UNCLUSTERED)
        return both, jnp.where(passed, -jnp.inf, ratios)

    return lax.cond(drawn.level > 0, with_centres, alone) if has_clusters(manifold) else alone()


def _rescaled(
    target: Target, at: Configuration, members: Array, change: Array
) -> tuple[Configuration, Array]:
    """The same for the rescaling, whose one block holds every node."""
    manifold, prior = target.model.manifold, target.prior
    proposed = proposals.rescale(manifold, at, members, change)
    ratio = prior.log_density(proposed.parameters) - prior.log_density(at.parameters)
    ratio += jnp.where(proposed.parameters > target.least, 0.0, -jnp.inf).min()
    if has_clusters(manifold):
        ratio += jnp.where(is_inside(manifold, proposed.centres), 0.0, -jnp.inf).min()
    ratios = jnp.where(jnp.arange(len(members)) == 0, ratio, 0)
    if is_ball(manifold):
        ratios = jnp.where(is_inside(manifold, proposed.points), ratios, -jnp.inf)
    return proposed, ratios


def _longest_step(manifold: Manifold, kind: Array) -> Array:
    """A node that any step suits, as an isolated one may, must not lengthen it for ever."""
    if not is_ball(manifold):
        return jnp.asarray(manifold.radius)
    return jnp.where(kind == TURN, equal_area_extent(manifold), manifold.radius)
