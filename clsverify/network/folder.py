"""The folder of a fit: writing it, and reading the model back."""

import functools
import io
import json
import os
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._utils.errors import InputError
from .._utils.files import write_atomically
from ..models.graphs import edge_list, graph_from_edges
from ..models.space import LatentSpace
from ..report.formats import format_table, with_errors
from ..report.page import render
from .bootstrap import Bootstrap
from .graph import Network, node_numbers
from .model import NetworkFit
from .selection import readable
from .truth import DENSITY, EXPERIMENT, sweep_files

FORMAT = 1
_FIGURES = [f"figures/{a}.{b}" for a in ("embedding", "goodness") for b in ("pdf", "png", "csv")]
_TABLES = ["positions", "comparison", "predictions", "bootstrap", "uncertainty", "goodness"]
_FILES = ["fit.json", "model.npz", "report.html", EXPERIMENT, DENSITY, *_FIGURES]
_FILES += [f"{name}.csv" for name in _TABLES]


def check_folder(folder: Path) -> None:
    """Refuse a folder that cannot be written, or in which a fit would replace others' files."""
    taken = [name for name in _FILES if (folder / name).exists()]
    own = _record(folder).get("files", []) if "model.npz" in taken else []
    if others := [name for name in taken if name not in own]:
        raise InputError(
            f"{folder} holds {others[0]}, which no earlier fit wrote: choose another folder"
        )
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"cannot write to {folder}: {nearest} is no folder that you may write in")


def holds_other_network(folder: Path, network: Network) -> bool:
    """Whether the folder holds the fit of a different graph."""
    if not (folder / "model.npz").exists():
        return False
    earlier = load_fit(folder).network
    return earlier.names != network.names or (earlier.adjacency != network.adjacency).nnz > 0


def write_model(
    fit: NetworkFit, folder: Path, boot: Bootstrap | None = None, coming: Sequence[str] = ()
) -> None:
    """``fit.json``, ``model.npz`` and ``positions.csv``, in place of an earlier fit's files.

    ``coming`` names the files that will follow, so that a later fit knows which it may replace.
    """
    check_folder(folder)
    network, domain, link = fit.network, fit.space.manifold, fit.space.link
    record = {
        "format": FORMAT,
        "version": version("clsverify"),
        "nodes": network.nodes,
        "edges": network.edges,
        "dyads": network.dyads,
        "dropped": network.dropped,
        "manifold": fit.manifold,
        "dim": domain.dim,
        "radius": domain.radius,
        "threshold": link.threshold,
        "temperature": link.temperature,
        "loglik_total": fit.loglik * network.dyads,
        **{name: getattr(fit, name) for name in _KEPT},
        "notes": fit.notes,
        "comparison": None if fit.comparison is None else _lines(fit.comparison),
        "bootstrap": boot
        and {"replicates": len(boot.rows), "summary": _lines(boot.summary), "notes": boot.notes},
        "files": ["fit.json", "model.npz", "positions.csv", *coming],
    }
    arrays = {"names": network.names, "positions": fit.positions}
    arrays["edges"] = edge_list(network.adjacency)
    if network.missing is not None:
        arrays["missing"] = edge_list(network.missing)
    np.savez(buffer := io.BytesIO(), **arrays)  # type: ignore[arg-type]
    contents = {
        "model.npz": buffer.getvalue(),
        "fit.json": json.dumps(record, indent=1, ensure_ascii=False).encode(),
        "positions.csv": format_table(fit.table(), "csv").encode(),
    }
    for name, content in contents.items():
        write_atomically(folder / name, content)
    for name in set(_FILES) - set(contents):
        (folder / name).unlink(missing_ok=True)


_KEPT = ("loglik", "converged", "optimum", "seed", "effort", "seconds")


def write_fit(
    fit: NetworkFit,
    folder: str | os.PathLike,
    bootstrap: Bootstrap | None = None,
    *,
    predict: Any = None,
    title: str = "Network",
) -> Path:
    """Write the model, its tables and figures, a sweep's config, and the page, which is returned.

    ``predict`` lists pairs of names whose probabilities go in ``predictions.csv``.
    """
    from ..report.figures import draw_figure
    from .pictures import MOST_EDGES, draw_embedding, draw_goodness

    folder = Path(folder)
    tables = {"comparison": fit.comparison}
    if predict is not None:
        tables["predictions"] = predictions(fit, predict)
    drawings = {"embedding": functools.partial(draw_embedding, fit=fit, boot=bootstrap)}
    if bootstrap and len(bootstrap.rows):
        tables["bootstrap"] = bootstrap.rows
    if bootstrap and len(bootstrap.summary):
        tables |= {"uncertainty": bootstrap.uncertainty, "goodness": bootstrap.goodness}
        drawings["goodness"] = functools.partial(draw_goodness, boot=bootstrap)
    texts = {f"{k}.csv": format_table(v, "csv") for k, v in tables.items() if v is not None}
    texts |= sweep_files(fit)
    figures = [name for name in _FIGURES if Path(name).stem in drawings]
    write_model(fit, folder, bootstrap, [*texts, *figures, "report.html"])
    for name, text in texts.items():
        write_atomically(folder / name, text.encode())
    page = render(
        "fit.html.jinja",
        title=title,
        fit=fit,
        boot=bootstrap,
        predictions=tables.get("predictions"),
        pictures={k: draw_figure(draw, folder / "figures" / k) for k, draw in drawings.items()},
        most_edges=MOST_EDGES,
        with_errors=with_errors,
        readable=readable,
        version=version("clsverify"),
    )
    write_atomically(folder / "report.html", page.encode())
    return folder / "report.html"


def predictions(fit: NetworkFit, pairs: Any) -> pd.DataFrame:
    """Each pair with its probability and what was observed: 1, 0, or nothing if missing."""
    network = fit.network
    numbers = node_numbers(network.names, pairs)
    names = np.array(network.names, object)[numbers]
    table = pd.DataFrame(names, columns=["source", "target"])
    table["probability"] = fit.probabilities(names)
    table["observed"] = pd.array(np.zeros(len(table), int), "Int64")
    for matrix, value in ((network.adjacency, 1), (network.missing, pd.NA)):
        if matrix is not None and len(table):
            table.loc[matrix[numbers[:, 0], numbers[:, 1]], "observed"] = value
    return table


def load_fit(folder: str | os.PathLike) -> NetworkFit:
    """The fit that ``clsverify fit`` or `write_fit` stored in this folder."""
    folder = Path(folder)
    record = _record(folder)
    with np.load(folder / "model.npz") as arrays:
        names, positions = arrays["names"].tolist(), arrays["positions"]
        edges, missing = (
            graph_from_edges(arrays[name], len(names)) if name in arrays else None
            for name in ("edges", "missing")
        )
    keys = {key: record[key] for key in ("dim", "radius", "threshold", "temperature")}
    return NetworkFit(
        Network(names, edges, missing, tuple(record["dropped"])),
        record["manifold"],
        LatentSpace.standard(record["manifold"], n=len(names), **keys),
        positions,
        notes=tuple(record["notes"]),
        comparison=record["comparison"] and pd.DataFrame(record["comparison"]),
        **{name: record[name] for name in _KEPT},
    )


def _record(folder: Path) -> dict[str, Any]:
    try:
        record = json.loads((folder / "fit.json").read_bytes())
        newer = record["format"] > FORMAT
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{folder} holds no fit.json that clsverify fit wrote") from None
    if newer:
        raise InputError(f"{folder} was written by a newer clsverify: upgrade to read it")
    return record


def _lines(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")
