"""What ``run`` and ``reproduce`` share: from plans to stored rows, with a word on each step."""

from pathlib import Path

from ..sweep.manifest import combine
from ..sweep.plan import Plan
from ..sweep.runner import begin, check_memory, counter, execute
from . import slurm
from .config import Composed
from .forecast import forecast_text, grid_text
from .launch import launch
from .progress import say, show_progress

MOST_SHOWN = 5


def carry_out(composed: Composed, plans: list[Plan], out: Path) -> None:
    """Compute what the plans lack or, in a dry run, only say what that would take."""
    config = composed.config
    if not slurm.is_chosen(config):
        for plan in plans:
            check_memory(plan)
    if config.dry_run:
        for plan in plans:
            print(*_remarks(plan, dry=True), grid_text(plan), sep="\n")
        print(forecast_text(plans, config.workers))
        return
    if slurm.is_chosen(config):
        slurm.check_installed()
    for plan in plans:
        begin(plan)
        say("\n".join(_remarks(plan, dry=False)))
    if not (tasks := [task for plan in plans for task in plan.tasks()]):
        return
    try:
        with show_progress() as show:
            advance = counter(tasks, show)
            if config.hydra.runtime.choices["hydra/launcher"] == "basic":
                execute(tasks, config.workers, lambda t, row: advance(t, row["status"] == "ok"))
            else:
                launch(composed, plans, out, advance)
    except KeyboardInterrupt:
        say(f"\nThe finished replicates are stored in {out}; the same command resumes.")
        raise


def _remarks(plan: Plan, dry: bool) -> list[str]:
    manifest = plan.manifest
    lines = [
        f"{manifest.experiment}: {_count(len(plan.cells), 'cell')}, "
        f"{_count(plan.total, 'replicate')}; "
        f"{plan.total - plan.missing:,} stored in {plan.folder}, {plan.missing:,} to compute."
    ]
    shown = len(manifest.skipped) if dry else MOST_SHOWN
    lines += [f"Skipped {reason}" for reason in manifest.skipped[:shown]]
    if more := len(manifest.skipped[shown:]):
        lines.append(f"Skipped {more:,} more impossible cells; --dry-run lists them all.")
    earlier = combine(plan.history) if plan.history else None
    if earlier:
        changed = [n for n, mark in manifest.code.items() if earlier.code.get(n, mark) != mark]
        if changed and plan.missing:
            lines.append(
                f"The code or settings of {' and '.join(changed)} changed since the last run, so "
                "its rows are kept but not used (reuse=true uses them)."
            )
    moved = "" if dry else f" and moved to {plan.folder / 'damaged'}"
    lines += [f"{path} is damaged{moved}; its rows are recomputed." for path in plan.damaged]
    if plan.damaged and earlier and (others := set(earlier.commands) - set(manifest.commands)):
        lines.append(
            f"For rows outside this grid, repeat with this out: {'; '.join(sorted(others))}"
        )
    return lines


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def tell_failures(plans: list[Plan]) -> bool:
    """Name each cause of failure with a command that replays it. False if nothing failed."""
    any_failed = False
    for plan in [plan for plan in plans if plan.missing]:
        results = plan.survey()
        if not plan.missing:
            continue
        any_failed = True
        say(
            f"{plan.missing:,} of {plan.total:,} replicates of {plan.manifest.experiment} failed; "
            "the same command retries them."
        )
        failures = results.current[results.current["status"] != "ok"]
        for cause, count in failures["error"].value_counts().head(MOST_SHOWN).items():
            first = failures[failures["error"] == cause].iloc[0]
            say(f"  {count:,} × {cause}\n    {results.replay_command(first)}")
    return any_failed
