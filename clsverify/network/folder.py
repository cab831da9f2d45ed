"""The folder of a fit: writing it, and reading the model back."""

import functools
import hashlib
import io
import itertools
import json
import os
import zipfile
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._utils.errors import InputError
from .._utils.files import write_atomically
from ..models.graphs import edge_list, graph_from_edges
from ..models.space import LatentSpace
from ..report.formats import format_table
from .bootstrap import Bootstrap
from .graph import Network, node_numbers
from .model import NetworkFit
from .truth import DENSITY, EXPERIMENT, sweep_command, sweep_files

FORMAT = 2
"""Format 1 has no sides, and holds the names as an array that is as wide as the longest."""

_FIGURES = [f"figures/{a}.{b}" for a in ("embedding", "goodness") for b in ("pdf", "png", "csv")]
_FILES = [
    "model.npz",
    "report.html",
    "positions.csv",
    "uncertainty.csv",
    "link.csv",
    "diagnostics.csv",
    "predictions.csv",
    "comparison.csv",
    "bootstrap.csv",
    "goodness.csv",
    EXPERIMENT,
    DENSITY,
    *_FIGURES,
    "fit.json",
]
"""All that a fit may write. The record is last, as it must be the last to leave a folder."""
_PLAIN_FIELDS = (
    "link",
    "fixed_radius",
    "loglik",
    "converged",
    "optimum",
    "seed",
    "effort",
    "iterations",
)
"""Of `NetworkFit`, which the record holds as they are. Those that format 1 lacks have defaults."""


def check_folder(folder: Path) -> None:
    """Refuse a folder that cannot be written, or in which a fit would replace others' files."""
    own = _earlier_record(folder).get("files", [])
    if others := [name for name in _FILES if name not in own and (folder / name).exists()]:
        raise InputError(
            f"{folder} holds {others[0]}, which no earlier fit wrote: choose another folder"
        )
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"cannot write to {folder}: {nearest} is no folder that you may write in")


def holds_other_fit(folder: Path, network: Network, options: Mapping[str, Any]) -> bool:
    """Whether the folder holds a fit of another network, other options or another release."""
    record = _earlier_record(folder)
    return bool(record) and record.get("hash") != _hash(network, options)


def keep_earlier_fit(folder: Path, network: Network, options: Mapping[str, Any]) -> Path | None:
    """Move any other fit's files to a new folder ``earlier/N`` inside this one, and return it."""
    check_folder(folder)
    if not holds_other_fit(folder, network, options):
        return None
    candidates = (folder / "earlier" / str(number) for number in itertools.count(1))
    kept = next(candidate for candidate in candidates if not candidate.exists())
    for name in _FILES:
        if (folder / name).exists():
            (kept / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).rename(kept / name)
    return kept


def write_model(
    fit: NetworkFit,
    folder: Path,
    *,
    options: Mapping[str, Any],
    results: Mapping[str, Any] | None = None,
    coming: Sequence[str] = (),
) -> None:
    """``fit.json``, ``model.npz`` and ``positions.csv``, which are all that `load_fit` needs.

    ``results`` go in the record too. ``coming`` names the files that will follow, so that a later
    fit knows them for this one's.
    """
    network, domain, link = fit.network, fit.space.manifold, fit.space.link
    keep_earlier_fit(folder, network, options)
    earlier = _earlier_record(folder)
    files = ["fit.json", "model.npz", "positions.csv", *coming, *earlier.get("files", [])]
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
        **{name: getattr(fit, name) for name in _PLAIN_FIELDS},
        "start_gaps": fit.start_gaps,
        "notes": fit.notes,
        "comparison": None if fit.comparison is None else _lines(fit.comparison),
        **{
            name: earlier.get(name) for name in ("posterior", "predictions", "bootstrap", "command")
        },
        **(results or {}),
        "hash": _hash(network, options),
        "files": list(dict.fromkeys(files)),
    }
    write_atomically(folder / "fit.json", json.dumps(record, indent=1, ensure_ascii=False).encode())
    arrays: dict[str, Any] = {
        "names_json": np.frombuffer(json.dumps(network.names).encode(), np.uint8),
        "positions": fit.positions,
        "edges": edge_list(network.adjacency),
    }
    if network.missing is not None:
        arrays["missing"] = edge_list(network.missing)
    if network.sides is not None:
        arrays["sides"] = network.sides
    np.savez(buffer := io.BytesIO(), **arrays)
    write_atomically(folder / "model.npz", buffer.getvalue())
    write_atomically(folder / "positions.csv", format_table(fit.table(), "csv").encode())


def write_fit(
    fit: NetworkFit,
    folder: str | os.PathLike,
    bootstrap: Bootstrap | None = None,
    *,
    predict: Any = None,
    title: str = "Network",
    command: str | None = None,
    options: Mapping[str, Any] | None = None,
) -> Path:
    """Write the model, its tables and figures, a sweep's config, and the page.

    Another fit in the folder is moved to ``earlier/1``, ``earlier/2``, … inside it.

    Parameters
    ----------
    fit : NetworkFit
        The fit. Its posterior is sampled now, unless it has been.
    folder : str or path
        Where to write.
    bootstrap : Bootstrap, optional
        The result of `bootstrap_network`.
    predict : pairs of names, optional
        The pairs whose probabilities go in ``predictions.csv``.
    title : str
        The page's heading.
    command : str, optional
        What made the fit, for the page and ``fit.json``.
    options : dict, optional
        All that determines the output, but for the network. A fit with the same ones is replaced
        instead of moved. By default the results themselves are compared.

    Returns
    -------
    pathlib.Path
        The page, ``report.html``.
    """
    from ..report.figures import draw_figure
    from .page import render_page
    from .pictures import EmbeddingFigure, draw_goodness

    folder = Path(folder)
    check_folder(folder)
    posterior = fit.posterior
    tables = _tables(fit, bootstrap, predict)
    texts = {f"{name}.csv": format_table(table, "csv") for name, table in tables.items()}
    texts.update(sweep_files(fit))
    uncertainty = tables.get("uncertainty")
    if uncertainty is not None and "q90" not in uncertainty:
        uncertainty = None
    embedding = EmbeddingFigure(fit, None if uncertainty is None else uncertainty["q90"].to_numpy())
    drawings: dict[str, Any] = {"embedding": embedding}
    if bootstrap and "goodness" in tables:
        nodes = fit.network.nodes
        drawings["goodness"] = functools.partial(draw_goodness, boot=bootstrap, nodes=nodes)
    figures = [name for name in _FIGURES if Path(name).stem in drawings]

    results: dict[str, Any] = {"command": command}
    if posterior:
        results["posterior"] = {
            "link": _lines(posterior.link),
            "diagnostics": _lines(posterior.diagnostics),
            "converged": bool(posterior.converged),
            "notes": posterior.notes,
        }
    if "predictions" in tables:
        results["predictions"] = {"notes": fit.predictor.notes}
    if bootstrap:
        results["bootstrap"] = {
            "replicates": len(bootstrap.rows),
            "summary": _lines(bootstrap.summary),
            "notes": bootstrap.notes,
        }
    if options is None:
        options = {"positions": hashlib.sha256(fit.positions.tobytes()).hexdigest(), **texts}
    coming = [*texts, *figures, "report.html"]
    write_model(fit, folder, options=options, results=results, coming=coming)
    for name, text in texts.items():
        write_atomically(folder / name, text.encode())
    pictures = {
        name: draw_figure(draw, folder / "figures" / name) for name, draw in drawings.items()
    }
    page = render_page(
        fit,
        embedding.places(),
        uncertainty,
        title=title,
        command=command,
        posterior=posterior,
        boot=bootstrap,
        predictions=tables.get("predictions"),
        pictures=pictures,
        sweep_command=sweep_command(folder),
    )
    write_atomically(folder / "report.html", page.encode())
    return folder / "report.html"


def _tables(fit: NetworkFit, boot: Bootstrap | None, predict: Any) -> dict[str, pd.DataFrame]:
    """The tables that there are, by the stems of their files."""
    tables = {"comparison": fit.comparison}
    if boot:
        tables.update(bootstrap=boot.rows, uncertainty=boot.uncertainty, goodness=boot.goodness)
    if posterior := fit.posterior:
        tables.update(
            uncertainty=posterior.nodes, link=posterior.link, diagnostics=posterior.diagnostics
        )
    filled = {name: table for name, table in tables.items() if table is not None and len(table)}
    if predict is not None:
        filled["predictions"] = predictions(fit, predict)
    return filled


def predictions(fit: NetworkFit, pairs: Any) -> pd.DataFrame:
    """Each pair with its probability and what was observed: 1, 0, or nothing."""
    network = fit.network
    numbers = node_numbers(network.names, pairs)
    names = np.array(network.names, object)[numbers]
    table = pd.DataFrame(names, columns=["source", "target"])
    table["probability"] = fit.probabilities(names)
    table["observed"] = pd.array(np.zeros(len(table), int), "Int64")
    for matrix, value in ((network.adjacency, 1), (network.missing, pd.NA)):
        if matrix is not None and len(table):
            table.loc[matrix[numbers[:, 0], numbers[:, 1]], "observed"] = value
    table.loc[~network.are_dyads(numbers), "observed"] = pd.NA
    table["plug_in"] = fit.probabilities(names, plug_in=True)
    return table


def load_fit(folder: str | os.PathLike) -> NetworkFit:
    """Read the fit that ``clsverify fit`` or `write_fit` stored, in this release or an earlier one.

    Parameters
    ----------
    folder : str or path
        The fit's folder.

    Returns
    -------
    NetworkFit
        With its network, whose names are exactly as they were read.
    """
    folder = Path(folder)
    if not (record := _earlier_record(folder)):
        raise InputError(f"{folder} holds no fit.json that clsverify fit wrote")
    try:
        with (folder / "model.npz").open("rb") as file:
            arrays = dict(np.load(file))
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read {folder / 'model.npz'}: {error}") from None
    if record["format"] == 1:
        names = arrays["names"].tolist()
    else:
        names = json.loads(arrays["names_json"].tobytes())
    network = Network(
        names=names,
        adjacency=graph_from_edges(arrays["edges"], len(names)),
        missing=graph_from_edges(arrays["missing"], len(names)) if "missing" in arrays else None,
        dropped=tuple(record["dropped"]),
        sides=arrays.get("sides"),
    )
    keys = {key: record[key] for key in ("dim", "radius", "threshold", "temperature")}
    keys["link"] = record.get("link", "logistic")
    return NetworkFit(
        network=network,
        manifold=record["manifold"],
        space=LatentSpace.standard(record["manifold"], n=len(names), **keys),
        positions=arrays["positions"],
        notes=tuple(record["notes"]),
        start_gaps=tuple(record.get("start_gaps", ())),
        comparison=pd.DataFrame(record["comparison"]) if record["comparison"] else None,
        **{name: record[name] for name in _PLAIN_FIELDS if name in record},
    )


def _earlier_record(folder: Path) -> dict[str, Any]:
    """The ``fit.json`` that a fit wrote in this folder; empty if there is none."""
    try:
        record = json.loads((folder / "fit.json").read_bytes())
        newer = record["format"] > FORMAT
    except (OSError, ValueError, KeyError, TypeError):
        return {}
    if newer:
        raise InputError(f"{folder} was written by a newer clsverify: upgrade to read it")
    return record


def _hash(network: Network, options: Mapping[str, Any]) -> str:
    described = [version("clsverify"), network.names, options]
    digest = hashlib.sha256(json.dumps(described, sort_keys=True, default=str).encode())
    missing = sparse.csr_array((1, 1)) if network.missing is None else network.missing
    for matrix in (network.adjacency, missing):
        digest.update(matrix.indptr.astype(np.int32))
        digest.update(matrix.indices.astype(np.int32))
    if network.sides is not None:
        digest.update(network.sides.tobytes())
    return digest.hexdigest()


def _lines(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows for JSON, which has no NaN and no infinity."""
    known = table.notna() & ~table.isin([np.inf, -np.inf])
    return table.astype(object).where(known, None).to_dict("records")
