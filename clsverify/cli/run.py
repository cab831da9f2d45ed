"""Run an experiment's sweep, then write its report. Only what `out` lacks is computed.

  clsverify run
  clsverify run n=64,128,256 manifold=sphere temperature=0.25,0.5 replicates=20
  clsverify run experiment=consistency size=paper launcher=slurm out=results/paper

Any key of the study takes a value, a comma list or 'range(start,stop,step)'; `clsverify list NAME`
shows the keys. The other settings, with their defaults:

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
from pathlib import Path

from .catalogue import Catalogue, add_config_dir

DEFAULT_EXPERIMENT = "consistency"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_sweep_arguments(parser)
    parser.add_argument("--cfg", choices=["job"], help="print the resolved config, and stop")


def add_sweep_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    parser.add_argument("--dry-run", action="store_true", help="the same as dry_run=true")
    parser.add_argument("-m", "--multirun", action="store_true", help="allowed, and never needed")
    add_config_dir(parser)


def main(arguments: argparse.Namespace) -> int:
    # Imported here, so that --help does not wait for Hydra and pandas.
    import yaml

    from ..sweep.plan import make_plan
    from .config import compose, make_design
    from .overrides import read_overrides
    from .sweeping import carry_out, tell_failures

    catalogue = Catalogue(arguments.config_dir)
    asked = read_overrides(arguments.overrides)
    path = catalogue.experiment(asked.paths.get("experiment", DEFAULT_EXPERIMENT))
    composed = compose(catalogue, path, asked.hydra + ["dry_run=true"] * arguments.dry_run)
    config = composed.config
    out = Path(asked.paths.get("out", f"results/{path.stem}")).expanduser()
    plan = make_plan(make_design(catalogue, path, config, asked), out, config.reuse)
    if arguments.cfg:
        fields = ("experiment", "module", "parts", "defaults", "seeds", "code")
        resolved = {field: getattr(plan.manifest, field) for field in fields}
        print(yaml.safe_dump(resolved | plan.manifest.config, sort_keys=False), end="")
        return 0
    carry_out(composed, [plan], out)
    if config.dry_run:
        return 0
    failed = tell_failures([plan])
    if config.report:
        from ..report.build import write_report

        report = write_report(out)
        print(report.text())
        failed = failed or bool(report.problems)
    return int(failed)
