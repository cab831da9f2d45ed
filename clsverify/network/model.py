"""The fit of a real network: `fit_network`, and what it returns."""

import dataclasses
import time
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from .._utils.arguments import check_positive
from .._utils.errors import InputError
from ..geometry.euclidean import Euclidean
from ..geometry.sphere import Sphere
from ..models.space import LatentSpace
from .domain import UNIT_TEMPERATURE, Progress, fit_geometry
from .existence import Optimum, diagnose
from .graph import Network, node_numbers
from .io.reading import given_network
from .pairs import pair_logits
from .selection import compare_manifolds, comparison_notes, listed


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class NetworkFit:
    """A latent space model fitted to a network."""

    network: Network
    manifold: str
    space: LatentSpace
    """The domain, and the link with its fitted threshold and temperature."""
    positions: np.ndarray
    """(n, dim) normal coordinates, in the order of ``network.names``."""
    loglik: float
    """The mean over the observed dyads."""
    converged: bool
    optimum: Optimum
    """``finite``, or why the likelihood has, or may have, no maximum."""
    notes: tuple[str, ...]
    seed: int
    effort: float
    seconds: float
    comparison: pd.DataFrame | None = None
    """The table of `compare_manifolds`, if there was a choice to make."""

    def table(self) -> pd.DataFrame:
        """The columns ``node``, ``x1`` … ``xd``."""
        axes = {f"x{axis + 1}": column for axis, column in enumerate(self.positions.T)}
        return pd.DataFrame({"node": self.network.names, **axes})

    def probabilities(self, pairs: Iterable[Iterable[Any]]) -> np.ndarray:
        """The fitted probability of an edge for each pair of names; 0 for a node with itself."""
        numbers = node_numbers(self.network.names, pairs)
        chances = special.expit(pair_logits(self.space, self.positions, numbers))
        return np.where(numbers[:, 0] == numbers[:, 1], 0, chances)

    def describe(self) -> str:
        """The model and its likelihood, in one line."""
        domain, link = self.space.manifold, self.space.link
        return (
            f"{self.manifold}, dim {domain.dim}, radius {domain.radius:.4g}, threshold "
            f"{link.threshold:.4g}, temperature {link.temperature:.3g}; log-likelihood "
            f"{self.loglik * self.network.dyads:,.2f} ({self.loglik:.5g} per dyad)"
        )

    def __repr__(self) -> str:
        return f"<NetworkFit of {self.network.nodes:,} nodes: {self.describe()}>"


def fit_network(
    graph: Any,
    manifold: str | Sequence[str] = "euclidean",
    dim: int | Sequence[int] = 2,
    *,
    largest_component: bool = False,
    missing: Iterable[Iterable[Any]] | None = None,
    radius: float | None = None,
    seed: int = 0,
    effort: float = 1.0,
    progress: Progress | None = None,
) -> NetworkFit:
    """Fit positions, threshold and temperature by maximum likelihood.

    ``graph`` is a file's path, a `Network`, a networkx graph, a labelled DataFrame or a matrix.
    With ``manifold="auto"``, or several manifolds or dimensions, `compare_manifolds` chooses.
    ``missing`` lists pairs of names that were not observed. The domain is widened until it no
    longer matters, unless ``radius`` fixes it. ``effort`` scales the search for the best optimum.
    """
    network = given_network(graph)
    if missing is not None:
        network = network.hiding(node_numbers(network.names, missing))
    if not network.edges:
        raise InputError("the network has no edges between two different nodes")
    network = network.largest_component() if largest_component else network
    manifolds, dims = listed(manifold, dim)
    check_positive("effort", effort, most=500)
    if radius is not None:
        check_positive("radius", radius, most=1e6)
    comparison, notes = None, [*network.notes]
    if len(set(manifolds)) * len(set(dims)) != 1:
        if radius is not None:
            raise InputError("a radius belongs to one manifold and one dimension: name them")
        comparison = compare_manifolds(
            network, manifolds, dims, seed=seed, effort=effort, progress=progress
        )
        chosen = comparison[comparison["verdict"] == "chosen"].iloc[0]
        manifolds, dims = [chosen["model"]], [int(chosen["dim"])]
        notes += comparison_notes(comparison)
    began = time.perf_counter()
    found = fit_geometry(
        network, manifolds[0], dims[0], radius=radius, seed=seed, effort=effort, progress=progress
    )
    optimum, warnings = diagnose(network, found)
    if not found.converged:
        warnings.append("The search reached its limit before converging; a higher effort may gain.")
    if isinstance(found.space.manifold, Euclidean | Sphere):
        warnings.append(
            f"The unit of length is free here, so the temperature is fixed at {UNIT_TEMPERATURE}: "
            "the log-odds of an edge are threshold − distance."
        )
    return NetworkFit(
        *(network, manifolds[0], found.space, found.positions, found.loglik, found.converged),
        *(optimum, (*notes, *warnings), seed, effort, time.perf_counter() - began, comparison),
    )
