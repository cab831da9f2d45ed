"""The parametric bootstrap: how well the method does when the fitted model is the truth."""

import dataclasses
import itertools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from .._jax.threads import in_threads
from .._utils.arguments import check_count
from .._utils.progress import Progress, ProgressCallback
from ..inference.deviation.bracket import Bracket, sup_deviation
from ..models.likelihood import edge_probabilities, kl_divergence, kl_null, mean_log_likelihood
from ..models.simulate import simulate
from ..theory.bounds import theorem4_bound
from . import goodness
from .domain import fitted_parameters
from .model import NetworkFit
from .prediction import chain_length
from .search import refit
from .uncertainty import displacements, node_table, radius_note

T = TypeVar("T")

MAX_REPLICATES = 10_000
DEFAULT_REPLICATES = 9
"""The fewest that give a 90% radius, and enough for the mean KL gap to within about a tenth."""
MAX_EDGES_REFITTED, MAX_EDGES_SIMULATED = 50_000, 250_000
"""By default. Beyond them the refits, or the simulations alone, would take many minutes."""
MAX_BRACKETED, MAX_BRACKETED_BY_DEFAULT = 8192, 2048
"""Nodes. The bracket on Γ_n holds several n×n matrices of floats."""
DELTA = 0.05

_SIMULATIONS, _SIMULATIONS_IF_LARGE = 199, 39
"""For goodness of fit; the two-sided p-values can then reach 0.01 and 0.05."""
_SMALL = 256
_THREADED_BELOW = 1500
"""Nodes. A larger fit uses every core itself."""
_GAMMAS = ["gamma_lower", "gamma_upper", "gamma_trivial"]
_COLUMNS = [
    "replicate",
    "error",
    "converged",
    "loglik_gain",
    "kl_gap",
    *_GAMMAS,
    "certificate",
    "threshold",
    "temperature",
]


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Bootstrap:
    """Networks simulated from a fit, and refits of some. A table with nothing behind it is empty.

    Attributes
    ----------
    rows : DataFrame
        One for each refit, failed or not. ``loglik_gain`` is its ℓ less the truth's, and
        ``threshold`` and ``temperature`` are its link's.
    summary : DataFrame
        ``quantity``, ``mean`` and ``mean_se``, in nats per dyad.
    uncertainty : DataFrame
        Each node's ``median`` and 90th-percentile (``q90``) distance from its aligned refits, with
        the other columns of `NetworkPosterior.nodes`. It needs nine refits.
    goodness : DataFrame
        Features of the network, beside those of the simulated ones.
    envelopes : DataFrame
        The same for whole distributions.
    notes : tuple of str
        The findings, in sentences.
    simulations : int
        The networks behind ``goodness`` and ``envelopes``.
    """

    rows: pd.DataFrame
    summary: pd.DataFrame
    uncertainty: pd.DataFrame
    goodness: pd.DataFrame
    envelopes: pd.DataFrame
    notes: tuple[str, ...]
    simulations: int

    def __repr__(self) -> str:
        return f"<Bootstrap: {' '.join(self.notes)}>"


def bootstrap_network(
    fit: NetworkFit, replicates: int | None = None, *, progress: ProgressCallback | None = None
) -> Bootstrap:
    """Simulate networks from a fit, and refit their positions and link without sight of its own.

    The domain is held at the fitted one. Replicate k depends only on k and the fit's seed.

    Parameters
    ----------
    fit : NetworkFit
    replicates : int, optional
        The refits: by default 9, or none above 50,000 edges. Goodness of fit needs no refit, and
        uses more networks.
    progress : callable, optional
        Called now and then with a `Progress`.

    Returns
    -------
    Bootstrap
    """
    network = fit.network
    bracketed = MAX_BRACKETED_BY_DEFAULT if replicates is None else MAX_BRACKETED
    if replicates is None:
        replicates = DEFAULT_REPLICATES if network.edges <= MAX_EDGES_REFITTED else 0
    check_count("the number of bootstrap replicates", replicates, 0, MAX_REPLICATES)
    simulations = _SIMULATIONS if network.nodes <= _SMALL else _SIMULATIONS_IF_LARGE
    simulations = max(replicates, simulations if network.edges <= MAX_EDGES_SIMULATED else 0)

    def each(stage: str, count: int, work: Callable[[int], T]) -> list[T]:
        finished = itertools.count(1)

        def run(index: int) -> T:
            found = work(index)
            if progress:
                progress(Progress(stage, next(finished), count, "networks"))
            return found

        return in_threads(run, range(count), worthwhile=network.nodes < _THREADED_BELOW)

    done = each("bootstrap", replicates, lambda k: _attempt(fit, k, network.nodes <= bracketed))
    rows = pd.DataFrame(done, columns=_COLUMNS)
    errors = [found["errors"] for found in done if not found["error"]]
    summary, nodes, checks, envelopes = (pd.DataFrame() for _ in range(4))
    notes = [_count_note(rows), *_cautions(fit, rows)]
    if errors:
        summary = _summary(fit, rows)
        notes += _findings(fit, rows, summary, bracketed)
    if len(errors) >= DEFAULT_REPLICATES:
        nodes = node_table(network, errors)
        if not chain_length(network, fit.iterations):
            notes.append(radius_note(network, fit.space.manifold, fit.positions, nodes))
    if simulations:
        observed = goodness.features(network.adjacency)
        simulated = each("simulating", simulations, lambda k: goodness.features(_draw(fit, k)))
        checks = goodness.summaries(observed, simulated)
        envelopes = goodness.envelopes(observed, simulated)
        if misfits := list(checks["feature"][checks["p_value"] <= DELTA]):
            notes.append(f"The model does not reproduce (p ≤ {DELTA}): {'; '.join(misfits)}.")
    return Bootstrap(rows, summary, nodes, checks, envelopes, tuple(notes), simulations)


def _seeds(fit: NetworkFit, replicate: int) -> list[int]:
    """Of the graph, the refit and the bracket."""
    return np.random.SeedSequence([fit.seed, 3, replicate]).generate_state(3).tolist()


def _draw(fit: NetworkFit, replicate: int) -> sparse.csr_array:
    """A graph from the fit, on the dyads that the network observed."""
    network, seed = fit.network, _seeds(fit, replicate)[0]
    n, large = network.nodes, network.nodes > MAX_BRACKETED_BY_DEFAULT
    drawn = simulate(fit.space, n=n, seed=seed, positions=fit.positions, sparse=large)
    graph = sparse.csr_array(drawn.adjacency)
    if network.sides is not None:
        graph.data = network.are_dyads(np.column_stack(graph.nonzero()))
        graph.eliminate_zeros()
    return graph if network.missing is None else graph > network.missing


def _attempt(fit: NetworkFit, replicate: int, bracket: bool) -> dict[str, Any]:
    try:
        return {"replicate": replicate, "error": "", **_replicate(fit, replicate, bracket)}
    except Exception as error:
        return {"replicate": replicate, "error": f"{type(error).__name__}: {error}"}


def _free(fit: NetworkFit) -> tuple[str, ...]:
    """A refit must find all that the fit had to."""
    return fitted_parameters(fit.space, fit.space.manifold.radius if fit.fixed_radius else None)


def _replicate(fit: NetworkFit, replicate: int, bracket: bool) -> dict[str, Any]:
    space, truth, graph = fit.space, fit.positions, _draw(fit, replicate)
    _, fit_seed, bracket_seed = _seeds(fit, replicate)
    network = dataclasses.replace(fit.network, adjacency=graph)
    found = refit(network, space, free=_free(fit), seed=fit_seed, effort=fit.effort)
    link, sides = found.space.link, network.sides
    values = {
        "converged": found.converged,
        "loglik_gain": found.loglik
        - mean_log_likelihood(space, graph, truth, network.missing, sides),
        "kl_gap": kl_divergence(space, truth, found.positions, link=link, sides=sides),
        "threshold": link.threshold,
        "temperature": link.temperature,
        "errors": displacements(space, found.positions, truth),
    }
    if bracket:
        gamma = _bracket(fit, graph, bracket_seed)
        ends = gamma.lower, gamma.upper, gamma.trivial
        values |= dict(zip(_GAMMAS, ends, strict=True)) | {"certificate": gamma.certificate}
    return values


def _bracket(fit: NetworkFit, graph: sparse.csr_array, seed: int) -> Bracket:
    """Γ_n for the likelihood that was maximised: a mean over the observed dyads."""
    network, n = fit.network, fit.network.nodes
    residual = graph - edge_probabilities(fit.space, fit.positions)
    if network.sides is not None:
        residual[network.sides[:, None] == network.sides] = 0
    if network.missing is not None:
        residual[network.missing.nonzero()] = 0
    residual *= n * (n - 1) / 2 / network.dyads
    return sup_deviation(residual, fit.space, seed=seed)


def _summary(fit: NetworkFit, rows: pd.DataFrame) -> pd.DataFrame:
    network = fit.network

    def measured(name: str) -> tuple[str, float, float]:
        return name, rows[name].astype(float).mean(), rows[name].astype(float).sem()

    lines = [
        measured("kl_gap"),
        ("kl_null", kl_null(fit.space, fit.positions, sides=network.sides), 0.0),
        *map(measured, _GAMMAS),
    ]
    # Theorem 4 is about a graph all of whose pairs are observed dyads.
    if network.missing is None and network.sides is None:
        lines.append(("gamma_bound", theorem4_bound(fit.space, n=network.nodes, delta=DELTA), 0.0))
    return pd.DataFrame(lines, columns=["quantity", "mean", "mean_se"])


def _count_note(rows: pd.DataFrame) -> str:
    if rows.empty:
        return (
            f"No bootstrap refit was run; --bootstrap {DEFAULT_REPLICATES} runs the usual number."
        )
    failures = rows["error"][rows["error"] != ""]
    return (
        f"Bootstrap replicates: {len(rows)}; {len(failures)} failed, "
        f"{rows['converged'].eq(False).sum()} did not converge, and "
        f"{(rows['loglik_gain'] < 0).sum()} found a less likely layout than their truth."
    ) + "".join(f" The first failure: {error}" for error in failures[:1])


def _cautions(fit: NetworkFit, rows: pd.DataFrame) -> list[str]:
    notes = []
    if (rows["loglik_gain"] < 0).mean() > 0.1:
        notes.append(
            "A refit less likely than its truth is no maximum, so the bootstrap's figures include "
            "the search's own error; a higher effort may lessen it."
        )
    if len(rows) and "separable" in fit.optimum:
        notes.append("With no finite optimum, these figures depend on where the search stopped.")
    return notes


def _findings(
    fit: NetworkFit, rows: pd.DataFrame, summary: pd.DataFrame, bracketed: int
) -> list[str]:
    mean = dict(zip(summary["quantity"], summary["mean"], strict=True))
    notes = [
        f"If the model is true, a refit's KL gap is {mean['kl_gap']:.3g} nats per dyad, against "
        f"{mean['kl_null']:.3g} for a constant edge probability."
    ]
    for key in _free(fit):
        true = getattr(fit.space.link, key)
        notes[0] += (
            f" Its median {key} is {rows[key].median():.3g}, where the truth's is {true:.3g}."
        )
    if fit.network.nodes > bracketed:
        unless = ", unless --bootstrap is given" if fit.network.nodes <= MAX_BRACKETED else ""
        return [*notes, f"Γ_n is not bracketed above {bracketed:,} nodes{unless}."]
    note = f"Γ_n lies between {mean['gamma_lower']:.3g} and {mean['gamma_upper']:.3g}."
    if "gamma_bound" in mean:
        kind = "vacuous" if mean["gamma_bound"] >= mean["gamma_trivial"] else "informative"
        note += (
            f" Theorem 4's bound, {mean['gamma_bound']:.3g}, is {kind} at this size: the trivial "
            f"bound is {mean['gamma_trivial']:.3g}."
        )
    return [*notes, note]
