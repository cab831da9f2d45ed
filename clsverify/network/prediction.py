"""Predictions: the posterior mean, or a large network's fit, calibrated on held-out dyads."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from .._jax.threads import in_threads
from .._utils.progress import Progress, ProgressCallback
from ..inference.posterior.estimator import AVERAGED_DRAWS
from ..inference.posterior.sampler import Posterior, default_iterations, sample_posterior
from ..models.pairs import logits_between
from ..models.space import LatentSpace
from . import scores
from .calibration import Calibration, Context
from .domain import fitted_parameters
from .graph import Network
from .holdout import PARTS, Fold, can_hold_out, deal_folds
from .search import fit_geometry

MAX_SAMPLED = 2048
"""The most nodes whose posterior is sampled by default, which then takes a minute or two."""

_MIN_FOLD_ITERATIONS = 400
"""Predictions settle far sooner than the link does, so the folds' chains are short."""
_START_EFFORT = 0.1
"""The share of the usual search that a fold's chains need for their start."""

Models = list[tuple[LatentSpace, np.ndarray]]


class Geometry(NamedTuple):
    """The arguments of `fit_geometry` that name a model."""

    manifold: str
    dim: int
    link: str = "logistic"
    radius: float | None = None


class HeldOut(NamedTuple):
    """One model's predictions for the dyads of all the folds, which its fits had not seen."""

    logits: np.ndarray
    unconverged: int
    """The folds whose maximum-likelihood fit reached its limit."""


def chain_length(network: Network, iterations: int | None) -> int:
    """The iterations that were asked for, or the default; 0 if there is to be no sampling."""
    if iterations is not None:
        return iterations
    return default_iterations(network.nodes) if network.nodes <= MAX_SAMPLED else 0


def sample_network(
    network: Network,
    geometry: Geometry,
    space: LatentSpace,
    start: np.ndarray,
    *,
    iterations: int,
    seed: int,
    progress: ProgressCallback | None = None,
) -> Posterior:
    """The posterior of positions and link in a fitted domain."""
    free = fitted_parameters(space, geometry.radius)
    return sample_posterior(
        network.adjacency,
        space,
        seed=seed,
        start=start,
        missing=network.missing,
        sides=network.sides,
        free=free,
        iterations=iterations,
        progress=progress,
    )


def mean_logits(models: Models, pairs: np.ndarray) -> np.ndarray:
    """The logit of the models' mean probability, for (m, 2) pairs of node numbers."""
    present, absent = np.full((2, len(pairs)), -np.inf)
    for space, x in models:
        logits = logits_between(space.manifold, space.link, x[pairs[:, 0]], x[pairs[:, 1]])
        log_chances = special.log_expit(logits)
        present, absent = (
            np.logaddexp(present, log_chances),
            np.logaddexp(absent, log_chances - logits),
        )
    return present - absent


class CrossValidation:
    """The folds of a network, on which models are judged alike."""

    def __init__(self, network: Network, *, iterations: int, seed: int, effort: float) -> None:
        self.folds = deal_folds(network, np.random.default_rng([seed, 2]))
        self.trainings = [network.hiding(fold.pairs) for fold in self.folds]
        self.dyads = Fold(*map(np.concatenate, zip(*self.folds, strict=True)))
        each = [(seen, fold.pairs) for seen, fold in zip(self.trainings, self.folds, strict=True)]
        self.constant = np.concatenate(
            [scores.constant_logits(seen, pairs) for seen, pairs in each]
        )
        contexts = [Context.of(seen, pairs) for seen, pairs in each]
        self.context = Context(*map(np.concatenate, zip(*contexts, strict=True)))
        self._seed, self._effort, self._iterations = seed, effort, iterations
        if iterations:
            share = max(_MIN_FOLD_ITERATIONS, iterations // PARTS)
            self._effort, self._iterations = _START_EFFORT * effort, min(iterations, share)

    def predict(
        self, geometries: Sequence[Geometry], progress: ProgressCallback | None = None
    ) -> list[HeldOut]:
        """Each geometry's predictions, from a fit to each fold that starts from nothing."""
        count, finished = len(self.folds), itertools.count(1)
        jobs = list(itertools.product(geometries, range(count)))

        def report(done: int) -> None:
            if progress:
                progress(Progress("cross-validating", done, len(jobs), "fits"))

        def run(job: tuple[Geometry, int]) -> tuple[np.ndarray, bool]:
            found = self._predict_fold(*job)
            report(next(finished))
            return found

        report(0)
        # The chains of one fold share the cores among themselves, as does a large fit.
        small = self.trainings[0].nodes <= MAX_SAMPLED
        found = in_threads(run, jobs, worthwhile=small and not self._iterations)
        held_out = []
        for first in range(0, len(jobs), count):
            logits, converged = zip(*found[first : first + count], strict=True)
            held_out.append(HeldOut(np.concatenate(logits), converged.count(False)))
        return held_out

    def loss(self, logits: np.ndarray) -> tuple[float, float]:
        """The mean log-loss of these predictions, and its standard error."""
        return scores.weighted_mean(
            scores.log_losses(logits, self.dyads.present), self.dyads.weights
        )

    def _predict_fold(self, geometry: Geometry, fold: int) -> tuple[np.ndarray, bool]:
        training, seed = self.trainings[fold], self._seed
        found = fit_geometry(training, **geometry._asdict(), seed=seed, effort=self._effort)
        models = [(found.space, found.positions)]
        if self._iterations:
            posterior = sample_network(
                training,
                geometry,
                found.space,
                found.positions,
                iterations=self._iterations,
                seed=seed,
            )
            models = posterior.models(AVERAGED_DRAWS)
        return mean_logits(models, self.folds[fold].pairs), found.converged


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """The calibrated predictions of one fit."""

    network: Network
    models: Models
    """The posterior's draws, or the maximum-likelihood fit alone."""
    calibration: Calibration
    notes: tuple[str, ...]

    def probabilities(self, pairs: np.ndarray) -> np.ndarray:
        """Of an edge, for (m, 2) pairs of node numbers."""
        logits, context = mean_logits(self.models, pairs), Context.of(self.network, pairs)
        return special.expit(self.calibration.apply(logits, context))


def calibrate(
    network: Network,
    geometry: Geometry,
    models: Models,
    *,
    iterations: int,
    seed: int,
    effort: float,
    progress: ProgressCallback | None = None,
) -> Predictor:
    """The predictor of ``models``, which were fitted to the whole network as the folds' will be."""
    source = "the posterior mean" if iterations else "the maximum-likelihood fit"
    if not can_hold_out(network):
        note = f"Predictions are {source}. The network is too small to test them on held-out dyads."
        return Predictor(network, models, Calibration(), (note,))
    validation = CrossValidation(network, iterations=iterations, seed=seed, effort=effort)
    [found] = validation.predict([geometry], progress)
    context, dyads = validation.context, validation.dyads
    calibration = Calibration.learn(found.logits, context, dyads.present, dyads.weights)
    calibrated, raw, degrees = (
        validation.loss(logits)[0] / validation.loss(validation.constant)[0]
        for logits in (
            calibration.apply(found.logits, context),
            found.logits,
            context.degree_logits,
        )
    )
    note = (
        f"Predictions are {source}, calibrated on {len(dyads.pairs):,} held-out dyads. On those "
        f"their log-loss is {calibrated:.2f} of a constant's; it is {raw:.2f} before calibration, "
        f"and {degrees:.2f} by degrees alone."
    )
    return Predictor(network, models, calibration, (note,))
