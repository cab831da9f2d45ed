"""Finds the stored rows that must not be averaged with others, from what `watch` left in them."""

import hashlib
import json
from collections.abc import Mapping, Sequence

import pandas as pd

from .watch import DRAWS, INPUTS

REPEATED = (
    "identical to another replicate, as the study seeds a global generator with a constant: "
    "draw from np.random.default_rng(seed)"
)


def label_old_inputs(rows: pd.DataFrame, expected: Mapping[str, str]) -> dict[str, str]:
    """Extend the version of each row that may rest on another content of a data file.

    ``expected`` has the digest that the newest run found when it began or, under ``reuse=true``,
    several with spaces between. A file that it did not know is taken as it was last read. Returns
    the same for all the files.
    """
    if INPUTS not in rows:
        return {}
    watched = rows[rows[INPUTS].notna()].sort_values("finished", kind="stable")
    entries = [json.loads(text) for text in watched[INPUTS]]
    last = {path: content for _, files in entries for path, content in files.items()}
    current = {path: expected.get(path, content) for path, content in last.items()}
    outdated: dict[str, dict[str, str]] = {}
    suffixes: dict[str, str] = {}
    labels = []
    for process, files in entries:
        # A process may keep what it has read, so a file counts for its later rows too.
        held = outdated.setdefault(process, {})
        for path, content in files.items():
            held.pop(path, None)
            if content not in current[path].split():
                held[path] = content
        if files:
            text = repr(sorted(held.items())).encode()
            suffixes[process] = f"+data{hashlib.sha256(text).hexdigest()[:4]}" if held else ""
        labels.append(suffixes.get(process, ""))
    rows.loc[watched.index, "version"] = watched["version"] + labels
    return current


def fail_repeats(rows: pd.DataFrame, cell_keys: Sequence[str], measures: Sequence[str]) -> None:
    """Where reseeding made all the replicates of a cell equal, only the first is a sample."""
    for name in [name for name in DRAWS if name in rows]:
        done = rows[(rows["status"] == "ok") & rows[name].notna()]
        suspects = done[done.duplicated(name, keep=False)]
        suspects = suspects[suspects.duplicated([*cell_keys, name], keep=False)]
        for _, cell in suspects.groupby(list(cell_keys), dropna=False, sort=False):
            if len(cell[[name, *measures]].drop_duplicates()) == 1:
                rows.loc[cell.index[1:], ["status", "error"]] = "failed", REPEATED
