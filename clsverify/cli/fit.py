"""Embed a real network by maximum likelihood, and say how far to trust the embedding.

  clsverify fit friends.csv
  clsverify fit blogs.gml --manifold hyperbolic --largest-component --bootstrap 0
  clsverify fit friends.csv --manifold auto --dim 2,3 --predict pairs.csv

FILE is an edge list, an adjacency matrix, GML, GraphML, Pajek or Matrix Market, or a gzip of one.
"""

import argparse
import contextlib
import itertools
import re
import shlex
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TimeElapsedColumn

from .._utils.arguments import check_count
from .._utils.errors import InputError

_LOG_SECONDS = 15


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="the network")
    add(
        "--manifold",
        type=_words,
        default=["euclidean"],
        metavar="NAME",
        help="euclidean (the default), hyperbolic or sphere; auto, or a comma list, chooses by "
        "cross-validation",
    )
    add(
        "--dim", type=_words, default=["2"], metavar="D", help="default 2; a comma list is compared"
    )
    add("--largest-component", action="store_true", help="fit only the largest component")
    add(
        "--bootstrap",
        type=int,
        metavar="B",
        help="replicates, 0 for none (default: as many as fit in about a minute, up to 200)",
    )
    add("--out", type=Path, metavar="DIR", help="default: results/NAME-MANIFOLD")
    add("--predict", type=Path, metavar="FILE", help="pairs of nodes to give probabilities for")
    add("--missing", type=Path, metavar="FILE", help="pairs of nodes that were not observed")
    add("--header", choices=["yes", "no"], help="whether an edge list's first row is no edge")
    add(
        "--columns",
        type=_words,
        metavar="A,B[,W]",
        help="an edge list's columns of nodes, and of a weight that is 0 for no edge, by name or "
        "number",
    )
    add("--radius", type=float, help="fix the domain's radius (default: widen it as needed)")
    add("--effort", type=float, default=1.0, help="scales the search for the best fit (default 1)")
    add("--seed", type=int, default=0)


def main(arguments: argparse.Namespace) -> int:
    from ..network.bootstrap import MAX_REPLICATES, bootstrap_network
    from ..network.folder import check_folder, holds_other_network, write_fit, write_model
    from ..network.graph import node_numbers
    from ..network.io.reading import read_network, read_pairs
    from ..network.model import fit_network
    from ..network.selection import readable
    from ..report.formats import format_table
    from ..sweep.loading import load_parts

    if not all(word.isdecimal() for word in arguments.dim):
        raise InputError(
            f"--dim takes whole numbers, as in 2 or 2,3, not {','.join(arguments.dim)}"
        )
    if arguments.bootstrap is not None:
        check_count("--bootstrap", arguments.bootstrap, 0, MAX_REPLICATES)
    load_parts([], {})
    header = arguments.header and arguments.header == "yes"
    network = read_network(arguments.file, header=header, columns=arguments.columns)
    if arguments.missing:
        pairs = read_pairs(arguments.missing, network.names)
        network = network.hiding(node_numbers(network.names, pairs))
    print(f"Read {network.describe()}.", flush=True)
    predict = arguments.predict and read_pairs(arguments.predict, network.names)
    network = network.largest_component() if arguments.largest_component else network
    if lost := set().union(*predict or []).difference(network.names):
        raise InputError(f"{arguments.predict} names {min(lost)!r}, outside the largest component")
    out = arguments.out or next(
        folder for folder in _default_folders(arguments) if not holds_other_network(folder, network)
    )
    check_folder(out)
    with _progress() as progress:
        fit = fit_network(
            network,
            [name if set(name) & set(".:") else name.lower() for name in arguments.manifold],
            [int(word) for word in arguments.dim],
            radius=arguments.radius,
            seed=arguments.seed,
            effort=arguments.effort,
            progress=progress,
        )
    if fit.comparison is not None:
        print(format_table(readable(fit.comparison)), end="")
    print(f"Fitted {fit.describe()}.", *fit.notes, sep="\n", flush=True)
    boot = None
    if arguments.bootstrap != 0:
        # So that interrupting the bootstrap does not lose the fit.
        write_model(fit, out)
        with _progress() as progress:
            boot = bootstrap_network(fit, arguments.bootstrap, progress=progress)
        print(*boot.notes, sep="\n", flush=True)
    page = write_fit(fit, out, boot, predict=predict, title=arguments.file.name)
    print(f"Sweep:  clsverify run experiment=fitted --config-dir {shlex.quote(str(out / 'conf'))}")
    print(f"Report: {page}")
    return int(boot is not None and (boot.rows["error"] != "").any())


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


def _default_folders(arguments: argparse.Namespace) -> Iterator[Path]:
    """Named for what changes the model, so that one fit does not replace another."""
    stem = re.sub(r"(\.\w{1,7})?(\.gz)?$", "", arguments.file.name, count=1)
    parts = [stem or "network", *arguments.manifold]
    parts += [f"{dim}d" for dim in arguments.dim] * (arguments.dim != ["2"])
    parts += ["largest"] * arguments.largest_component
    name = re.sub(r"[^\w.-]+", "_", "-".join(parts))
    yield Path("results", name)
    yield from (Path("results", f"{name}-{count}") for count in itertools.count(2))


@contextlib.contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """A bar on a terminal, and now and then a line in a log."""
    console, logged = Console(stderr=True), time.monotonic()
    columns = BarColumn(), TimeElapsedColumn(), "{task.description}"
    bar = Progress(*columns, console=console, transient=True, refresh_per_second=4)
    line = bar.add_task("starting", total=None)

    def show(text: str) -> None:
        nonlocal logged
        counts = re.search(r"(\d+) of (?:up to )?(\d+)", text)
        done, total = map(int, counts.groups()) if counts else (0, None)
        bar.tasks[line].total = total
        bar.update(line, description=text, completed=done)
        if not console.is_terminal and time.monotonic() - logged > _LOG_SECONDS:
            logged = time.monotonic()
            console.print(text, markup=False)

    with bar if console.is_terminal else contextlib.nullcontext():
        yield show
