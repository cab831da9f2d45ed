"""A forecast of one replicate's seconds on one core and its bytes, from measured runs."""

from typing import NamedTuple

import clsverify as cv

from .estimates import gets_dense_graph
from .simulation import Parameters


class Need(NamedTuple):
    seconds: float
    bytes: float


GAMMA_PER_PAIR = {
    "bracket": Need(4e-7, 29),
    "lower": Need(3e-7, 17),
    "saturated": Need(1e-8, 9),
    "none": Need(0, 0),
}
"""For each of the n² ordered pairs; a matrix of floats takes eight bytes."""
DENSE_GRAPH_PER_PAIR = Need(3e-8, 3)
DENSE_FIT_PER_PAIR = Need(1e-7, 0)
DENSE_SPECTRUM_PER_PAIR = Need(1.5e-7, 30)
POSTERIOR_PER_PAIR = Need(2e-5, 32)
POSTERIOR_AT_ANY_SIZE = Need(2, 0)
SCORING_PER_PAIR = Need(3e-8, 0)
SPARSE_GRAPH_PER_ARC = Need(4e-6, 150)
"""For each of the n·mean_degree ends of edges: simulation, likelihoods and divergences."""
SPARSE_FIT_PER_ARC = Need(2.5e-5, 1200)
HYPERBOLIC_FACTOR = 2.5
"""A sparse hyperbolic fit is annealed, which takes so many times longer."""
SPARSE_USVT_SECONDS, SPARSE_USVT_BYTES = 1e-10, 2
"""Times n³ and n²: its rank is a few hundredths of n."""
OVERHEAD_SECONDS = 0.03


def cost(p: Parameters) -> cv.Cost:
    """The stages' seconds add up, and so do their bytes, which errs on the safe side."""
    pairs = p.n**2
    stages = [(GAMMA_PER_PAIR[p.gamma], pairs)]
    if p.mean_degree is None:
        stages.append((DENSE_GRAPH_PER_PAIR, pairs))
        fit = DENSE_FIT_PER_PAIR, pairs
    else:
        arcs = round(p.n * p.mean_degree)
        stages.append((SPARSE_GRAPH_PER_ARC, arcs))
        if p.gamma != "none" or gets_dense_graph(p.estimator, p.n):
            stages.append((Need(0, 1), pairs))
        slower = HYPERBOLIC_FACTOR if p.manifold == "hyperbolic" else 1
        fit = Need(slower * SPARSE_FIT_PER_ARC.seconds, SPARSE_FIT_PER_ARC.bytes), arcs

    if p.estimator in ("usvt", "ase"):
        stages.append((SCORING_PER_PAIR, pairs))
        if p.mean_degree is None:
            stages.append((DENSE_SPECTRUM_PER_PAIR, pairs))
        elif p.estimator == "usvt":
            stages.append((Need(SPARSE_USVT_SECONDS * p.n, SPARSE_USVT_BYTES), pairs))
    elif p.estimator not in ("random", "none"):
        stages.append(fit)
    if p.estimator == "posterior":
        stages += [(POSTERIOR_PER_PAIR, pairs), (POSTERIOR_AT_ANY_SIZE, 1)]
    if p.truth_start:
        stages.append(fit)
    return cv.Cost(
        OVERHEAD_SECONDS + sum(need.seconds * count for need, count in stages),
        sum(need.bytes * count for need, count in stages),
        (p.manifold, p.dim, p.link, p.n),
    )
