"""Embed a real network by maximum likelihood, and say how far to trust the embedding.

  clsverify fit friends.csv
  clsverify fit blogs.gml --manifold hyperbolic --largest-component --iterations 0 --bootstrap 0
  clsverify fit friends.csv --manifold auto --dim 2,3 --predict pairs.csv

FILE is an edge list, an adjacency matrix or a graph file, as docs/network-files.md describes.
"""

import argparse
import hashlib
import itertools
import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._utils.arguments import check_count
from .._utils.errors import InputError
from .progress import show_progress

if TYPE_CHECKING:
    from ..network.graph import Network

_READING = ("format", "header", "columns", "two_mode", "sheet", "missing", "largest_component")
_FITTING = ("manifold", "dim", "link", "radius", "effort", "iterations", "bootstrap", "seed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="the network")
    add("--out", type=Path, metavar="DIR", help="default: results/NAME-MANIFOLD")
    add("--predict", type=Path, metavar="FILE", help="pairs of nodes to give probabilities for")
    add("--seed", type=int, default=0, help="all the output depends on it alone (default 0)")

    add = parser.add_argument_group("the model").add_argument
    add(
        "--manifold",
        type=_names,
        default=["euclidean"],
        metavar="NAME",
        help="euclidean (the default), hyperbolic or sphere; auto, or a comma list, chooses by "
        "cross-validation",
    )
    add(
        "--dim", type=_words, default=["2"], metavar="D", help="default 2; a comma list is compared"
    )
    add("--link", type=_name, default="logistic", metavar="NAME", help="default logistic")
    add("--radius", type=float, help="fix the domain's radius (default: widen it as needed)")

    add = parser.add_argument_group("the work").add_argument
    add("--effort", type=float, default=1.0, help="scales the search for the best fit (default 1)")
    add(
        "--iterations",
        type=int,
        metavar="N",
        help="of each of the posterior's chains, 0 for none (default: by the network's size)",
    )
    add(
        "--bootstrap",
        type=int,
        metavar="B",
        help="refits of simulated networks, 0 for no simulation (default 9; none if it is large)",
    )

    add = parser.add_argument_group("the network (by default, told from the file)").add_argument
    add("--format", choices=["edgelist", "adjlist", "matrix", "sif"], help="what a table holds")
    add("--header", choices=["yes", "no"], help="whether an edge list's first row is no edge")
    add(
        "--columns",
        type=_words,
        metavar="A,B[,W]",
        help="an edge list's columns of nodes, and of a weight that is 0 for no edge, by name or "
        "number",
    )
    add("--two-mode", choices=["yes", "no"], help="whether edges join two kinds of node")
    add("--sheet", metavar="NAME", help="a workbook's sheet")
    add("--missing", type=Path, metavar="FILE", help="pairs of nodes that were not observed")
    add("--largest-component", action="store_true", help="fit only the largest component")


def main(arguments: argparse.Namespace) -> int:
    from ..network import folder
    from ..network.bootstrap import MAX_REPLICATES, bootstrap_network
    from ..network.model import fit_network
    from ..network.selection import readable
    from ..network.truth import sweep_command
    from ..report.formats import format_table
    from ..sweep.loading import search_working_directory

    if not all(word.isdecimal() for word in arguments.dim):
        raise InputError(
            f"--dim takes whole numbers, as in 2 or 2,3, not {','.join(arguments.dim)}"
        )
    if arguments.bootstrap is not None:
        check_count("--bootstrap", arguments.bootstrap, 0, MAX_REPLICATES)
    search_working_directory()
    network, predict = _read(arguments)
    options = {key: getattr(arguments, key) for key in _FITTING}
    options["predict"] = predict and hashlib.sha256(json.dumps(predict).encode()).hexdigest()
    out = arguments.out or next(
        path
        for path in _default_folders(arguments)
        if not folder.holds_other_fit(path, network, options)
    )
    folder.check_folder(out)
    with show_progress() as progress:
        fit = fit_network(
            network,
            arguments.manifold,
            [int(word) for word in arguments.dim],
            link=arguments.link,
            radius=arguments.radius,
            seed=arguments.seed,
            effort=arguments.effort,
            iterations=arguments.iterations,
            progress=progress,
        )
    moved = folder.keep_earlier_fit(out, network, options)
    # Written now, so that nothing that follows can lose the fit.
    folder.write_model(fit, out, options=options)
    if moved:
        _show(f"Moved the earlier fit to {moved}.")
    if fit.comparison is not None:
        _show(format_table(readable(fit.comparison)).rstrip())
    _show(f"Fitted {fit.describe()}.", *fit.notes)

    with show_progress() as progress:
        fit.sample(progress)
    if fit.posterior:
        _show(*fit.posterior.notes)
    elif arguments.iterations is None:
        _show("The network is too large to sample its posterior, so the link has no intervals.")
    if predict:
        with show_progress() as progress:
            fit.calibrate(progress)
        _show(*fit.predictor.notes)
    boot = None
    if arguments.bootstrap != 0:
        with show_progress() as progress:
            boot = bootstrap_network(fit, arguments.bootstrap, progress=progress)
        _show(*boot.notes)

    page = folder.write_fit(
        fit,
        out,
        boot,
        predict=predict,
        title=arguments.file.name,
        options=options,
        command=_command(arguments),
    )
    _show(f"Sweep:  {sweep_command(out)}", f"Report: {page}")
    return 1 if boot and (boot.rows["error"] != "").any() else 0


def _read(arguments: argparse.Namespace) -> tuple["Network", Any]:
    """The network to fit, and the pairs to predict."""
    from ..network.graph import node_numbers
    from ..network.io.reading import read_network, read_pairs

    answers = {"yes": True, "no": False, None: None}
    network = read_network(
        arguments.file,
        header=answers[arguments.header],
        columns=arguments.columns,
        format=arguments.format,
        two_mode=answers[arguments.two_mode],
        sheet=arguments.sheet,
    )
    if arguments.missing:
        pairs = read_pairs(arguments.missing, network.names)
        network = network.hiding(node_numbers(network.names, pairs))
    _show(f"Read {network.describe()}.")
    predict = arguments.predict and read_pairs(arguments.predict, network.names)
    network = network.largest_component() if arguments.largest_component else network
    if lost := {name for pair in predict or [] for name in pair}.difference(network.names):
        raise InputError(f"{arguments.predict} names {min(lost)!r}, outside the largest component")
    return network, predict


def _show(*lines: str) -> None:
    print(*lines, sep="\n", flush=True)


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


def _name(text: str) -> str:
    """A bundled part's name in any letter case, or an import path as it is."""
    return text if set(text) & set(".:") else text.lower()


def _names(text: str) -> list[str]:
    return [_name(word) for word in _words(text)]


def _command(arguments: argparse.Namespace) -> str:
    """The command that gives this output again, with its defaults spelt out."""
    words = ["clsverify", "fit", str(arguments.file)]
    for key in (*_READING, *_FITTING, "predict"):
        flag, value = f"--{key.replace('_', '-')}", getattr(arguments, key)
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            words.append(f"{flag}={','.join(value) if isinstance(value, list) else value}")
    return shlex.join(words)


def _default_folders(arguments: argparse.Namespace) -> Iterator[Path]:
    """Named for the file and the model, and then numbered."""
    stem = re.sub(r"(\.\w{1,7})?(\.gz)?$", "", arguments.file.name, count=1)
    parts = [stem or "network", *arguments.manifold]
    if arguments.dim != ["2"]:
        parts += [f"{dim}d" for dim in arguments.dim]
    if arguments.link != "logistic":
        parts.append(arguments.link)
    if arguments.largest_component:
        parts.append("largest")
    name = re.sub(r"[^\w.-]+", "_", "-".join(parts))
    yield Path("results", name)
    yield from (Path("results", f"{name}-{count}") for count in itertools.count(2))
