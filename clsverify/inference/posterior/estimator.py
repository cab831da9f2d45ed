"""The posterior mean of the edge probabilities, as an estimator for sweeps."""

from typing import Any, NamedTuple

import numpy as np

from ...models.likelihood import edge_probabilities
from ...models.space import LatentSpace
from .sampler import sample_posterior

AVERAGED_DRAWS = 400
"""A mean of so many independent draws adds about 1/400 to the posterior mean's divergence."""


class PosteriorMean(NamedTuple):
    probabilities: np.ndarray
    converged: bool


def posterior_mean(
    adjacency: Any, space: LatentSpace, *, seed: int = 0, iterations: int | None = None
) -> PosteriorMean:
    """Estimate the edge probabilities by their posterior mean, given the space's link and domain.

    Parameters
    ----------
    adjacency : matrix or networkx graph
        A simple graph of at most 8,192 nodes.
    space : LatentSpace
    seed : int
    iterations : int, optional
        The length of each chain of `sample_posterior`.

    Returns
    -------
    probabilities : (n, n) array
        Symmetric, strictly between 0 and 1, with a zero diagonal.
    converged : bool
        Whether the chains' diagnostics find no fault.
    """
    posterior = sample_posterior(adjacency, space, seed=seed, iterations=iterations)
    models = posterior.models(AVERAGED_DRAWS)
    mean = sum(edge_probabilities(*model) for model in models) / len(models)
    # The true mean is never 0 or 1, though that of finitely many rounded draws can be.
    limits = np.finfo(float)
    mean = np.clip(mean, limits.tiny, 1 - limits.epsneg)
    np.fill_diagonal(mean, 0)
    return PosteriorMean(mean, posterior.converged)
