"""What the formats that declare their nodes and edges have in common."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..._utils.errors import InputError
from ..graph import Network, declared_sides, from_arcs

LABELS = ("label", "Label", "name")
SIDES = ("bipartite", "type")
"""The node attributes in which networkx and igraph mark a two-mode network's sides."""
WEIGHTS = ("weight", "value")


def from_records(
    ids: Sequence[str],
    attributes: Mapping[str, Sequence[Any]],
    arcs: Any,
    *,
    directed: bool | None,
    dropped: Sequence[str] = (),
) -> Network:
    """Nodes are named by their labels, with their ids where labels are absent or shared.

    ``attributes`` gives a value for each node under any of the names in `LABELS` and `SIDES`.
    """
    labels = next((attributes[key] for key in LABELS if any(attributes.get(key, ()))), ids)
    labels = [label.strip() or own for label, own in zip(labels, ids, strict=True)]
    uses = Counter(labels)
    names = [
        label if uses[label] == 1 else f"{label} ({own})"
        for label, own in zip(labels, ids, strict=True)
    ]
    arcs = np.asarray(arcs, np.int32).reshape(-1, 2)
    marks = (declared_sides(attributes[key], arcs) for key in SIDES if key in attributes)
    sides = next((found for found in marks if found is not None), None)
    return from_arcs(names, arcs, directed=directed, sides=sides, dropped=dropped)


def check_one_graph(count: int) -> None:
    if count > 1:
        raise InputError(f"it holds {count} graphs; save the one to be fitted in a file of its own")
