"""The command line. A command is a module with ``add_arguments(parser)`` and ``main(arguments)``.

It is imported only when it runs, so that no command waits for another's libraries.
"""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

from .._jax.settings import configure_jax
from .._utils.errors import InputError

COMMANDS = {
    "run": "run an experiment's sweep, then write its report",
    "list": "list the experiments and their claims",
    "report": "draw the figures, tables and page again from stored rows",
    "table": "print a summary per cell, the rows, or the fitted slopes",
    "replay": "compute one stored replicate again, with its arrays",
    "merge": "copy the rows of several results folders into one",
    "reproduce": "run every experiment and write one index page",
    "falsify": "search for a counterexample to one check",
    "fit": "embed a real network",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. The status is 2 for bad input, 1 for other failures, 130 for Ctrl-C."""
    # Here the name `list` is a command's module, once that has been imported.
    words = [*(sys.argv[1:] if argv is None else argv)]
    configure_jax()
    for stream in (sys.stdout, sys.stderr):
        # Redirected output would take the locale's encoding, which may lack Γ or a node's name.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        name = _overview().parse_args(words[:1] or ["--help"]).command
        if name != "fit":
            # Only a real network has matrices large enough to repay BLAS's spinning threads.
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        command = importlib.import_module(f".{name}", __name__)
        parser = argparse.ArgumentParser(
            prog=f"clsverify {name}",
            description=command.__doc__,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        command.add_arguments(parser)
        status = command.main(parser.parse_intermixed_args(words[1:]))
        sys.stdout.flush()
        return status or 0
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough; Python would flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"clsverify: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("\nclsverify: interrupted", file=sys.stderr)
        return 130


def _overview() -> argparse.ArgumentParser:
    from importlib.metadata import version

    parser = argparse.ArgumentParser(
        prog="clsverify",
        description="Monte Carlo checks of theorems about random graphs.",
        epilog="Start with `clsverify run`. Each command has its own --help.",
    )
    parser.add_argument("--version", action="version", version=f"clsverify {version('clsverify')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
