"""Compute one stored replicate again, alone, and compare it with its row.

  clsverify replay results/consistency --where manifold=sphere n=64 temperature=0.5 replicate=3 \\
      --save one.npz

Where the conditions leave the choice open, the role is check, the replicate is the first, and
other keys have their defaults. A replicate that raises shows its traceback. The exit status is 1
then, and also if a value differs from the stored one.
"""

import argparse
import io
import traceback
from pathlib import Path
from typing import Any

from .._utils.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a results folder")
    parser.add_argument(
        "--where", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="the row"
    )
    parser.add_argument("--save", type=Path, metavar="FILE.npz", help="write its arrays here")


def main(arguments: argparse.Namespace) -> int:
    import numpy as np

    from .._utils.files import write_atomically
    from ..sweep.parameters import describe
    from ..sweep.replay import choose_row, differences, prepare_replay
    from ..sweep.results import open_results
    from ..sweep.worker import measured
    from .progress import say

    if arguments.save and arguments.save.suffix != ".npz":
        raise InputError(f"--save {arguments.save} is not valid: give a name that ends in .npz")
    results = open_results(arguments.folder)
    row = choose_row(results, arguments.where)
    replay = prepare_replay(results, row)
    print(describe(replay.key), flush=True)
    if replay.changed:
        say("The code or its data have changed since this row was stored.")
    try:
        outcome = replay.compute()
        values = measured(outcome, replay.key)
    except Exception:
        traceback.print_exc()
        return 1
    table = [("", "replayed", "stored")]
    table += [(name, _shown(value), _shown(row.get(name))) for name, value in values.items()]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
    if arguments.save:
        arrays = _saved_arrays({**outcome.arrays, **outcome.replay_arrays})
        buffer = io.BytesIO()
        np.savez_compressed(buffer, **arrays)
        write_atomically(arguments.save, buffer.getvalue())
        print(f"Saved {', '.join(arrays) or 'no arrays'} in {arguments.save}")
    if not (different := differences(values, row)):
        return 0
    if replay.upgraded:
        say(f"Another release made this row, and this one gives other {', '.join(different)}.")
        return 0
    hint = "" if replay.changed else " Does all of the study's randomness come from its seed?"
    say(f"The replay differs from the stored row in {', '.join(different)}.{hint}")
    return 1


def _saved_arrays(arrays: dict[str, Any]) -> dict[str, Any]:
    """An .npz file holds a sparse graph only as a pickle, so it gets the list of edges instead."""
    saved = {}
    for name, array in arrays.items():
        if hasattr(array, "tocoo"):
            from ..models.graphs import edge_list

            saved[f"{name}_edges"] = edge_list(array)
        else:
            saved[name] = array
    return saved


def _shown(value: object) -> str:
    if value is None or str(value) in ("nan", "<NA>"):
        return "null"
    return f"{value:.10g}" if isinstance(value, float) else str(value)
