"""Flat views of a fit: the plane, the Poincaré disc, or the two halves of a globe."""

from typing import NamedTuple

import numpy as np

from ..geometry.manifold import Manifold, unit_rows
from ..geometry.planar import to_poincare_disc

_STEPS = np.linspace(0, 1, 25)[:, None]
"""Along a curved edge."""
_HALF_GLOBE = np.array([1.05, 0])
_SMALL_CAP = 0.5
"""The cosine of the angle from their mean within which all nodes are drawn as one cap."""


class View(NamedTuple):
    points: np.ndarray
    """(n, 2): where each node is drawn."""
    lines: np.ndarray
    """(edges, steps, 2): points along each drawn edge."""
    circles: dict[float, str]
    """The title of each unit circle that bounds the view, by its centre's x."""
    axis_names: tuple[str, str] | None = None
    """``None`` if the view is not to scale."""


def usual_view(manifold: Manifold, positions: np.ndarray, edges: np.ndarray) -> View:
    """The view that suits the curvature, with these (m, 2) edges as geodesics where it is known."""
    if manifold.curvature == -1:
        return _poincare_disc(positions, edges)
    if manifold.curvature == 1:
        return _globe(manifold, positions, edges)
    return coordinates(manifold, positions, edges)


def coordinates(manifold: Manifold, positions: np.ndarray, edges: np.ndarray) -> View:
    """The coordinates themselves, with straight edges."""
    if manifold.dim > 2 and manifold.curvature is not None:
        points, names = _principal(positions), ("principal axis 1", "principal axis 2")
    else:
        # A manifold of unknown shape may have no rotations, so its axes are not turned.
        points, names = _principal(positions[:, :2]), ("$x_1$", "$x_2$" if manifold.dim > 1 else "")
    return View(points, points[edges], {}, names)


def _poincare_disc(positions: np.ndarray, edges: np.ndarray) -> View:
    points = to_poincare_disc(_principal(positions))
    # Geodesics are straight in Klein's disc; these steps space them evenly in Poincaré's.
    klein = 2 * points / (1 + (points**2).sum(axis=1, keepdims=True))
    chords = _between(klein, edges, (1 - np.cos(np.pi * _STEPS)) / 2)
    depths = np.sqrt(np.maximum(0, 1 - (chords**2).sum(axis=-1, keepdims=True)))
    return View(points, chords / (1 + depths), {0: "Poincaré disc"})


def _globe(manifold: Manifold, positions: np.ndarray, edges: np.ndarray) -> View:
    angles = np.linalg.norm(positions, axis=1, keepdims=True) * np.pi / manifold.extent
    unit = np.hstack([np.sin(angles) * unit_rows(positions), np.cos(angles)])
    if manifold.dim == 1:
        return View(unit, unit[edges], {0: ""})
    # The near side faces the nodes' mean.
    pole = np.linalg.svd(unit.mean(axis=0)[None])[2]
    height = unit @ pole[0] * np.copysign(1, unit.mean(axis=0) @ pole[0])
    unit = unit_rows(np.column_stack([_principal(unit @ pole[1:].T), height]))
    arcs = unit_rows(_between(unit, edges, _STEPS))
    lines = _hemispheres(arcs)
    lines[:, 1:][np.diff(arcs[..., 2] < 0, axis=1)] = np.nan
    if unit[:, 2].min() > _SMALL_CAP:
        # On the whole globe these nodes would be one blot. Near the centre, this is to scale.
        scale = np.sqrt(2) * manifold.extent / np.pi
        points, lines = (scale * (each + _HALF_GLOBE) for each in (_hemispheres(unit), lines))
        return View(points, lines, {}, ("a cap of the sphere, in an equal-area projection", ""))
    halves = {-_HALF_GLOBE[0]: "near side", _HALF_GLOBE[0]: "far side"}
    return View(_hemispheres(unit), lines, halves)


def _principal(x: np.ndarray) -> np.ndarray:
    """Two coordinates. The axes pass through the origin, so that a ball stays a disc."""
    if x.shape[1] <= 2:
        return np.pad(x, ((0, 0), (0, 2 - x.shape[1])))
    return x @ np.linalg.eigh(x.T @ x)[1][:, :-3:-1]


def _between(points: np.ndarray, edges: np.ndarray, steps: np.ndarray) -> np.ndarray:
    return points[edges[:, :1]] * (1 - steps) + points[edges[:, 1:]] * steps


def _hemispheres(unit: np.ndarray) -> np.ndarray:
    """Lambert's equal-area projection of the near side, and beside it the far side's."""
    side = np.where(unit[..., 2:] < 0, -1, 1)
    flat = unit[..., :2] / np.sqrt(1 + np.abs(unit[..., 2:]))
    flat[..., :1] *= side
    return flat - side * _HALF_GLOBE
