"""What a run says about its plans, before and after it computes."""

import math
from collections.abc import Iterator

from ..sweep.manifest import combine
from ..sweep.parameters import WARNINGS, describe
from ..sweep.plan import Plan
from ..sweep.precision import Goal, Series
from ..sweep.results import Results

MAX_SHOWN = 5


def before(plan: Plan, dry: bool) -> Iterator[str]:
    """What is stored, skipped, set aside or damaged."""
    manifest = plan.manifest
    yield (
        f"{manifest.experiment}: {counted(len(plan.cells), 'cell')}, "
        f"{counted(plan.total, 'replicate')}; "
        f"{plan.total - plan.missing:,} stored in {plan.folder}, {plan.missing:,} to compute."
    )
    shown = len(manifest.skipped) if dry else MAX_SHOWN
    yield from (f"Skipped {reason}" for reason in manifest.skipped[:shown])
    if more := len(manifest.skipped[shown:]):
        yield f"Skipped {more:,} more impossible cells; --dry-run lists them all."
    if plan.history and plan.missing and (changed := _changes(plan)):
        yield (
            f"{'; '.join(changed[:MAX_SHOWN])} changed since the last run, so the rows made with "
            "it are kept but not used (reuse=true uses them)."
        )
    moved = "" if dry else f" and moved to {plan.folder / 'damaged'}"
    yield from (f"{path} is damaged{moved}; its rows are recomputed." for path in plan.damaged)
    if plan.damaged and plan.history:
        others = sorted(set(combine(plan.history).commands) - set(manifest.commands))
        if others:
            yield f"For rows outside this grid, repeat with this out: {'; '.join(others)}"


def _changes(plan: Plan) -> list[str]:
    earlier, now = combine(plan.history).code, plan.manifest.code
    used = {"study"}.union(*(record.labels for record in plan.history))
    labels = sorted(used & {"study", *plan.manifest.labels})
    edited = [label for label in labels if earlier.get(label) != now.get(label)]
    code = [f"The code or settings of {' and '.join(edited)}"] if edited else []
    return code + [f"The file {path}" for path in plan.changed_inputs]


def after(plan: Plan, results: Results) -> Iterator[str]:
    """Each kind of warning and each cause of failure, with a command that replays it."""
    name = plan.manifest.experiment
    rows = results.rows.loc[[label for cell in plan.cells for label in cell.labels.values()]]
    warned, failed = rows[rows[WARNINGS] != ""], rows[rows["status"] != "ok"]
    headings = {
        WARNINGS: f"{len(warned):,} of {plan.total:,} replicates of {name} gave warnings.",
        "error": f"{len(failed):,} of {plan.total:,} replicates of {name} failed; "
        "the same command retries them.",
    }
    for column, chosen in ((WARNINGS, warned), ("error", failed)):
        if len(chosen):
            yield headings[column]
            causes = chosen[column].str.split("\n").explode()
            for cause, count in causes.value_counts().head(MAX_SHOWN).items():
                first = chosen.loc[causes.index[causes == cause][0]]
                yield f"  {count:,} × {cause}\n    {results.replay_command(first)}"
    if lost := sum(k not in cell.labels for cell in plan.cells for k in cell.missing):
        yield (
            f"{counted(lost, 'replicate')} of {name} were set aside, as a file that they read "
            "changed during the run; the same command computes them again."
        )


def on_precision(plan: Plan, goals: list[Goal], series: list[Series]) -> Iterator[str]:
    """Whether each goal was met, and by which estimates it was not."""
    checks = [cell.key for cell in plan.cells if cell.key["role"] == "check"]
    varying = [key for key in plan.cells[0].key if len({cell[key] for cell in checks}) > 1]
    for goal in goals:
        own = [each for each in series if each.goal == goal]
        met = [each for each in own if each.met]
        if not own:
            yield f"Precision not met: no check in this grid has a value of {goal.measure}."
        if met:
            widest = max(met, key=lambda each: each.margin)
            yield (
                f"Precision of {goal.measure} met by {len(met)} of "
                f"{counted(len(own), 'estimate')}; the widest 95% interval is {_margin(widest)}."
            )
        for each in (each for each in own if not each.met):
            slope = len(each.cells) > 1
            keys = [key for key in varying if key != "version" and not (slope and key == "n")]
            case = describe({key: each.cells[0].key[key] for key in keys}) or "the grid"
            capped = max(each.wanted) >= goal.cap
            cap = f" at the cap of {goal.cap:,} replicates a cell (--max-replicates)"
            yield f"Precision of {goal.measure} not met for {case}: {_margin(each)}" + (
                f"{cap}." if capped else "."
            )


def _margin(series: Series) -> str:
    slope = len(series.cells) > 1
    if not math.isfinite(series.margin):
        needs = "positive, finite means" if slope else "a finite mean other than 0"
        return f"it has no interval, which needs {needs} and two values in each cell"
    return f"±{series.margin:.2g} on a slope" if slope else f"±{100 * series.margin:.2g}% of a mean"


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
