"""The library's main results as a study, so that they are recorded as the bundled studies' are."""

import dataclasses

import numpy as np

import clsverify as cv
from clsverify._utils import registry

N = 64


@dataclasses.dataclass(frozen=True)
class Parameters:
    manifold: str = "euclidean"
    link: str = "logistic"
    density: str = "uniform"
    searched: bool = False


def cells():
    """Every bundled density and link, and the searches on every manifold."""
    return [
        *({"manifold": name, "searched": True} for name in registry.names("manifold")),
        *({"density": name} for name in registry.names("density")),
        {"link": "bounded"},
    ]


def replicate(p, seed):
    space = cv.LatentSpace.standard(p.manifold, n=N, link=p.link, density=p.density)
    sample = cv.simulate(space, n=N, seed=seed)
    graph, truth = sample.adjacency, sample.positions
    values = {
        "edges": np.count_nonzero(graph) // 2,
        "spread": np.square(truth).mean(),
        "loglik": cv.log_likelihood(space, graph, truth),
        "kl_null": cv.kl_null(space, truth),
        "bound": cv.theorem4_bound(space, n=N, delta=0.05),
    }
    if p.searched:
        fit = cv.fit(graph, space, seed=1)
        gamma = cv.sup_deviation(graph - cv.edge_probabilities(space, truth), space, seed=2)
        values |= {
            "loglik_spectral": cv.spectral_fit(graph, space, seed=1).loglik,
            "loglik_fit": fit.loglik,
            "kl_gap": cv.kl_divergence(space, truth, fit.positions),
            "gamma_lower": gamma.lower,
            "gamma_upper": gamma.upper,
        }
    return values
