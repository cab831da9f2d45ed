"""A latent space: a manifold with its domain, a link and a law of positions."""

import dataclasses
import functools
import math
import numbers
from collections.abc import Callable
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
from .links import Link

MAX_NODES = 65_536
MAX_DIM = 32

Density = Callable[[Manifold, int, np.random.Generator], np.ndarray]


@dataclasses.dataclass(frozen=True)
class LatentSpace:
    """The model (M, w_n) of the paper's §3.1, at one n."""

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
    ) -> "LatentSpace":
        """The space for ``n`` nodes; ``radius`` ρ and ``threshold`` R are ln n unless given.

        T_n = temperature · n^(−temperature_exponent). The bounded link has
        v_n = logit_bound · n^logit_exponent. Parts are given by name or as themselves.
        """
        check_count("n", n, least=2, most=MAX_NODES)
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
        return cls(domain, logit, found["density"])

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
