"""Link functions, as the logit λ of an edge's probability against distance."""

import abc
import dataclasses
import math

import jax.numpy as jnp
from jax import Array

from .._jax.traced import register_traced
from .._utils.capabilities import forget_inherited
from .._utils.errors import Impossible


@dataclasses.dataclass(frozen=True)
class Link(abc.ABC):
    """A subclass gives `logit`, from whichever of the three fields it needs.

    One that changes its parent's `logit` inherits neither `is_bernstein` nor `is_affine`.

    Parameters
    ----------
    threshold : float
        R, the distance at which an edge has probability 1/2; negative if it never has.
    temperature : float
        T, which is positive; a lower one makes the probability fall more steeply.
    bound : float
        v, the greatest |λ| of a bounded link.

    Examples
    --------
    >>> import clsverify as cv
    >>> class Quadratic(cv.Link):
    ...     def logit(self, distance):
    ...         return (self.threshold**2 - distance**2) / self.temperature
    >>> cv.LatentSpace(cv.Euclidean(2, 1.0), Quadratic(1.0, 0.5)).logit_bound
    6.0
    """

    threshold: float
    temperature: float
    bound: float = 2.0

    def __init_subclass__(cls) -> None:
        register_traced(cls, "threshold", "temperature", "bound")
        forget_inherited(cls, Link, "logit", "is_bernstein", "is_affine")

    @abc.abstractmethod
    def logit(self, distance: Array) -> Array:
        """λ(t), elementwise, written with ``jax.numpy``; it must not increase with distance."""

    @property
    def reach(self) -> float:
        """The distance over which edges are likely, which sets the scale of a search."""
        return max(self.threshold, min(4 * self.temperature, 2.0))

    def validate(self) -> None:  # noqa: B027
        """Raise `Impossible` if these values cannot be used."""

    def check_fittable(self) -> None:  # noqa: B027
        """Raise `Impossible` if the likelihood cannot be maximised."""

    is_bernstein = False
    """Whether λ(0) − λ(t) is a Bernstein function, such as t or 1 − exp(−t).

    Those keep a metric of negative type, so this turns on the Γ_n certificate.
    """

    is_affine = False
    """Whether λ(t) = a + b·t, which makes Γ_n on the sphere a maximum cut."""


class Logistic(Link):
    """λ(t) = (R − t)/(2T), the second link of (3.3).

    Parameters
    ----------
    threshold : float
        R.
    temperature : float
        T.
    bound : float
        Not used.

    Examples
    --------
    >>> import clsverify as cv
    >>> cv.Logistic(threshold=3.0, temperature=0.5).logit(1.0)
    2.0
    """

    is_bernstein = is_affine = True

    def logit(self, distance: Array) -> Array:
        return (self.threshold - distance) * (0.5 / self.temperature)


class Bounded(Link):
    """λ(t) = v·(2·exp(−t/s) − 1) with v = ``bound`` and s = R/ln 2, so that λ(R) = 0.

    Parameters
    ----------
    threshold : float
        R, which must be positive.
    temperature : float
        It does not enter the logit.
    bound : float
        v.
    """

    is_bernstein = True

    def validate(self) -> None:
        if self.threshold <= 0:
            raise Impossible("the bounded link needs a positive threshold")

    def logit(self, distance: Array) -> Array:
        return self.bound * (2 * jnp.exp(distance * (-math.log(2) / self.threshold)) - 1)


class Step(Link):
    """An edge exactly when t ≤ R, the first link of (3.3). It can be simulated but not fitted.

    Parameters
    ----------
    threshold : float
        R.
    temperature : float
        It does not enter the logit.
    bound : float
        Not used.
    """

    def logit(self, distance: Array) -> Array:
        return jnp.where(distance <= self.threshold, jnp.inf, -jnp.inf)

    def check_fittable(self) -> None:
        raise Impossible(
            "the step link cannot be fitted: its logit is infinite and has no gradient, against "
            "Definition 1(3) and (4); use link=logistic with a small temperature"
        )


def needs_positive_threshold(link: Link) -> bool:
    """Whether a link refuses a negative threshold, as the bounded one does."""
    try:
        dataclasses.replace(link, threshold=-1.0).validate()
    except Impossible:
        return True
    return False
