"""Run an experiment's sweep, then write its report. Only what `out` lacks is computed.

  clsverify run
  clsverify run n=64,128,256 manifold=sphere temperature=0.25,0.5 replicates=20
  clsverify run experiment=consistency size=paper launcher=slurm out=results/paper

Any key of the study takes a value, a comma list or 'range(start,stop,step)'; a real key may also be
a formula, as in 'mean_degree="4*log(n)"'. `clsverify list NAME` shows the keys.
The other settings, with their defaults:

  experiment=consistency  a name from `clsverify list`, or the path of your own .yaml file
  size=quick              or paper
  replicates=N            for each cell; by default as the experiment says
  seed=0                  or several
  out=results/NAME        the results folder
  workers=N               processes; by default one for each core; 0 uses this process
  launcher=local          or joblib or slurm, with options such as hydra.launcher.partition=cpu
  jobs=N                  the number of jobs for joblib or Slurm
  dry_run=false           only show the grid, what is stored, and the time and memory needed
  report=true             write the report afterwards
  reuse=false             count rows that earlier code made as current
"""

import argparse
import json
from pathlib import Path

from .catalogue import Catalogue, add_config_dir

DEFAULT_EXPERIMENT = "consistency"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_sweep_arguments(parser)
    parser.add_argument(
        "--precision",
        action="append",
        default=[],
        metavar="MEASURE=MARGIN",
        help="add replicates until the 95%% interval of the measure's slope in n is within "
        "±MARGIN; with fewer than three sizes, until each mean's is within that share of it",
    )
    parser.add_argument(
        "--max-replicates", type=int, metavar="N", help="for one cell, under --precision (1000)"
    )
    parser.add_argument("-c", "--cfg", choices=["job"], help="print the resolved config, and stop")


def add_sweep_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    parser.add_argument("--dry-run", action="store_true", help="the same as dry_run=true")
    parser.add_argument(
        "--timeout", type=float, metavar="SECONDS", help="fail a replicate that takes longer"
    )
    parser.add_argument("-m", "--multirun", action="store_true", help="allowed, and never needed")
    add_config_dir(parser)


def main(arguments: argparse.Namespace) -> int:
    # Imported here, so that --help does not wait for Hydra and pandas.
    import yaml

    from ..sweep.plan import make_plan
    from .config import compose, make_design
    from .overrides import read_overrides
    from .reporting import update_report
    from .sweeping import carry_out, read_limits

    catalogue = Catalogue(arguments.config_dir)
    asked, limits = read_overrides(arguments.overrides), read_limits(arguments)
    asked.shaping += limits.words
    if arguments.dry_run:
        asked.hydra.append("dry_run=true")
    path = catalogue.experiment(asked.paths.get("experiment", DEFAULT_EXPERIMENT))
    config = compose(catalogue, path, asked.hydra)
    out = Path(asked.paths.get("out", f"results/{path.stem}")).expanduser()
    plan = make_plan(make_design(catalogue, path, config, asked), out, config.reuse)
    if arguments.cfg:
        fields = ("experiment", "module", "parts", "defaults", "seeds", "code")
        resolved = {field: getattr(plan.manifest, field) for field in fields}
        plain = json.loads(json.dumps(resolved | plan.manifest.config))
        print(yaml.safe_dump(plain, sort_keys=False), end="")
        return 0
    succeeded = carry_out(config, [plan], out, limits)
    if config.report and not config.dry_run:
        text, whole = update_report(out)
        print(text)
        succeeded = succeeded and whole
    return 0 if succeeded else 1
