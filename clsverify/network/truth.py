"""A fitted model as the truth of a sweep: a node density, and the config that uses it."""

import importlib.resources
import json
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import yaml

from .._utils.errors import InputError
from ..geometry.manifold import Manifold

if TYPE_CHECKING:
    from .model import NetworkFit

EXPERIMENT, DENSITY = "conf/experiment/fitted.yaml", "conf/density/fitted.yaml"
_LARGEST_DEFAULT = 1024
_MAX_POINTS = 65_536
"""Of a larger network, the config holds a random sample of the positions."""


def fitted_positions(
    manifold: Manifold,
    n: int,
    rng: np.random.Generator,
    *,
    points: Sequence[Sequence[float]],
    geometry: str,
    radius: float,
) -> np.ndarray:
    """n of the fitted ``points``, each used as equally often as n allows; all, if n is theirs."""
    x = np.array(points, float)
    if (type(manifold).__name__, manifold.dim, manifold.radius) != (geometry, x.shape[1], radius):
        raise InputError(
            f"the fitted positions belong to {geometry} with dim={x.shape[1]} radius={radius}: "
            "leave manifold, dim and radius as they are"
        )
    return x if n == len(x) else x[np.resize(rng.permutation(len(x)), n)]


def sweep_files(fit: "NetworkFit") -> dict[str, str]:
    """The YAML of the consistency study on this model, by path. It holds the positions itself."""
    bundled = importlib.resources.files("clsverify.conf") / "experiment" / "consistency.yaml"
    study = yaml.safe_load(bundled.read_bytes())
    domain, link = fit.space.manifold, fit.space.link
    first = min(fit.network.nodes, _LARGEST_DEFAULT // 8)
    experiment = {
        "module": study["module"],
        "description": "The consistency study, with a model fitted to a network as the truth.",
        "claims": study["claims"],
        "replicates": study["replicates"],
        "grid": {
            "n": [first * factor for factor in (1, 2, 4, 8)],
            "manifold": fit.manifold,
            "dim": domain.dim,
            "radius": domain.radius,
            "link": fit.link,
            "threshold": link.threshold,
            "temperature": link.temperature,
            "density": "fitted",
        },
        "blocks": {"main": {}}
        | {
            name: block for name, block in study["blocks"].items() if block.get("role") == "control"
        },
    }
    density = {
        "_target_": f"{__name__}:{fitted_positions.__name__}",
        "geometry": type(domain).__name__,
        "radius": domain.radius,
    }
    points = fit.positions
    if len(points) > _MAX_POINTS:
        points = np.random.default_rng(fit.seed).choice(points, _MAX_POINTS, replace=False)
    # JSON is YAML too, and is written far faster.
    listed = json.dumps(points.tolist())
    return {
        EXPERIMENT: yaml.safe_dump(experiment, sort_keys=False, default_flow_style=None),
        DENSITY: f"{yaml.safe_dump(density, sort_keys=False)}points: {listed}\n",
    }


def sweep_command(folder: str | os.PathLike) -> str:
    """The command that runs that study, into a folder of this fit's own."""
    words = ["clsverify", "run", "experiment=fitted", "--config-dir", str(Path(folder, "conf"))]
    return shlex.join([*words, f"out={Path(folder, 'sweep')}"])
