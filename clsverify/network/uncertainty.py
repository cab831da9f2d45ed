"""How far each node's refits fall from its fitted position."""

import numpy as np
import pandas as pd

from ..geometry.alignment import align
from ..geometry.hyperbolic import Hyperbolic
from ..geometry.manifold import Manifold, unit_rows
from ..models.space import LatentSpace
from .model import NetworkFit
from .pairs import gaps


def displacements(space: LatentSpace, x: np.ndarray, truth: np.ndarray) -> dict[str, np.ndarray]:
    """Each node's error after alignment; none if the manifold gives no isometries."""
    if type(space.manifold).translate is Manifold.translate:
        return {}
    x = align(space, x, truth)
    errors = {"median": gaps(space.manifold, x, truth)}
    if isinstance(space.manifold, Hyperbolic):
        errors["radius"] = np.abs(np.linalg.norm(x, axis=1) - np.linalg.norm(truth, axis=1))
        cosines = (unit_rows(x) * unit_rows(truth)).sum(axis=1)
        errors["angle"] = np.degrees(np.arccos(cosines.clip(-1, 1)))
    return errors


def node_table(fit: NetworkFit, replicates: list[dict[str, np.ndarray]]) -> pd.DataFrame:
    table = pd.DataFrame({"node": fit.network.names, "degree": fit.network.degrees})
    for name in replicates[0]:
        errors = [each[name] for each in replicates]
        table[name] = np.median(errors, axis=0)
        if name == "median":
            table["q90"] = np.quantile(errors, 0.9, axis=0)
    return table


def uncertainty_notes(fit: NetworkFit, nodes: pd.DataFrame) -> list[str]:
    if "median" not in nodes:
        return ["Positions have no uncertainty here, as the manifold has no translate method."]
    ends = (fit.positions[end] for end in fit.network.adjacency.nonzero())
    note = (
        f"The median node is refitted {nodes['median'].median():.3g} from its position; the median "
        f"edge is {np.median(gaps(fit.space.manifold, *ends)):.3g} long."
    )
    if "angle" in nodes:
        note += (
            f" Far from the centre a small angle is a long way: the median errors are "
            f"{nodes['radius'].median():.2g} in radius and {nodes['angle'].median():.2g}° in angle."
        )
    return [note]
