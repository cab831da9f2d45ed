"""The fit of a real network: `fit_network`, and what it returns."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from .._utils.arguments import check_positive
from .._utils.errors import InputError
from .._utils.progress import ProgressCallback
from ..inference.posterior.estimator import AVERAGED_DRAWS
from ..inference.posterior.sampler import Posterior
from ..models.links import Link
from ..models.space import LatentSpace
from .domain import UNIT_TEMPERATURE, has_free_unit
from .existence import Optimum, diagnose
from .graph import Network, counted, node_numbers
from .io.reading import given_network
from .prediction import Geometry, Predictor, calibrate, chain_length, mean_logits, sample_network
from .search import fit_geometry
from .selection import check_settings, compare_manifolds, comparison_notes, listed
from .uncertainty import NetworkPosterior, summarise


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class NetworkFit:
    """A latent space model fitted to a network.

    The posterior and the calibration of predictions are computed when they are first used, from
    the seed alone.

    Attributes
    ----------
    network : Network
    manifold : str
        The manifold's name.
    space : LatentSpace
        The domain, and the link with its maximum-likelihood threshold and temperature.
    positions : (n, dim) array
        Maximum-likelihood normal coordinates, in the order of ``network.names``.
    loglik : float
        The mean over the observed dyads.
    converged : bool
        Whether the search met its tolerance, and not its limit.
    optimum : str
        ``finite``, or why the likelihood has, or may have, no maximum.
    notes : tuple of str
        What a reader must know of the fit.
    seed, effort, iterations
        As given to `fit_network`.
    comparison : DataFrame or None
        The table of `compare_manifolds`, if there was a choice to make.
    link : str
        The link's name.
    fixed_radius : bool
        Whether the domain's radius was given, and not chosen.
    start_gaps : tuple of float
        How far below the best each independent start of the search ended, in nats a node.
    posterior : NetworkPosterior or None
        Each node's uncertainty, and intervals for the link. ``None`` if there is no sampling.
    """

    network: Network
    manifold: str
    space: LatentSpace
    positions: np.ndarray
    loglik: float
    converged: bool
    optimum: Optimum
    notes: tuple[str, ...]
    seed: int
    effort: float
    comparison: pd.DataFrame | None = None
    link: str = "logistic"
    iterations: int | None = None
    fixed_radius: bool = False
    start_gaps: tuple[float, ...] = ()
    _computed: dict[str, Any] = dataclasses.field(default_factory=dict, init=False)

    @property
    def posterior(self) -> NetworkPosterior | None:
        """Each node's uncertainty, and intervals for the link."""
        if "posterior" not in self._computed and (draws := self.sample()):
            self._computed["posterior"] = summarise(self.network, self.positions, draws)
        return self._computed.get("posterior")

    @property
    def predictor(self) -> Predictor:
        """What gives `probabilities`; its ``notes`` say how well it predicted held-out dyads."""
        return self.calibrate()

    @property
    def _geometry(self) -> Geometry:
        domain = self.space.manifold
        radius = domain.radius if self.fixed_radius else None
        return Geometry(self.manifold, domain.dim, self.link, radius)

    def sample(self, progress: ProgressCallback | None = None) -> Posterior | None:
        """Sample the posterior, unless that is done.

        Parameters
        ----------
        progress : callable, optional

        Returns
        -------
        Posterior or None
            ``None`` if ``iterations`` is 0, as it is by default above 2,048 nodes.
        """
        iterations = chain_length(self.network, self.iterations)
        if iterations and "draws" not in self._computed:
            self._computed["draws"] = sample_network(
                self.network,
                self._geometry,
                self.space,
                self.positions,
                iterations=iterations,
                seed=self.seed,
                progress=progress,
            )
        return self._computed.get("draws")

    def calibrate(self, progress: ProgressCallback | None = None) -> Predictor:
        """Calibrate the predictions on held-out dyads, unless that is done.

        Parameters
        ----------
        progress : callable, optional

        Returns
        -------
        Predictor
        """
        if "predictor" not in self._computed:
            draws = self.sample(progress)
            self._computed["predictor"] = calibrate(
                self.network,
                self._geometry,
                draws.models(AVERAGED_DRAWS) if draws else [(self.space, self.positions)],
                iterations=chain_length(self.network, self.iterations),
                seed=self.seed,
                effort=self.effort,
                progress=progress,
            )
        return self._computed["predictor"]

    def probabilities(self, pairs: Iterable[Iterable[Any]], *, plug_in: bool = False) -> np.ndarray:
        """The probability of an edge between each pair of nodes.

        It is the posterior mean (in a large network, the fitted probability), calibrated on
        held-out dyads. For a pair that was observed it is the chance of an edge in a new draw.

        Parameters
        ----------
        pairs : iterable of pairs of names
        plug_in : bool
            Give the link at the maximum-likelihood positions instead, which is too extreme for
            pairs that were not observed.

        Returns
        -------
        (m,) array
            0 for a node with itself, and for two nodes of one side of a two-mode network.
        """
        numbers = node_numbers(self.network.names, pairs)
        if plug_in:
            chances = special.expit(mean_logits([(self.space, self.positions)], numbers))
        else:
            chances = self.predictor.probabilities(numbers)
        return np.where(self.network.are_dyads(numbers), chances, 0)

    def table(self) -> pd.DataFrame:
        """The positions by name.

        Returns
        -------
        DataFrame
            The columns ``node``, ``x1`` … ``xd``.
        """
        axes = {f"x{axis + 1}": column for axis, column in enumerate(self.positions.T)}
        return pd.DataFrame({"node": self.network.names, **axes})

    def describe(self) -> str:
        """The model and its likelihood, in one line.

        Returns
        -------
        str
        """
        domain, link = self.space.manifold, self.space.link
        name = self.manifold if self.link == "logistic" else f"{self.manifold}, {self.link} link"
        return (
            f"{name}, dim {domain.dim}, radius {domain.radius:.4g}, threshold "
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
    link: str | type[Link] = "logistic",
    largest_component: bool = False,
    missing: Iterable[Iterable[Any]] | None = None,
    radius: float | None = None,
    seed: int = 0,
    effort: float = 1.0,
    iterations: int | None = None,
    progress: ProgressCallback | None = None,
) -> NetworkFit:
    """Fit positions, threshold and temperature by maximum likelihood.

    Parameters
    ----------
    graph : path, Network, networkx graph, labelled DataFrame or matrix
    manifold : str or sequence of str
        A name, or ``module:Class``. With ``"auto"`` or several, `compare_manifolds` chooses.
    dim : int or sequence of int
        With several, `compare_manifolds` chooses.
    link : str or subclass of Link
        A name, ``module:Class``, or a class that can be imported so.
    largest_component : bool
        Fit only the largest connected component.
    missing : iterable of pairs of names, optional
        Dyads that were not observed.
    radius : float, optional
        Fixes the domain, which is otherwise widened until it no longer matters.
    seed : int
        Of the search, the folds, the chains and the bootstrap.
    effort : float
        Scales the search for the best optimum.
    iterations : int, optional
        The length of each of the posterior's chains, or 0 for no sampling. By default it falls
        from 3,000 to 400 with the network's size, and is 0 above 2,048 nodes.
    progress : callable, optional
        Called now and then with a `Progress`.

    Returns
    -------
    NetworkFit

    Examples
    --------
    >>> import numpy as np
    >>> import clsverify as cv
    >>> ring = sum(np.roll(np.eye(24), step, axis=1) for step in (-2, -1, 1, 2))
    >>> fit = cv.fit_network(ring, iterations=200)
    >>> near, far = fit.probabilities([(0, 1), (0, 12)])
    >>> bool(near > 0.5 > far)
    True
    """
    network = given_network(graph)
    if missing is not None:
        network = network.hiding(node_numbers(network.names, missing))
    if not network.edges:
        raise InputError("the network has no edges between two different nodes")
    network = network.largest_component() if largest_component else network
    manifolds, dims = listed(manifold, dim)
    check_settings(network, seed=seed, effort=effort, iterations=iterations)
    if isinstance(link, type):
        link = f"{link.__module__}:{link.__qualname__}"
    if not isinstance(link, str):
        raise InputError(f"link must be a name or a subclass of Link, not {link!r}")
    if radius is not None:
        check_positive("radius", radius, 1e6)
    search: dict[str, Any] = {"link": link, "seed": seed, "effort": effort, "progress": progress}
    comparison, notes = None, [*network.notes]
    if len(set(manifolds)) * len(set(dims)) != 1:
        if radius is not None:
            raise InputError("a radius belongs to one manifold and one dimension: name them")
        comparison = compare_manifolds(network, manifolds, dims, iterations=iterations, **search)
        chosen = comparison[comparison["verdict"] == "chosen"].iloc[0]
        manifolds, dims = [chosen["model"]], [int(chosen["dim"])]
        notes += comparison_notes(comparison)
    found = fit_geometry(network, manifolds[0], dims[0], radius=radius, **search)
    optimum, warnings = diagnose(network, found)
    notes += warnings
    if not found.converged:
        notes.append("The search reached its limit before converging; a higher effort may gain.")
    gaps = tuple(map(float, found.start_gaps))
    if gaps:
        notes.append(_starts_note(gaps))
    if has_free_unit(found.space):
        notes.append(
            f"The unit of length is free here, so the temperature is fixed at {UNIT_TEMPERATURE}: "
            "the log-odds of an edge are threshold − distance."
        )
    return NetworkFit(
        network=network,
        manifold=manifolds[0],
        space=found.space,
        positions=found.positions,
        loglik=found.loglik,
        converged=found.converged,
        optimum=optimum,
        notes=tuple(notes),
        seed=seed,
        effort=effort,
        comparison=comparison,
        link=link,
        iterations=iterations,
        fixed_radius=radius is not None,
        start_gaps=gaps,
    )


def _starts_note(gaps: tuple[float, ...]) -> str:
    if len(gaps) == 1:
        return "The search made one start, so it cannot tell whether another would end higher."
    others = sorted(gaps)[1:]
    spread = " to ".join(dict.fromkeys(f"{gap:.2g}" for gap in (others[0], others[-1])))
    return (
        f"The search's {counted(len(others), 'other independent start')} ended {spread} nats a "
        "node below the best."
    )
