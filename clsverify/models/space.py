"""A latent space: a manifold with its domain, a link and a law of positions."""

import dataclasses
import functools
import math
import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._jax.precision import float64
from .._utils.arguments import check_count, check_positive
from .._utils.errors import Impossible, InputError
from .._utils.registry import resolve
from ..geometry.manifold import Manifold
from ..geometry.positions import as_positions, project
from . import densities
from .densities import Density
from .links import Link
from .matrices import MAX_SPARSE_NODES
from .mean_degree import sized

MAX_DIM = 32


@dataclasses.dataclass(frozen=True)
class LatentSpace:
    """The model (M, w_n) of the paper's §3.1, at one n. `standard` makes the usual ones.

    Attributes
    ----------
    manifold : Manifold
        The geometry, and the domain that holds the nodes.
    link : Link
        The logit of an edge's probability against distance.
    density : callable
        ``density(manifold, n, rng)`` draws (n, dim) true positions. By default they are uniform.
    """

    manifold: Manifold
    link: Link
    density: Density = densities.uniform

    def __post_init__(self) -> None:
        check_count("dim", self.manifold.dim, most=MAX_DIM)
        check_positive("radius", self.manifold.radius)
        check_positive("temperature", self.link.temperature)
        self.manifold.validate()
        self.link.validate()

    @classmethod
    def standard(
        cls,
        manifold: str | type[Manifold],
        *,
        n: int,
        temperature: float = 0.5,
        dim: int = 2,
        temperature_exponent: float = 0.0,
        link: str | type[Link] = "logistic",
        density: str | Density = "uniform",
        radius: float | None = None,
        threshold: float | None = None,
        logit_bound: float = 2.0,
        logit_exponent: float = 0.0,
        mean_degree: float | None = None,
        degree_exponent: float = densities.DEGREE_EXPONENT,
    ) -> "LatentSpace":
        """The space for ``n`` nodes.

        Parameters
        ----------
        manifold, link, density : str, or the class or function itself
            The plug-ins; docs/methods.md lists the bundled ones.
        n : int
            The number of nodes, on which the other sizes depend.
        temperature, temperature_exponent : float
            T_n = temperature · n^(−temperature_exponent).
        dim : int
            The dimension of the manifold.
        radius, threshold : float, optional
            The domain's radius ρ and the link's threshold R. Both are ln n by default.
        logit_bound, logit_exponent : float
            The bounded link has v_n = logit_bound · n^logit_exponent.
        mean_degree : float, optional
            Makes the model sparse: whichever of ``radius`` and ``threshold`` is not given is solved
            for this expected degree. If neither is given, they are equal in hyperbolic space, and
            elsewhere the threshold is 3.
        degree_exponent : float
            Shapes the density ``"quasi_uniform"``: in hyperbolic space it is the exponent of the
            degrees' power law.

        Returns
        -------
        LatentSpace

        Examples
        --------
        >>> import clsverify as cv
        >>> space = cv.LatentSpace.standard("euclidean", n=1000, temperature=0.25, mean_degree=10)
        >>> space.link.threshold, round(space.manifold.radius)
        (3.0, 31)
        """
        check_count("n", n, least=2, most=MAX_SPARSE_NODES)
        given = _given_size(n, radius, threshold, mean_degree)
        if not isinstance(degree_exponent, numbers.Real) or not 1 < degree_exponent <= 100:
            raise InputError(
                f"degree_exponent must be above 1 and at most 100, not {degree_exponent!r}"
            )
        check_count("dim", dim, most=MAX_DIM)
        radius = math.log(n) if radius is None else radius
        threshold = math.log(n) if threshold is None else threshold
        sizes = {"radius": radius, "temperature": temperature, "logit_bound": logit_bound}
        for name, value in sizes.items():
            check_positive(name, value, most=1e6)
        for name, value, most in (
            ("threshold", threshold, 1e6),
            ("temperature_exponent", temperature_exponent, 4),
            ("logit_exponent", logit_exponent, 4),
        ):
            if not isinstance(value, numbers.Real) or not abs(value) <= most:
                raise InputError(
                    f"{name} must be a number from {-most:g} to {most:g}, not {value!r}"
                )
        temperature_n = float(temperature * float(n) ** -temperature_exponent)
        if temperature_n < 1e-9:
            raise Impossible(f"the temperature must be at least 1e-9, not {temperature_n:.3g}")

        parts = {"manifold": manifold, "link": link, "density": density}
        found: dict[str, Any] = {
            k: resolve(k, part) if isinstance(part, str) else part for k, part in parts.items()
        }
        for kind, base in (("manifold", Manifold), ("link", Link)):
            built = getattr(found[kind], "func", found[kind])  # A YAML's settings make a partial.
            if not (isinstance(built, type) and issubclass(built, base)):
                raise InputError(f"the {kind} {parts[kind]!r} is no subclass of {base.__name__}")
        domain = found["manifold"](int(dim), float(radius))
        bound = float(logit_bound * float(n) ** logit_exponent)
        logit = found["link"](float(threshold), temperature_n, bound)
        law = densities.with_settings(
            found["density"], degree_exponent=float(degree_exponent), threshold=float(threshold)
        )
        if mean_degree is None:
            return cls(domain, logit, law)
        if found["density"] is densities.two_clusters:
            raise Impossible(
                "two_clusters joins half of the pairs across its clusters, so it cannot have a "
                "given mean_degree"
            )
        domain.validate()
        return cls(*sized(domain, logit, law, n, float(mean_degree), given), law)

    @functools.cached_property
    def logit_bound(self) -> float:
        """v_n, the supremum of |λ| over the domain: Definition 1(4)."""
        # The ends would do for a link that keeps its promise never to increase.
        distances: Any = np.linspace(0, 2 * self.manifold.radius, 4097)
        with np.errstate(divide="ignore"):
            return float(np.abs(np.asarray(float64(self.link.logit)(distances))).max())

    def contains(self, positions: ArrayLike) -> np.ndarray:
        """Whether each point is in the domain, up to float32 rounding."""
        x = as_positions(self.manifold, positions)
        return np.abs(project(self.manifold, x) - x).max(axis=1) <= 1e-6 * self.manifold.radius

    def check_fittable(self) -> None:
        """Raise `Impossible`, saying why, if the link has no usable likelihood."""
        self.link.check_fittable()


def _given_size(
    n: int, radius: float | None, threshold: float | None, mean_degree: float | None
) -> str | None:
    """Which size, if any, is not to be solved for the mean degree."""
    if mean_degree is None:
        return None
    check_positive("mean_degree", mean_degree)
    if mean_degree >= n - 1:
        raise Impossible(f"mean_degree must be below n − 1 = {n - 1}, not {mean_degree:g}")
    if radius is not None and threshold is not None:
        raise Impossible("mean_degree is met by solving for radius or threshold: leave one out")
    if radius is not None:
        return "radius"
    return None if threshold is None else "threshold"
