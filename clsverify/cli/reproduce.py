"""Run every experiment, and write one index page and one verdicts.csv.

Each experiment gets a folder in DIR. The command resumes where it stopped, and takes the settings
of `clsverify run`, such as seed=1, workers=4 or launcher=slurm.
"""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from .._jax.settings import ignore_cache_faults
from .._utils.errors import InputError
from .catalogue import Catalogue
from .run import add_sweep_arguments

if TYPE_CHECKING:
    from ..report.build import Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--size", help="quick (the default) or paper")
    parser.add_argument(
        "--out", metavar="DIR", help="the folder for all results (default: results)"
    )
    parser.add_argument("--only", metavar="NAME,NAME", help="these experiments alone")
    add_sweep_arguments(parser)


def main(arguments: argparse.Namespace) -> int:
    # Imported here, so that --help does not wait for Hydra and pandas.
    from ..sweep.plan import make_plan
    from .config import compose, make_design
    from .overrides import read_overrides
    from .sweeping import carry_out, read_limits

    catalogue = Catalogue(arguments.config_dir)
    flags = [f"{key}={value}" for key in ("size", "out") if (value := getattr(arguments, key))]
    asked = read_overrides(flags + arguments.overrides)
    limits = read_limits(arguments)
    asked.shaping += limits.words
    if arguments.dry_run:
        asked.hydra.append("dry_run=true")
    if "experiment" in asked.paths:
        raise InputError("reproduce runs every experiment: choose some with --only NAME,NAME")
    out = Path(asked.paths.get("out", "results")).expanduser()
    if (out / "runs").exists():
        raise InputError(f"{out} holds the results of one experiment: give another --out")
    names = arguments.only.split(",") if arguments.only else catalogue.files("experiment")
    plans = []
    for path in dict.fromkeys(map(catalogue.experiment, names)):
        config = compose(catalogue, path, asked.hydra)
        try:
            design = make_design(catalogue, path, config, asked)
            plans.append(make_plan(design, out / path.stem, config.reuse))
        except InputError as error:
            raise InputError(f"{path.stem}: {error}") from error
    succeeded = carry_out(config, plans, out, limits)
    if config.dry_run or not config.report:
        return 0 if succeeded else 1

    from ..report.build import scoreboard_text, write_index

    # With --only, the index still lists the experiments that earlier calls put in the folder.
    stored = [
        runs.parent
        for runs in out.glob("*/runs")
        if runs.parent.name in catalogue.files("experiment")
    ]
    folders = sorted({*stored, *(plan.folder for plan in plans)})
    reports = _write_reports(folders, config.workers)
    problems = [f"{report.name}: {problem}" for report in reports for problem in report.problems]
    print(scoreboard_text(reports), *problems, f"Index: {write_index(out, reports)}", sep="\n")
    return 0 if succeeded and not problems else 1


def _write_reports(folders: list[Path], workers: int | None) -> list["Report"]:
    from .._jax.cores import cores
    from ..report.build import write_report

    count = min(cores() if workers is None else workers, len(folders))
    if count < 2:
        return [write_report(folder) for folder in folders]
    # Forking after JAX has started would hang.
    with ProcessPoolExecutor(
        count, multiprocessing.get_context("spawn"), ignore_cache_faults
    ) as pool:
        return list(pool.map(write_report, folders))
