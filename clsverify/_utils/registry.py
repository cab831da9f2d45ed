"""Names for the parts that a user can add: manifolds, links, node densities and estimators."""

import pkgutil
from typing import Any

from .errors import InputError

_PARTS: dict[str, dict[str, Any]] = {
    "manifold": {
        "euclidean": "clsverify.geometry.euclidean:Euclidean",
        "hyperbolic": "clsverify.geometry.hyperbolic:Hyperbolic",
        "sphere": "clsverify.geometry.sphere:Sphere",
    },
    "link": {
        "logistic": "clsverify.models.links:Logistic",
        "bounded": "clsverify.models.links:Bounded",
        "step": "clsverify.models.links:Step",
    },
    "density": {
        "uniform": "clsverify.models.densities:uniform",
        "gaussian": "clsverify.models.densities:gaussian",
        "quasi_uniform": "clsverify.models.densities:quasi_uniform",
        "mixture": "clsverify.models.densities:mixture",
    },
    "estimator": {
        "mle": "clsverify.inference.mle.estimator:fit",
        "spectral": "clsverify.inference.mle.estimator:spectral_fit",
    },
}


def register(kind: str, name: str, part: Any) -> None:
    """Give a name to a ``part``: the object itself, or its import path ``module:attribute``."""
    _PARTS[kind][name] = part


def registered(kind: str) -> dict[str, Any]:
    """The names of one kind, each with its part or the part's import path."""
    return dict(_PARTS[kind])


def resolve(kind: str, name: str) -> Any:
    """The part with this registered name or import path."""
    known = _PARTS[kind]
    if name not in known and not set(name) & set(".:"):
        raise InputError(
            f"unknown {kind} {name!r}: choose from {', '.join(known)}, or give module:attribute"
        )
    part = known.get(name, name)
    if not isinstance(part, str):
        return part
    try:
        return pkgutil.resolve_name(part)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import the {kind} {part!r}: {error}") from error
