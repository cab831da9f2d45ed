"""Records a few results of the library and of each bundled study, under their present versions.

    python tests/numerics/record.py

Run it after raising LIBRARY_VERSION or a study's VERSION, or after adding a study. It refuses to
give a recorded version other values.

Each cell is computed again as on older processors. A column's tolerance follows from how far its
values move, so that a formula is held to rounding error and a random search only loosely. So
the test cannot see a small change in the quality of a search: raise the version for one anyway.
"""

import importlib
import json
import math
import os
import runpy
import subprocess
import sys
import tempfile
import types
from pathlib import Path

from clsverify.cli.catalogue import Catalogue, read_yaml
from clsverify.cli.config import compose, make_design
from clsverify.cli.overrides import Overrides
from clsverify.sweep.parameters import Schema
from clsverify.sweep.plan import make_plan
from clsverify.sweep.versions import LIBRARY_VERSION, code_versions
from clsverify.sweep.worker import compute, measured

RECORD = Path(__file__).with_name("recorded.json")
LIBRARY = "library"
SEED = 20
MAX_CELLS = 4
"""For one study, to keep the test quick."""
OLDER_PROCESSORS = [
    {"XLA_FLAGS": "--xla_cpu_max_isa=AVX2", "OPENBLAS_CORETYPE": "Haswell"},
    {"XLA_FLAGS": "--xla_cpu_max_isa=SSE4_2", "OPENBLAS_CORETYPE": "Nehalem"},
]
ROUNDING, NEGLIGIBLE = 1e-5, 1e-9
"""The relative and the absolute tolerance of a column that did not move."""
SEARCH, SAFETY = 0.02, 10
"""A column that moved is allowed the larger of this share and this multiple of its movement."""


def load(module):
    if module == LIBRARY:
        return types.SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("library.py"))))
    return importlib.import_module(module)


def version(module):
    return f"v{LIBRARY_VERSION}" if module == LIBRARY else code_versions(load(module), [])["study"]


def results(module, cells):
    study = load(module)
    schema = Schema(study)
    keys = [schema.defaults | {k: schema.axis(k, [v])[0] for k, v in c.items()} for c in cells]
    return [measured(compute(study, schema, key, SEED, []), key) for key in keys]


def is_number(value):
    return isinstance(value, int | float) and math.isfinite(value)


def agree(before, now, tolerance):
    if is_number(before) and is_number(now):
        return math.isclose(before, now, rel_tol=tolerance, abs_tol=NEGLIGIBLE)
    return str(before) == str(now)


def mismatches(entry, found):
    """A line for each column that has changed."""
    old, new = ({name for row in rows for name in row} for rows in (entry["values"], found))
    lines = [f"the column {name} has come or gone" for name in sorted(old ^ new)]
    for name in sorted(old & new):
        tolerance = entry["tolerances"].get(name, ROUNDING)
        pairs = [(a.get(name), b.get(name)) for a, b in zip(entry["values"], found, strict=True)]
        changed = [pair for pair in pairs if not agree(*pair, tolerance)]
        # On another machine one search may end in another optimum, however far off.
        excused = 1 if name in entry["tolerances"] else 0
        if len(changed) > excused and tolerance < 1:
            lines.append(f"{name} was {changed[0][0]} and is {changed[0][1]}")
    return lines


def tolerances(values, others):
    """For the columns that moved. At 1, only the column's presence is checked."""
    found = {}
    for other in others:
        for old, new in zip(values, other, strict=True):
            for name, before in old.items():
                now = new.get(name)
                if not (is_number(before) and is_number(now)):
                    moved = 0.0 if str(before) == str(now) else 1.0
                elif abs(before - now) < NEGLIGIBLE / SAFETY:
                    moved = 0.0
                else:
                    moved = abs(before - now) / max(abs(before), abs(now))
                if moved > NEGLIGIBLE:
                    allowed = min(1.0, max(SEARCH, round(SAFETY * moved, 2)))
                    found[name] = max(found.get(name, 0.0), allowed)
    return found


def bundled_modules():
    """Each study's import path, with its YAML file."""
    files = Catalogue(None).files("experiment").values()
    return {read_yaml(path)["module"]: path for path in files}


def chosen_cells(path):
    """Cheap cells of the quick grid that between them take as many named values as they can."""
    catalogue = Catalogue(None)
    design = make_design(catalogue, path, compose(catalogue, path, []), Overrides())
    with tempfile.TemporaryDirectory() as folder:
        plan = make_plan(design, Path(folder))
    defaults = plan.manifest.defaults
    cheapest = sorted(plan.cells, key=lambda cell: (cell.cost.seconds, cell.key.get("n") or 0))
    cells = [{key: cell.key[key] for key in defaults} for cell in cheapest]
    sizes = [cell.get("n") or 0 for cell in cells]
    cells = [cell for cell, n in zip(cells, sizes, strict=True) if n <= max(min(sizes), 64)]
    chosen, seen = [], set()

    def news(cell):
        return {pair for pair in cell.items() if isinstance(pair[1], str | bool)} - seen

    while len(chosen) < MAX_CELLS:
        best = max(cells, key=lambda cell: len(news(cell)))
        if chosen and not news(best):
            break
        chosen.append({key: value for key, value in best.items() if value != defaults[key]})
        seen |= news(best)
    return chosen


def as_on_older_processors(wanted):
    for settings in OLDER_PROCESSORS:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "cells.json")
            file.write_text(json.dumps(wanted))
            subprocess.run([sys.executable, __file__, file], env=os.environ | settings, check=True)
            yield json.loads(file.read_text())


def main():
    old = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    modules = {LIBRARY: None, **bundled_modules()}
    kept = {m: old[m] for m in modules if m in old and old[m]["version"] == version(m)}
    for module, entry in kept.items():
        if lines := mismatches(entry, results(module, entry["cells"])):
            sys.exit(f"{module} has changed under {entry['version']}: raise a version.\n{lines[0]}")
    wanted = {
        module: chosen_cells(path) if path else load(module).cells()
        for module, path in modules.items()
        if module not in kept
    }
    others = list(as_on_older_processors(wanted)) if wanted else []
    for module, cells in wanted.items():
        values = results(module, cells)
        allowed = tolerances(values, [other[module] for other in others])
        kept[module] = {
            "version": version(module),
            "cells": cells,
            "tolerances": allowed,
            "values": values,
        }
        print(f"Recorded {module} {version(module)}.")
    RECORD.write_text(json.dumps(kept, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        exchange = Path(sys.argv[1])
        asked = json.loads(exchange.read_text())
        exchange.write_text(json.dumps({name: results(name, asked[name]) for name in asked}))
