"""Annealing on a finite set of sites, where a node can cross the domain in one move.

Under a weak signal each node has several good places, far apart. Small steps seldom get from one
to another, but a Gibbs sweep weighs them all at once.
"""

import numpy as np

from .dyads import Dyads

_GROUPS = 4
"""Nodes move a group at a time: if all moved at once, neighbours would only swap places."""


def gibbs_sweeps(
    dyads: Dyads,
    logits: np.ndarray,
    softplus: np.ndarray,
    places: np.ndarray,
    temperatures: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Each node's site after one sweep at each temperature, from ``places``.

    ``logits`` and their ``softplus`` are (sites, sites). A node goes to a site with probability
    proportional to its likelihood there, to the power 1/temperature.
    """
    places = places.copy()
    pulls, pushes = logits[places], softplus[places]
    for temperature in temperatures.astype(logits.dtype):
        for group in np.array_split(rng.permutation(dyads.n), min(_GROUPS, dyads.n)):
            scores = dyads.times_edges(pulls, group) - dyads.times_observed(pushes, group)
            scores -= scores.max(axis=1, keepdims=True)
            # Weights below exp(−30) never matter, and far smaller ones are slow to compute.
            weights = np.exp(np.maximum(scores / temperature, -30)).cumsum(axis=1)
            drawn = weights[:, -1:] * rng.random((len(group), 1), np.float32)
            places[group] = (weights >= drawn).argmax(axis=1)
            pulls[group], pushes[group] = logits[places[group]], softplus[places[group]]
    return places
