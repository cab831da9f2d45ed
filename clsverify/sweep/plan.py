"""Turns a design into cells, and finds which of their replicates are not stored yet.

Planning reads the folder and writes nothing, so bad input is refused before any work.
"""

import dataclasses
import functools
import importlib.metadata
import itertools
import math
import os
import platform
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from .._utils.errors import Impossible, InputError
from . import inputs
from .design import Block, Design, Source
from .experiment import Cost
from .loading import explain
from .manifest import Manifest, combine, grid_labels, read_manifests, row_version, time_after
from .parameters import Schema, describe, evaluated
from .results import Results, open_results, read_results
from .versions import code_versions
from .worker import Task

MAX_CELLS = 100_000
MAX_REPLICATES = 2_000_000
_LIBRARIES = ("clsverify", "jax", "jaxlib", "numpy", "scipy", "pandas", "matplotlib", "hydra-core")
_REPORT_FILES = ("report.html", "summary.csv", "rates.csv", "verdicts.csv", "figures")


@dataclasses.dataclass
class Cell:
    """One point of the grid, under one role and one seed."""

    key: dict[str, Any]
    """The columns that its rows share: role, the parameters, seed and version."""
    forecast: Callable[[], Cost]
    """Has the study check the cell's values, which may be slow, as it may import JAX."""
    replicates: int
    missing: list[int] = dataclasses.field(default_factory=list)
    seconds: float | None = None
    """The median time of its stored replicates."""
    labels: dict[int, int] = dataclasses.field(default_factory=dict)
    """For each replicate that has a row, failed or not, its label in the last survey's rows."""

    @functools.cached_property
    def cost(self) -> Cost:
        return self.forecast()


@dataclasses.dataclass
class Plan:
    """The work that one run has to do in one folder."""

    folder: Path
    source: Source
    manifest: Manifest
    cells: list[Cell]
    damaged: list[Path] = dataclasses.field(default_factory=list)
    history: list[Manifest] = dataclasses.field(default_factory=list)
    """The records of earlier runs."""
    changed_inputs: list[str] = dataclasses.field(default_factory=list)
    """The data files that are not as the stored rows saw them."""

    @property
    def total(self) -> int:
        return sum(cell.replicates for cell in self.cells)

    @property
    def missing(self) -> int:
        return sum(len(cell.missing) for cell in self.cells)

    def tasks(self) -> list[Task]:
        """One task for each cell that lacks replicates."""
        return [
            Task(self.folder, self.source, cell.key, cell.missing, cell.cost, self._data(cell))
            for cell in self.cells
            if cell.missing
        ]

    def _data(self, cell: Cell) -> dict[str, Any]:
        keys, defaults = self.manifest.data_keys, self.manifest.defaults
        values = evaluated(cell.key)
        return {key: values[key] for key in keys if values[key] != defaults[key]}

    def survey(self) -> Results:
        """Read the folder, and note in each cell which replicates have no successful row."""
        results = read_results(self.folder, combine([*self.history, self.manifest]))
        rows, keys = results.rows, results.manifest.cell_keys
        stored = labels_by_cell(rows, keys)
        succeeded, seconds = (rows["status"] == "ok").tolist(), rows["seconds"].tolist()
        # A key that the study no longer has stays at its default.
        defaults = results.manifest.defaults
        for cell in self.cells:
            cell.labels = stored.get(tuple(cell.key.get(k, defaults.get(k)) for k in keys), {})
            times = {k: seconds[label] for k, label in cell.labels.items() if succeeded[label]}
            cell.missing = [number for number in range(cell.replicates) if number not in times]
            cell.seconds = statistics.median_low(times.values()) if times else None
        return results


def labels_by_cell(rows: pd.DataFrame, keys: list[str]) -> dict[tuple[Any, ...], dict[int, int]]:
    """For each combination of the keys' values, the index label of each replicate's row."""
    columns = [rows[key].astype(object).where(rows[key].notna(), None).tolist() for key in keys]
    cells = zip(*columns, strict=True)
    found: dict[tuple[Any, ...], dict[int, int]] = {}
    for cell, replicate, label in zip(cells, rows["replicate"].tolist(), rows.index, strict=True):
        found.setdefault(cell, {})[replicate] = label
    return found


def make_plan(design: Design, folder: Path, reuse: bool = False) -> Plan:
    """The plan of a run. With ``reuse``, stored rows count as made by the present code."""
    history, damaged = check_folder(folder, design.name)
    study = design.source.load()
    schema = Schema(study)
    blocks = [
        dataclasses.replace(block, axes={k: schema.axis(k, v) for k, v in block.axes.items()})
        for block in design.blocks
    ]
    _check_size(blocks, len(design.seeds))
    code = code_versions(study, grid_labels(schema.defaults, [block.axes for block in blocks]))
    source = dataclasses.replace(design.source, versions=code)
    if reuse and history:
        earlier = open_results(folder).manifest.code
        code = {name: earlier.get(name, version) for name, version in code.items()}
    cells = _expand(study, schema, blocks, design.seeds, code)
    manifest = Manifest(
        experiment=design.name,
        module=design.source.module,
        description=design.description,
        claims=design.claims,
        imports=design.source.imports,
        parts=design.source.plugins,
        data_keys=schema.data_keys,
        method_keys=schema.method_keys,
        defaults=schema.defaults,
        seeds=design.seeds,
        code=code,
        config=design.config | {"blocks": [dataclasses.asdict(block) for block in blocks]},
        versions={"python": platform.python_version()}
        | {name: importlib.metadata.version(name) for name in _LIBRARIES},
        arguments=[design.arguments] if design.arguments else [],
        started=time_after(history),
    )
    plan = Plan(folder, source, manifest, cells, history=history)
    results = _survey_with(plan, history[-1].config.get("inputs", {}) if history else {})
    plan.damaged = damaged + results.damaged
    if seen := results.inputs:
        now = {path: inputs.digest(path) for path in seen}
        plan.changed_inputs = [path for path in seen if now[path] not in seen[path]]
        if reuse:
            now = {path: " ".join(sorted({now[path], *seen[path].split()})) for path in seen}
        _survey_with(plan, now)
    _drop_impossible(plan)
    return plan


def _survey_with(plan: Plan, digests: dict[str, str]) -> Results:
    if digests:
        config = plan.manifest.config | {"inputs": digests}
        plan.manifest = dataclasses.replace(plan.manifest, config=config)
    return plan.survey()


def check_folder(folder: Path, name: str) -> tuple[list[Manifest], list[Path]]:
    """Refuse a folder that cannot take this experiment; else its records, and the damaged ones."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"cannot write to out={folder}: {nearest} is not a folder")
    history, damaged = read_manifests(folder)
    if history and history[0].experiment != name:
        raise InputError(
            f"out={folder} holds results of {history[0].experiment}, not {name}: give another out"
        )
    foreign = [name for name in _REPORT_FILES if (folder / name).exists()]
    if foreign and not ((folder / "runs").exists() or (folder / "rows").exists()):
        raise InputError(
            f"out={folder} is not a results folder, and the report would replace its "
            f"{foreign[0]}: give another out"
        )
    return history, damaged


def _check_size(blocks: list[Block], seeds: int) -> None:
    sizes = [seeds * math.prod(map(len, block.axes.values())) for block in blocks]
    rows = sum(size * block.replicates for size, block in zip(sizes, blocks, strict=True))
    if sum(sizes) > MAX_CELLS or rows > MAX_REPLICATES:
        raise InputError(
            f"the grid has {sum(sizes):,} cells and {rows:,} replicates: a run takes at most "
            f"{MAX_CELLS:,} cells and {MAX_REPLICATES:,} replicates"
        )


def _expand(
    study: Any, schema: Schema, blocks: list[Block], seeds: list[int], code: dict[str, str]
) -> list[Cell]:
    cells: dict[tuple[Any, ...], Cell] = {}
    for block in blocks:
        for point in itertools.product(*block.axes.values()):
            given = dict(zip(block.axes, point, strict=True))
            values = schema.defaults | given
            forecast = functools.partial(_forecast, study, values, given)
            version = row_version(code, values)
            for seed in seeds:
                key = {"role": block.role, **values, "seed": seed, "version": version}
                cell = cells.setdefault(tuple(key.values()), Cell(key, forecast, 0))
                cell.replicates = max(cell.replicates, block.replicates)
    return list(cells.values())


def _forecast(study: Any, values: dict[str, Any], given: dict[str, Any]) -> Cost:
    try:
        parameters = study.Parameters(**evaluated(values))
        return study.cost(parameters) if hasattr(study, "cost") else Cost()
    except Impossible as reason:
        raise Impossible(f"{describe(given)}: {reason}") from None
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"the study refuses {describe(given)}: {explain(error)}") from error


def _drop_impossible(plan: Plan) -> None:
    """Check the cells that lack rows. One whose rows are all stored has passed already."""
    possible, skipped = [], []
    for cell in plan.cells:
        try:
            if cell.missing:
                cell.cost = cell.forecast()
            possible.append(cell)
        except Impossible as reason:
            skipped.append(str(reason))
    # Controls alone check nothing: the user's own combination is what failed.
    if skipped and not any(cell.key["role"] == "check" for cell in possible):
        raise InputError(f"no cell of the grid is possible: {skipped[0]}")
    plan.cells = possible
    plan.manifest = dataclasses.replace(plan.manifest, skipped=list(dict.fromkeys(skipped)))
