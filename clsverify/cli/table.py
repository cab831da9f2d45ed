"""Print a table of a results folder: by default each cell's means, ± their standard errors.

  clsverify table results/consistency --where temperature=0.5 --columns kl_gap --pivot n
  clsverify table results/consistency --paired estimator=mle
  clsverify table results/consistency --rates --format latex
  clsverify table results/consistency --raw --format csv > rows.csv

Only the table goes to standard output; notes go to standard error.
"""

import argparse
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the folder that a run wrote")
    kinds = {
        "raw": "one line per replicate",
        "rates": "fitted log-log slopes beside predicted ones",
        "verdicts": "one line per case of each check",
    }
    for kind, meaning in kinds.items():
        parser.add_argument(
            f"--{kind}", dest="kinds", action="append_const", const=kind, help=meaning
        )
    lists = {
        "where": ("KEY=VALUE", "keep the rows with key=a,b or key!=a,b"),
        "columns": ("NAME", "the measured columns to show, or `all`"),
        "by": ("KEY", "one line per value of these keys, pooling over the others"),
    }
    for name, (metavar, meaning) in lists.items():
        parser.add_argument(
            f"--{name}", nargs="+", action="extend", default=[], metavar=metavar, help=meaning
        )
    parser.add_argument("--pivot", metavar="KEY", help="spread this key's values across the page")
    parser.add_argument(
        "--paired", metavar="KEY=VALUE", help="differences from this value on the same data"
    )
    parser.add_argument("--format", choices=["text", "csv", "markdown", "latex"], default="text")


def main(arguments: argparse.Namespace) -> int:
    from .._utils.errors import InputError
    from ..report.views import table_text

    kinds = set(arguments.kinds or ["summary"])
    if len(kinds) > 1:
        raise InputError("choose one of --raw, --rates and --verdicts")
    text, notes = table_text(
        arguments.folder,
        kinds.pop(),
        where=arguments.where,
        columns=_names(arguments.columns),
        by=_names(arguments.by),
        pivot=arguments.pivot,
        paired=arguments.paired,
        form=arguments.format,
    )
    sys.stdout.write(text)
    sys.stdout.flush()
    for note in notes:
        print(note, file=sys.stderr)
    return 0


def _names(words: list[str]) -> list[str]:
    names = (name.strip() for word in words for name in word.split(","))
    return list(dict.fromkeys(filter(None, names)))
