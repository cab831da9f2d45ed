"""Copy the rows of several results folders into one, and write its report.

The sources stay as they are, and a row that several of them hold counts once. Folders that
`clsverify reproduce` wrote are merged experiment by experiment.
"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", type=Path, metavar="DIR", help="results folders")
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help="a new folder, or one to add to"
    )
    parser.add_argument("--no-report", action="store_true", help="only copy the rows")


def main(arguments: argparse.Namespace) -> int:
    from ..sweep.merge import check_merge, merge
    from .progress import say

    targets: dict[Path, list[Path]] = {}
    for source in arguments.sources:
        nested = [] if (source / "runs").exists() else sorted(source.glob("*/runs"))
        for folder in [runs.parent for runs in nested] or [source]:
            targets.setdefault(arguments.out / folder.relative_to(source), []).append(folder)
    for out, sources in targets.items():
        check_merge(sources, out)
    faulty = False
    for out, sources in targets.items():
        results, damaged = merge(sources, out)
        for path in damaged:
            say(f"{path} is damaged and was left out: repeat its run to recompute its rows.")
        print(f"{out} holds {len(results.rows):,} rows.")
        faulty = faulty or bool(damaged)
        if arguments.no_report or results.current.empty:
            for note in results.notes:
                print(note)
        else:
            from ..report.build import write_report

            report = write_report(out)
            print(report.text())
            faulty = faulty or bool(report.problems)
    return 1 if faulty else 0
