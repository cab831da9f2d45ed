"""The dry run: the grid, what is stored, and the time and memory that the rest will take."""

import statistics

from .._jax.cores import cores
from ..sweep import machine
from ..sweep.experiment import Cost
from ..sweep.parameters import describe, spell
from ..sweep.plan import Plan
from ..sweep.pool import pool_size
from .remarks import counted

STARTUP_SECONDS = 3.0
COMPILE_SECONDS = 2.0
"""For each shape that is not in JAX's cache yet."""
MAX_CELLS_SHOWN = 60


def replicate_seconds(plan: Plan) -> list[float]:
    """For each cell, its stored replicates' time; else the study's forecast, scaled by how the
    forecasts of the other cells fared on this machine."""
    ratios = [
        cell.seconds / cell.cost.seconds
        for cell in plan.cells
        if cell.seconds and cell.cost.seconds
    ]
    scale = statistics.median(ratios) if ratios else 1.0
    return [cell.seconds or scale * cell.cost.seconds for cell in plan.cells]


def grid_text(plan: Plan) -> str:
    """The blocks, then a line for each cell."""
    lines = [
        f"  {block['name']} ({block['role']}): "
        + describe(block["axes"] | {"replicates": block["replicates"]})
        for block in plan.manifest.config["blocks"]
    ]
    keys = [key for key in plan.cells[0].key if key != "version"]
    keys = [key for key in keys if key == "role" or len({c.key[key] for c in plan.cells}) > 1]
    table = [[*keys, "stored", "to run", "seconds each", "memory"]]
    for cell, seconds in list(zip(plan.cells, replicate_seconds(plan), strict=True))[
        :MAX_CELLS_SHOWN
    ]:
        counts = [cell.replicates - len(cell.missing), len(cell.missing)]
        forecast = [f"{seconds:.3g}", machine.size_text(cell.cost.bytes + machine.WORKER_BYTES)]
        table.append([*(spell(cell.key[key]) for key in keys), *map(str, counts), *forecast])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines += ["", *("  " + "  ".join(map(str.rjust, line, widths)) for line in table)]
    if len(plan.cells) > MAX_CELLS_SHOWN:
        lines.append(f"  ... and {len(plan.cells) - MAX_CELLS_SHOWN:,} more cells")
    return "\n".join(lines) + "\n"


def forecast_text(plans: list[Plan], workers: int | None) -> str:
    """The time and the peak memory of computing what the plans lack."""
    tasks = [task for plan in plans for task in plan.tasks()]
    if not tasks:
        return "Nothing is left to compute."
    timed = [
        (seconds, len(cell.missing))
        for plan in plans
        for cell, seconds in zip(plan.cells, replicate_seconds(plan), strict=True)
        if cell.missing
    ]
    shapes = {(task.folder, task.cost.shape) for task in tasks if task.cost.shape is not None}
    work = sum(seconds * count for seconds, count in timed) + COMPILE_SECONDS * len(shapes)
    count = 1 if workers == 0 else pool_size(tasks, workers)
    largest = max(task.cost.bytes for task in tasks) + machine.WORKER_BYTES
    together = max(1, min(count, int(machine.memory(free=True) / largest)))
    wall = STARTUP_SECONDS + max(work / min(together, cores()), max(timed)[0])
    text = (
        f"Estimate: {_duration(wall)} with {counted(count, 'worker')} "
        f"({_duration(work)} of computing), and {machine.size_text(together * largest)} of memory."
    )
    if any(all(c.cost == Cost() and c.seconds is None for c in plan.cells) for plan in plans):
        text += "\nThis is a guess, as a study has no cost(): run replicates=1 to measure it."
    return text


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"
