"""Write the figures, tables and page of a results folder again, from its stored rows.

clsverify report results/consistency
clsverify report results/consistency --where manifold=sphere --width 3.4 --out column
"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the folder that a run wrote")
    parser.add_argument(
        "--where",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="keep the rows with key=a,b or key!=a,b",
    )
    parser.add_argument("--style", type=Path, metavar="FILE", help="a matplotlib style file")
    parser.add_argument("--width", type=float, metavar="INCHES", help="of figures (default 6.5)")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write here, not beside the rows")


def main(arguments: argparse.Namespace) -> int:
    from ..report.build import write_report

    report = write_report(
        arguments.folder, arguments.where, arguments.style, arguments.width, arguments.out
    )
    print(report.text())
    return 1 if report.problems else 0
