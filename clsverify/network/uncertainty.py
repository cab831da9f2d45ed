"""How far each node, and the link, may be from the maximum-likelihood fit."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..geometry.alignment import align
from ..geometry.manifold import Manifold, unit_rows
from ..geometry.positions import distances_between
from ..inference.posterior.diagnostics import MAX_R_HAT, MIN_ESS
from ..inference.posterior.sampler import Posterior
from ..models.graphs import edge_list
from ..models.space import LatentSpace
from .graph import Network

_ALIGNED_DRAWS = 100
"""They give the chance of lying within a 90% radius to about 0.03."""


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class NetworkPosterior:
    """What the posterior says of a fit, if its model is true.

    Attributes
    ----------
    draws : Posterior
        The chains.
    nodes : DataFrame
        Each ``node`` with its ``degree``, and the distances from its fitted position within which
        its true one lies with probability 0.5 (``median``) and 0.9 (``q90``), after the isometry
        that best aligns the layouts. In hyperbolic space also the median ``radial_error``, and
        the median ``angular_error`` in degrees.
    link : DataFrame
        Each free ``quantity`` of the link, with its ``mle``, its posterior ``median``, and the
        ``low`` and ``high`` ends of its central 90% interval.
    diagnostics : DataFrame
        ``quantity``, ``r_hat`` and ``ess``.
    converged : bool
        Whether every R̂ is at most 1.05, and every effective sample size at least 100.
    notes : tuple of str
        The findings, in sentences.
    """

    draws: Posterior
    nodes: pd.DataFrame
    link: pd.DataFrame
    diagnostics: pd.DataFrame
    converged: bool
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<NetworkPosterior: {' '.join(self.notes)}>"


def summarise(network: Network, positions: np.ndarray, draws: Posterior) -> NetworkPosterior:
    """The tables of a posterior whose chains started from the fit with these ``positions``."""
    space = draws.space
    errors = [displacements(space, x, positions) for _, x in draws.models(_ALIGNED_DRAWS)]
    nodes = node_table(network, errors)
    link = pd.DataFrame(
        [
            (key, getattr(space.link, key), *np.quantile(getattr(draws, key), [0.5, 0.05, 0.95]))
            for key in draws.free
        ],
        columns=["quantity", "mle", "median", "low", "high"],
    )
    notes = [_mixing_note(draws)]
    notes += [
        f"The {row.quantity} is {row.median:.3g}, with a 90% interval from {row.low:.3g} to "
        f"{row.high:.3g}; maximum likelihood gives {row.mle:.3g}."
        for row in link.itertuples()
    ]
    notes.append(radius_note(network, space.manifold, positions, nodes))
    return NetworkPosterior(draws, nodes, link, draws.diagnostics, draws.converged, tuple(notes))


def displacements(space: LatentSpace, x: np.ndarray, target: np.ndarray) -> dict[str, np.ndarray]:
    """Each node's error after alignment; none if the manifold gives no isometries."""
    if type(space.manifold).translate is Manifold.translate:
        return {}
    x = align(space, x, target)
    errors = {"median": distances_between(space.manifold, x, target)}
    if space.manifold.curvature == -1:
        errors["radial_error"] = np.abs(np.linalg.norm(x, axis=1) - np.linalg.norm(target, axis=1))
        cosines = (unit_rows(x) * unit_rows(target)).sum(axis=1)
        errors["angular_error"] = np.degrees(np.arccos(cosines.clip(-1, 1)))
    return errors


def node_table(network: Network, layouts: Sequence[dict[str, np.ndarray]]) -> pd.DataFrame:
    """The quantiles of each node's `displacements` over at least nine layouts."""
    table = pd.DataFrame({"node": network.names, "degree": network.degrees})
    for name in layouts[0]:
        errors = [each[name] for each in layouts]
        table[name] = np.median(errors, axis=0)
        if name == "median":
            # One more layout then falls within it with probability 0.9, however few there are.
            table["q90"] = np.quantile(errors, 0.9, axis=0, method="weibull")
    return table


def radius_note(
    network: Network, manifold: Manifold, positions: np.ndarray, nodes: pd.DataFrame
) -> str:
    if "q90" not in nodes:
        return "Positions have no uncertainty here, as the manifold has no translate method."
    lengths = distances_between(manifold, *positions[edge_list(network.adjacency).T])
    note = (
        f"The median node's 90% radius is {nodes['q90'].median():.3g}; the median edge is "
        f"{np.median(lengths):.3g} long."
    )
    if "angular_error" in nodes:
        note += (
            " Far from the centre a small angle is a long way: the median errors are "
            f"{nodes['radial_error'].median():.2g} in radius and "
            f"{nodes['angular_error'].median():.2g}° in angle."
        )
    return note


def _mixing_note(draws: Posterior) -> str:
    r_hat, ess = draws.diagnostics["r_hat"].max(), draws.diagnostics["ess"].min()
    note = (
        f"Posterior: {len(draws.loglik)} chains of {draws.iterations:,} iterations; the largest R̂ "
        f"is {r_hat:.2f}, and the least effective sample size {ess:.0f}."
    )
    if not draws.converged:
        note += (
            f" The chains have not mixed (that takes {MAX_R_HAT} and {MIN_ESS}), so the intervals "
            "and radii are rough; more --iterations may help."
        )
    return note
