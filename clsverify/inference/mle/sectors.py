"""A random rearrangement of whole sectors of the hyperbolic disc.

Clusters in the wrong order round the disc cannot pass each other one node at a time.
"""

import numpy as np

_FEWEST_NODES = 12
"""In the stretch of the circle from which the cuts are drawn."""


def rearranged_sectors(positions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Reflect one sector, or exchange two neighbouring ones and reflect at most one of them."""
    n, turn = len(positions), 2 * np.pi
    angles = np.arctan2(positions[:, 1], positions[:, 0])
    ordered = np.sort(angles)
    gaps = (ordered - np.roll(ordered, 1)) % turn
    length = int(np.exp(rng.uniform(np.log(min(_FEWEST_NODES, n)), np.log(2 * n))))
    stretch = (rng.integers(n) + np.arange(min(max(length, 3), n))) % n
    # Clusters end at wide gaps.
    weights = np.sqrt(gaps[stretch]) + 1e-9
    cuts = stretch[np.sort(rng.choice(len(stretch), 3, replace=False, p=weights / weights.sum()))]
    origin, middle, end = ordered[cuts] - gaps[cuts] / 2
    angles, middle, end = ((each - origin) % turn for each in (angles, middle, end))
    first, second = angles < middle, (angles >= middle) & (angles < end)
    move = rng.integers(4)
    if move in (0, 1):
        angles[first] = middle - angles[first]
    if move == 2:
        angles[second] = middle + end - angles[second]
    if move != 0:
        angles[first] += end - middle
        angles[second] -= middle
    angles += origin
    radii = np.linalg.norm(positions, axis=1, keepdims=True)
    return radii * np.column_stack([np.cos(angles), np.sin(angles)])
