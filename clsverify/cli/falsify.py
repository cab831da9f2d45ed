"""Search for the case that most nearly breaks a check, then judge it on fresh seeds.

  clsverify falsify experiment=tails --check lemma9/constant source=fixed \\
      'temperature=interval(0.01,100)' 'n=interval(3,60)' manifold=euclidean,sphere

A key takes 'interval(low,high)', a list or one value. A key that you leave out ranges over the
values that it has where the experiment runs this check. The search keeps to cases that meet the
check's hypotheses. Its winner is then run like any sweep, on a seed that the search never used.

  experiment=consistency       a name from `clsverify list`, or the path of your own .yaml file
  out=results/falsify/NAME     the winner's results, with search.csv and the search's rows
  seed=0                       of the search; the winner's is 1000000 more
  replicates=N                 for the winner; by default as many as the budget allows
  workers=N                    processes; by default one for each core; 0 uses this process
"""

import argparse
from typing import Any

from .catalogue import add_config_dir

DEFAULT_BUDGET = 60.0
DEFAULT_TRIALS = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    parser.add_argument(
        "--check",
        metavar="CLAIM/CHECK[/FORM]",
        help="as in verdicts.csv; of several forms, the printed one unless another is named",
    )
    options: dict[str, Any] = {"type": float, "metavar": "SECONDS"}
    parser.add_argument(
        "--budget", default=DEFAULT_BUDGET, help="the time to spend, roughly (60)", **options
    )
    parser.add_argument("--timeout", help="fail a replicate that takes longer", **options)
    parser.add_argument(
        "--trials", type=int, default=DEFAULT_TRIALS, metavar="N", help="the most cases (200)"
    )
    parser.add_argument("--dry-run", action="store_true", help="only show what would be searched")
    add_config_dir(parser)


def main(arguments: argparse.Namespace) -> int:
    # Imported here, so that --help does not wait for Hydra, Optuna and pandas.
    from .falsifying import falsify

    return falsify(arguments)
