"""A graph and a starting layout, as a chain's target and first state."""

import math
from collections.abc import Collection

import numpy as np

from ..._jax.tiles import padded
from ...geometry.manifold import unit_rows
from ...geometry.positions import project
from ...models.links import needs_positive_threshold
from ...models.space import LatentSpace
from ..rounding import working_dtypes
from .blocks import LEVELS
from .chain import State, Target
from .metropolis import Model, Precision
from .prior import (
    CLUSTERS,
    DEPTH,
    LOG_SHAPE,
    LOG_SPREAD,
    LOG_TEMPERATURE,
    PARAMETERS,
    THRESHOLD,
    Configuration,
    Prior,
    has_clusters,
    is_ball,
    log_shares,
)


def padded_size(n: int) -> int:
    """One of few sizes, as each is compiled: 64, 128, 192, 256, 384, 512, 768, …"""
    step = max(64, 2 ** (max(1, n - 1).bit_length() - 2))
    return -(-n // step) * step


def precision_for(space: LatentSpace) -> Precision:
    """Float32 wherever its rounding is negligible, even if the link becomes twice as sharp."""
    features, distances = working_dtypes(space, 2 * float(np.finfo("float32").eps))
    return Precision(features, distances)


def make_target(
    space: LatentSpace, labels: np.ndarray, groups: np.ndarray, prior: Prior, free: Collection[str]
) -> Target:
    n = len(labels)
    size = padded_size(n)
    if not free:
        # A link that is held may lie so far out in the prior that rounding would swamp the rest.
        prior = prior._replace(log_odds=(0.0, math.inf))
    least = np.full(PARAMETERS, -np.inf)
    if needs_positive_threshold(space.link):
        least[THRESHOLD] = 0
    ridge = np.zeros(PARAMETERS)
    if space.manifold.curvature == -1 and "threshold" in free:
        # Moving every node outward by 1 adds about 2 to every distance.
        ridge[DEPTH], ridge[THRESHOLD] = -space.manifold.dim / 2, 2
    model = Model(space.manifold, space.link, padded(labels, (size, size)), np.array(n))
    return Target(model, prior, padded(groups, (LEVELS, size)), least, ridge)


def inner_layout(space: LatentSpace, positions: np.ndarray) -> np.ndarray:
    """The layout with no node at the origin or on the boundary, where the prior has no density."""
    manifold = space.manifold
    x = project(manifold, positions)
    if not is_ball(manifold):
        return x
    lengths = np.linalg.norm(x, axis=1, keepdims=True)
    directions = unit_rows(np.where(lengths > 0, x, np.ones_like(x)))
    return directions * lengths.clip(1e-6 * manifold.extent, (1 - 1e-4) * manifold.extent)


def first_state(target: Target, positions: np.ndarray, free: Collection[str]) -> State:
    manifold, link, n = target.model.manifold, target.model.link, len(positions)
    size = target.groups.shape[1]
    log_shape = depth = 0.0
    if is_ball(manifold):
        # For large b, a·ln v has Gumbel's law.
        shares = np.asarray(log_shares(manifold, np.linalg.norm(positions, axis=1)))
        shape = np.clip(math.pi / math.sqrt(6) / (shares.std() + 1e-9), 0.1, 5)
        log_shape, depth = math.log(shape), -shares.mean() - np.euler_gamma / shape
    unit = 2 * link.temperature
    of_link = link.threshold, math.log(link.temperature)
    parameters = np.array([log_shape, depth, 0, target.prior.log_spread[0], *of_link])
    by_group = np.lexsort(target.groups[:, :n])
    centres = positions[by_group[np.linspace(0, n, CLUSTERS, endpoint=False).astype(int)]].T
    points = np.vstack([positions, np.repeat(positions[:1], size - n, axis=0)]).T
    steps = unit / np.sqrt([np.bincount(groups[:n])[groups] for groups in target.groups])
    scales = np.zeros(PARAMETERS)
    if is_ball(manifold):
        scales[[LOG_SHAPE, DEPTH]] = 1
    if has_clusters(manifold):
        scales[LOG_SPREAD] = 1
    if "threshold" in free:
        scales[THRESHOLD] = unit
    if "temperature" in free:
        scales[LOG_TEMPERATURE] = 1
    factor = np.diag(scales / n)
    # The last two rows are for whole clusters.
    log_steps = np.log(np.vstack([steps, steps[1:2]])).repeat(2, axis=0)
    return State(Configuration(points, centres, parameters), np.zeros(()), log_steps, factor)
