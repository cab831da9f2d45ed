"""The parametric bootstrap: how well the method does when the fitted model is the truth."""

import dataclasses
import math
import time
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._jax.cores import thread_count
from .._jax.threads import in_threads
from .._utils.arguments import check_count, check_positive
from ..inference.deviation.bracket import sup_deviation
from ..models.likelihood import edge_probabilities, kl_divergence, kl_null, mean_log_likelihood
from ..models.simulate import simulate
from ..theory.bounds import theorem4_bound
from . import goodness
from .domain import Progress, refit
from .model import NetworkFit
from .uncertainty import displacements, node_table, uncertainty_notes

DEFAULT_REPLICATES = 200
MAX_REPLICATES = 10_000
MOST_BRACKETED = 8192
"""Nodes. The bracket holds several n×n matrices of floats."""
DELTA = 0.05

_MEASURES = ["kl_gap", "gamma_lower", "gamma_upper", "gamma_trivial"]
_COLUMNS = ["replicate", "error", "converged", "loglik_gain", *_MEASURES, "certificate"]


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Bootstrap:
    """The tables are empty if no replicate ran."""

    rows: pd.DataFrame
    """One for each replicate, failed or not. ``loglik_gain`` is the refit's ℓ less the truth's."""
    summary: pd.DataFrame
    """``quantity``, ``mean`` and ``mean_se``, in nats per dyad."""
    uncertainty: pd.DataFrame
    """Each node's ``median`` and 90th-percentile (``q90``) distance from its aligned refits; in
    hyperbolic space also the median error in its ``radius``, and in its ``angle`` in degrees."""
    goodness: pd.DataFrame
    """Features of the network, beside those of the simulated ones."""
    envelopes: pd.DataFrame
    """The same for whole distributions."""
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<Bootstrap: {' '.join(self.notes)}>"


def bootstrap_network(
    fit: NetworkFit,
    replicates: int | None = None,
    *,
    seconds: float = 60.0,
    progress: Progress | None = None,
) -> Bootstrap:
    """Simulate networks from the fit, and refit their positions without sight of the fitted ones.

    The link and the domain are held at their fitted values, as in the paper's Theorem 4. Unless
    ``replicates`` is given, as many run as fit in about ``seconds``, up to 200. Replicate k depends
    only on k and the fit's seed.
    """
    check_positive("seconds", seconds)
    if replicates is not None:
        check_count("the number of bootstrap replicates", replicates, 0, MAX_REPLICATES)
    n, began = fit.network.nodes, time.perf_counter()
    wanted = DEFAULT_REPLICATES if replicates is None else replicates
    deadline = began + (seconds if replicates is None else math.inf)
    # A large fit uses every core itself. A small one's time is mostly compilation.
    lanes, forecast = (thread_count(), 0.0) if n < 1500 else (1, fit.seconds + 1e-6 * n**2)
    done: list[dict[str, Any]] = []
    while len(done) < wanted and time.perf_counter() + forecast < deadline:
        if progress:
            progress(f"bootstrap: {len(done)} of {'up to ' * (replicates is None)}{wanted}")
        wave = range(len(done), min(wanted, len(done) + (lanes if done else 1)))
        start = time.perf_counter()
        done += in_threads(lambda k: _attempt(fit, k), wave, worthwhile=len(wave) > 1)
        forecast = time.perf_counter() - start
    rows = pd.DataFrame(done, columns=_COLUMNS)
    notes = [_count_note(rows, wanted, seconds)]
    good = [each for each in done if not each["error"]]
    if not good:
        empty = pd.DataFrame()
        return Bootstrap(rows, empty, empty, empty, empty, tuple(notes))
    summary = _summary(fit, rows)
    observed = goodness.features(fit.network.adjacency)
    simulated = [each["features"] for each in good]
    checks = goodness.summaries(observed, simulated)
    nodes = node_table(fit, [each["errors"] for each in good])
    return Bootstrap(
        rows,
        summary,
        nodes,
        checks,
        goodness.envelopes(observed, simulated),
        (*notes, *_cautions(fit, rows), *_findings(fit, summary, checks, nodes)),
    )


def _attempt(fit: NetworkFit, replicate: int) -> dict[str, Any]:
    try:
        return {"replicate": replicate, "error": "", **_replicate(fit, replicate)}
    except Exception as error:
        return {"replicate": replicate, "error": f"{type(error).__name__}: {error}"}


def _replicate(fit: NetworkFit, replicate: int) -> dict[str, Any]:
    space, truth, n, missing = fit.space, fit.positions, fit.network.nodes, fit.network.missing
    seeds = np.random.SeedSequence([fit.seed, 3, replicate]).generate_state(3).tolist()
    whole = simulate(space, n=n, seed=seeds[0], positions=truth).adjacency
    graph = sparse.csr_array(whole) if missing is None else sparse.csr_array(whole) > missing
    network = dataclasses.replace(fit.network, adjacency=graph)
    found = refit(network, space, seed=seeds[1], effort=fit.effort)
    of_truth = mean_log_likelihood(space, graph, truth, missing)
    values = {
        "converged": found.converged,
        "loglik_gain": found.loglik - of_truth,
        "kl_gap": kl_divergence(space, truth, found.positions),
        "errors": displacements(space, found.positions, truth),
        "features": goodness.features(graph),
    }
    if n <= MOST_BRACKETED:
        gamma = sup_deviation(whole - edge_probabilities(space, truth), space, seed=seeds[2])
        values |= {f"gamma_{end}": getattr(gamma, end) for end in ("lower", "upper", "trivial")}
        values["certificate"] = gamma.certificate
    return values


def _summary(fit: NetworkFit, rows: pd.DataFrame) -> pd.DataFrame:
    measured = rows[_MEASURES].astype(float)
    lines = {name: (column.mean(), column.sem()) for name, column in measured.items()}
    lines["kl_null"] = kl_null(fit.space, fit.positions), 0.0
    lines["gamma_bound"] = theorem4_bound(fit.space, n=fit.network.nodes, delta=DELTA), 0.0
    order = ["kl_gap", "kl_null", *_MEASURES[1:], "gamma_bound"]
    return pd.DataFrame([(q, *lines[q]) for q in order], columns=["quantity", "mean", "mean_se"])


def _count_note(rows: pd.DataFrame, wanted: int, seconds: float) -> str:
    if wanted and rows.empty:
        return (
            f"No bootstrap replicate was run, as one would take over {seconds:g} s; "
            "--bootstrap B runs B of them regardless."
        )
    failures = rows["error"][rows["error"] != ""]
    limit = f", as many as fit in {seconds:g} s" * (len(rows) < wanted)
    return (
        f"Bootstrap replicates: {len(rows)}{limit}; {len(failures)} failed, "
        f"{rows['converged'].eq(False).sum()} did not converge, and "
        f"{(rows['loglik_gain'] < 0).sum()} found a less likely layout than their truth."
    ) + "".join(f" The first failure: {error}" for error in failures[:1])


def _cautions(fit: NetworkFit, rows: pd.DataFrame) -> list[str]:
    notes = []
    if (rows["loglik_gain"] < 0).mean() > 0.1:
        notes.append(
            "A refit less likely than its truth is no maximum, so the KL gap and the errors in "
            "position include the search's own; a higher effort may lessen them."
        )
    if "separable" in fit.optimum:
        notes.append("With no finite optimum, these figures depend on where the search stopped.")
    return notes


def _findings(
    fit: NetworkFit, summary: pd.DataFrame, checks: pd.DataFrame, nodes: pd.DataFrame
) -> list[str]:
    mean = dict(zip(summary["quantity"], summary["mean"], strict=True))
    notes = [
        f"If the model is true, a refit's KL gap is {mean['kl_gap']:.3g} nats per dyad, against "
        f"{mean['kl_null']:.3g} for a constant edge probability."
    ]
    notes += uncertainty_notes(fit, nodes)
    if math.isnan(mean["gamma_lower"]):
        notes.append(f"Γ_n is not bracketed above {MOST_BRACKETED:,} nodes.")
    else:
        vacuous = mean["gamma_bound"] >= mean["gamma_trivial"]
        notes.append(
            f"Γ_n lies between {mean['gamma_lower']:.3g} and {mean['gamma_upper']:.3g}. Theorem "
            f"4's bound, {mean['gamma_bound']:.3g}, is {'vacuous' if vacuous else 'informative'} "
            f"at this size: the trivial bound is {mean['gamma_trivial']:.3g}."
        )
    if misfits := list(checks["feature"][checks["p_value"] <= DELTA]):
        notes.append(f"The model does not reproduce (p ≤ {DELTA}): {'; '.join(misfits)}.")
    return notes
