"""What ``run`` and ``reproduce`` share: from plans to stored rows, with a word on each step."""

import argparse
import dataclasses
import math
from collections.abc import Callable
from pathlib import Path

from omegaconf import DictConfig

from .._utils.arguments import check_count, check_positive
from .._utils.errors import InputError
from .._utils.progress import ProgressCallback
from ..sweep import precision
from ..sweep.plan import MAX_REPLICATES, Plan
from ..sweep.pool import Pool
from ..sweep.runner import begin, check_memory, execute
from . import remarks, slurm
from .forecast import forecast_text, grid_text
from .progress import say, show_progress


@dataclasses.dataclass(frozen=True)
class Limits:
    """When a replicate, and a run, should stop."""

    timeout: float | None
    goals: list[precision.Goal]
    words: list[str]
    """The flags that ask for this."""


def read_limits(arguments: argparse.Namespace) -> Limits:
    """From ``--timeout``, and for ``run`` also ``--precision`` and ``--max-replicates``."""
    words, goals = [], []
    if arguments.timeout is not None:
        check_positive("--timeout", arguments.timeout)
        words.append(f"--timeout={arguments.timeout:g}")
    texts, cap = getattr(arguments, "precision", []), getattr(arguments, "max_replicates", None)
    if cap is not None:
        check_count("--max-replicates", cap, 2, MAX_REPLICATES)
        words.append(f"--max-replicates={cap}")
        if not texts:
            raise InputError("--max-replicates caps --precision: without it, give replicates=N")
    for text in texts:
        measure, _, number = text.partition("=")
        try:
            margin = float(number)
        except ValueError:
            margin = math.nan
        if not (measure and 0 < margin < math.inf):
            raise InputError(
                f"--precision {text} is not valid: give a measure and a positive number, as in "
                "--precision kl_gap=0.02"
            )
        goals.append(precision.Goal(measure, margin, cap or precision.MAX_REPLICATES))
        words.append(f"--precision={text}")
    return Limits(arguments.timeout, goals, words)


def carry_out(config: DictConfig, plans: list[Plan], out: Path, limits: Limits) -> bool:
    """Compute what the plans lack or, in a dry run, only say what that would take.

    Returns whether every replicate succeeded and every goal of precision was met.
    """
    local = config.hydra.runtime.choices["hydra/launcher"] == "basic"
    pool = Pool(config.workers if local else None, limits.timeout)
    for plan in plans:
        if limits.goals:
            precision.start(plan, limits.goals)
        if not slurm.is_chosen(config):
            check_memory(plan)
    if config.dry_run:
        for plan in plans:
            print(*remarks.before(plan, dry=True), grid_text(plan), sep="\n")
        print(forecast_text(plans, config.workers))
        if limits.goals:
            print("That is the first round of --precision; what follows depends on its results.")
        return True
    if slurm.is_chosen(config):
        slurm.check_usable(config)
    for plan in plans:
        begin(plan)
        say("\n".join(remarks.before(plan, dry=False)))

    def compute(show: ProgressCallback) -> None:
        if not (tasks := [task for plan in plans for task in plan.tasks()]):
            return
        if local:
            execute(tasks, pool, show)
        else:
            from .launch import launch

            launch(config, tasks, out, limits.timeout, show)

    busy = [plan for plan in plans if plan.missing or limits.goals]
    try:
        with pool, show_progress() as show:
            compute(show)
            met = not limits.goals or _refine(plans[0], limits.goals, lambda: compute(show))
    except KeyboardInterrupt:
        say(f"\nThe finished replicates are stored in {out}; the same command resumes.")
        raise
    for plan in busy:
        for line in remarks.after(plan, plan.survey()):
            say(line)
    return met and not any(plan.missing for plan in plans)


def _refine(plan: Plan, goals: list[precision.Goal], compute: Callable[[], None]) -> bool:
    while True:
        series = precision.extend(plan, goals)
        if not plan.missing:
            break
        check_memory(plan)
        left = sum(not each.met for each in series)
        say(f"Precision: {left} of {len(series)} estimates need more; adding {plan.missing:,}.")
        compute()
    for line in remarks.on_precision(plan, goals, series):
        say(line)
    measured = {each.goal for each in series}
    return measured == set(goals) and all(each.met for each in series)
