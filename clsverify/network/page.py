"""The page of a fit, with the data by which any node can be found on its picture."""

import base64
from importlib.metadata import version
from typing import Any

import matplotlib
import numpy as np
import pandas as pd

from ..report.formats import with_errors
from ..report.page import render
from . import pictures
from .model import NetworkFit
from .selection import readable

_MAX_EDGES_ON_PAGE = 500_000
"""The page marks a found node's neighbours only if their lists take no more than about 5 MB."""


def render_page(
    fit: NetworkFit, places: np.ndarray, uncertainty: pd.DataFrame | None, **values: Any
) -> str:
    """``places`` is `EmbeddingFigure.places`, and ``uncertainty`` has a ``q90`` for each node."""
    nodes = fit.table()
    if uncertainty is None:
        nodes = nodes.assign(degree=fit.network.degrees)
    else:
        nodes = pd.concat([uncertainty, nodes.drop(columns="node")], axis=1)
    ranking = "degree" if uncertainty is None else "q90"
    return render(
        "fit.html.jinja",
        fit=fit,
        nodes=nodes.sort_values(ranking, ascending=False, kind="stable"),
        finder=_finder_data(fit, places, uncertainty),
        max_edges=pictures.MAX_EDGES,
        max_nodes=pictures.MAX_NODES,
        with_errors=with_errors,
        readable=readable,
        version=version("clsverify"),
        **values,
    )


def _finder_data(
    fit: NetworkFit, places: np.ndarray, uncertainty: pd.DataFrame | None
) -> dict[str, Any]:
    adjacency, colours = fit.network.adjacency, matplotlib.colormaps[pictures.COLOURS]
    small = fit.network.edges <= _MAX_EDGES_ON_PAGE
    return {
        "names": fit.network.names,
        "places": _packed(places, "<f4"),
        "starts": _packed(adjacency.indptr, "<u4"),
        "neighbours": _packed(adjacency.indices if small else [], "<u4"),
        "radii": _packed([] if uncertainty is None else uncertainty["q90"], "<f4"),
        "palette": [matplotlib.colors.to_hex(colours(level)) for level in range(colours.N)],
    }


def _packed(array: Any, dtype: str) -> str:
    return base64.b64encode(np.asarray(array, dtype).tobytes()).decode()
