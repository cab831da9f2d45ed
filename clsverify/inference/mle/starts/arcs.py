"""Reordering segments of a ring, by reversing and exchanging neighbouring runs of them.

These are the 2-opt and Or-opt moves of the travelling salesman's problem, tried on many disjoint
arcs at once. They lower Σ count·ln(1 + (length/scale)²) over the edges, which is the edges' share
of the hyperbolic model's log-likelihood when the nodes are evenly spread.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter1d

_COOLING_SHARE = 0.77
"""Of the trials. The rest take only gains, and so undo the losses that did not pay."""


class Edges(NamedTuple):
    """Edges between points of a ring whose circumference is the number of nodes."""

    first: np.ndarray
    second: np.ndarray
    scale: np.ndarray
    """The length up to which such an edge is likely."""
    multiplicity: np.ndarray


def wrapped(gaps: np.ndarray, circumference: float) -> np.ndarray:
    """The shorter way round, with its sign."""
    return gaps - circumference * np.rint(gaps / circumference)


def centres(order: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """The middle of each segment, when they are laid end to end in this order."""
    laid, middles = widths[order], np.empty(len(order))
    middles[order] = laid.cumsum() - laid / 2
    return middles


def rearranged(
    places: np.ndarray,
    widths: np.ndarray,
    edges: Edges,
    segments: int,
    trials: int,
    longest_arc: float,
    temperature: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """New places for the points, after cutting the ring into so many ``segments`` and moving them.

    The cuts are where the fewest short edges pass, since a wrong join is such a place.
    """
    circumference, order = widths.sum(), np.argsort(places)
    is_start = _weakest_gaps(places, order, edges, segments, circumference, rng)
    first_cut = int(is_start.argmax())
    order, is_start = np.roll(order, -first_cut), np.roll(is_start, -first_cut)
    segment = np.empty(len(order), int)
    segment[order] = is_start.cumsum() - 1
    lengths, ranking = np.bincount(segment, widths), np.arange(segments)
    offsets = centres(order, widths) - centres(ranking, lengths)[segment]
    crossing = segment[edges.first] != segment[edges.second]
    ends = edges.first[crossing], edges.second[crossing]
    first, second = segment[ends[0]], segment[ends[1]]
    first_offset, second_offset = offsets[ends[0]], offsets[ends[1]]
    squared_scale, count = edges.scale[crossing] ** 2, edges.multiplicity[crossing]
    signs = np.ones(segments)

    def spread(gaps: np.ndarray) -> np.ndarray:
        return squared_scale + wrapped(gaps, circumference) ** 2

    def edge_ends(ranking: np.ndarray, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        middles = centres(ranking, lengths)
        return (
            middles[first] + signs[first] * first_offset,
            middles[second] + signs[second] * second_offset,
        )

    for trial in range(trials):
        ranking = np.roll(ranking, rng.integers(segments))
        arc_at, sources, turned = _proposal(segments, min(longest_arc, segments / 2), rng)
        arc, new_signs = np.empty(segments, int), np.empty(segments)
        arc[ranking], new_signs[ranking] = arc_at, signs[ranking] * np.where(turned, -1, 1)
        new_ranking = ranking[sources]
        (a, b), (new_a, new_b) = edge_ends(ranking, signs), edge_ends(new_ranking, new_signs)
        # Each arc's change in cost if it alone moves.
        first_arc, second_arc, arcs = arc[first], arc[second], arc_at[-1] + 1
        inside, before = first_arc == second_arc, spread(a - b)
        at_first = np.log(spread(new_a - np.where(inside, new_b, b)) / before)
        at_second = np.where(inside, 0, np.log(spread(a - new_b) / before))
        change = np.zeros(arcs)
        change += np.bincount(first_arc, count * at_first, arcs)
        change += np.bincount(second_arc, count * at_second, arcs)
        change -= (
            temperature * max(0, 1 - trial / (_COOLING_SHARE * trials)) * rng.exponential(size=arcs)
        )
        # Neighbouring arcs would spoil each other's gains.
        taken = (change < 0) & (change <= np.roll(change, 1)) & (change <= np.roll(change, -1))
        ranking = np.where(taken[arc_at], new_ranking, ranking)
        signs = np.where(taken[arc], new_signs, signs)
    return centres(ranking, lengths)[segment] + signs[segment] * offsets


def _weakest_gaps(
    places: np.ndarray,
    order: np.ndarray,
    edges: Edges,
    count: int,
    circumference: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Whether the gap before each point, in ``order``, is one of the ``count`` weakest."""
    points = len(order)
    if count == points:
        return np.ones(points, bool)
    rank = np.empty(points, int)
    rank[order] = np.arange(points)
    gaps = wrapped(places[edges.second] - places[edges.first], circumference)
    left = rank[np.where(gaps > 0, edges.first, edges.second)]
    right = rank[np.where(gaps > 0, edges.second, edges.first)]
    pull = edges.multiplicity / (np.abs(gaps) + edges.scale)
    steps = np.bincount(left, pull, points) - np.bincount(right, pull, points)
    strength = np.roll(steps.cumsum(), 1) + pull[left > right].sum()
    # Cuts side by side would be wasted on one weak place.
    window = max(1, points // count // 2)
    strength = strength * rng.uniform(0.8, 1, points)
    lowest = minimum_filter1d(strength, 2 * (window // 2) + 1, mode="wrap")
    strength = np.where(strength > lowest, strength + strength.max(), strength)
    chosen = np.zeros(points, bool)
    chosen[strength.argpartition(count)[:count]] = True
    return chosen


def _proposal(
    segments: int, longest_arc: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut the ring into random arcs, exchange two parts of each, and reverse each part or not.

    For each place: its arc, the place whose segment moves there, and whether its own is reversed.
    """
    is_start = rng.random(segments) < 1 / rng.uniform(1.5, max(longest_arc, 1.5))
    is_start[0] = True
    arc, starts = is_start.cumsum() - 1, np.flatnonzero(is_start)
    sizes = np.diff(starts, append=segments)
    index, size = np.arange(segments) - starts[arc], sizes[arc]
    split = (rng.random(len(starts)) * sizes).astype(int)[arc]
    in_head = index < split
    turned = (rng.random((2, len(starts))) < 0.5)[in_head.astype(int), arc]
    targets = np.where(
        in_head,
        np.where(turned, size - 1 - index, size - split + index),
        np.where(turned, size - 1 - index, index - split),
    )
    sources = np.empty(segments, int)
    sources[starts[arc] + targets] = np.arange(segments)
    return arc, sources, turned
