"""Writes a run's report, unless the one in the folder was made from the same rows and code."""

import contextlib
import json
import sys
from collections.abc import Iterable
from pathlib import Path

from .._utils.files import write_atomically
from ..sweep.inputs import InputLog
from ..sweep.saved_code import is_installed

RECORD = ".report.json"


def update_report(folder: Path) -> tuple[str, bool]:
    """The report's text for the terminal, and whether every part of it could be made."""
    stored = _states([*folder.glob("rows/[!.]*"), *folder.glob("runs/[!.]*")])
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads((folder / RECORD).read_bytes())
        # The text names the folder as it was typed.
        same_rows = [record["folder"], record["stored"]] == [str(folder), stored]
        if same_rows and record["files"] == _states(map(Path, record["files"])):
            return str(record["text"]), True

    from ..report.build import write_report

    log = InputLog()
    with log.watching():
        report = write_report(folder)
    if not report.problems:
        written = [report.page, *folder.glob("*.csv"), *folder.glob("figures/*")]
        files = _states([*written, *_code_files(), *map(Path, log.files)])
        record = {"folder": str(folder), "stored": stored, "files": files, "text": report.text()}
        write_atomically(folder / RECORD, json.dumps(record).encode())
    return report.text(), not report.problems


def _code_files() -> list[Path]:
    """Of the user's modules and of clsverify, with its templates and styles."""
    package = Path(__file__).parents[1] / "report"
    found = [path for path in package.rglob("*.*") if path.suffix != ".pyc"]
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and (name.startswith("clsverify") or not is_installed(file)):
            found.append(Path(file))
    return found


def _states(paths: Iterable[Path]) -> dict[str, list[int] | None]:
    states: dict[str, list[int] | None] = {}
    for path in paths:
        try:
            state = path.stat()
            states[str(path)] = [state.st_size, state.st_mtime_ns]
        except FileNotFoundError:
            states[str(path)] = None
    return states
