"""The verdicts on Propositions 2 and 3."""

import clsverify as cv

from ..hypotheses import wilks_slope
from .simulation import ALIGNED

CLAIMS = {
    "proposition2": "Isometries leave the graph's law unchanged (3.1), and those of Euclidean and "
    "hyperbolic space fall in two connected components.",
    "proposition3": "In a regular model, two configurations give the same law of graphs only if "
    "an isometry carries one to the other.",
}
EQUAL = 1e-8

CHECKS = [
    cv.Check(
        "proposition2",
        "invariance",
        "A random isometry, with or without a reflection, leaves the log-likelihood unchanged.",
        cv.identity_rule("loglik_change * temperature"),
        where="pair == 'isometry'",
        control="pair == 'dilation'",
        kind="construction",
    ),
    cv.Check(
        "proposition2",
        "components",
        "Rotations and translations alone carry an isometric image onto exactly one of the "
        "configuration and its mirror image: they lie in two different components.",
        cv.identity_rule("aligned_images - 1", 0),
        where="pair == 'isometry'",
        control="pair == 'dilation'",
        kind="construction",
    ),
    cv.Check(
        "proposition2",
        "half_plane",
        "The hyperbolic plane is the half-plane with ds² = (dx² + dy²)/y², on which Möbius maps "
        "preserve distance. (§3.3 prints the area element, y⁻² dx dy, for the metric.)",
        cv.identity_rule("half_plane_error", 1e-6),
        where="pair == 'isometry' and manifold == 'hyperbolic' and dim == 2",
        control="pair == 'dilation'",
        kind="construction",
        form="corrected",
    ),
    cv.Check(
        "proposition3",
        "rigidity",
        "Positions rebuilt from the edge probabilities alone are the true ones, up to an isometry.",
        cv.identity_rule("class_distance", ALIGNED),
        where="pair == 'reconstruction'",
        control="pair in ['torus', 'step']",
        hypotheses={"the two laws of graphs are equal": f"probability_change <= {EQUAL}"},
    ),
]
RATES = [
    cv.Rate("class_distance", where="pair == 'fit'"),
    cv.Rate(
        "kl_gap", lambda rows: wilks_slope(rows.assign(estimator="mle")), where="pair == 'fit'"
    ),
]
