"""Timing and tables, shared by the benchmarks."""

import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")


def timed(work: Callable[..., T], *arguments: Any, **options: Any) -> tuple[float, T]:
    """Wall seconds, and the result."""
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


def print_table(title: str, rows: Iterable[dict[str, Any]]) -> None:
    """A Markdown table, each row as soon as it is known."""
    print(f"\n{title}\n")
    for number, row in enumerate(rows):
        if number == 0:
            print("| " + " | ".join(row) + " |\n" + "| --- " * len(row) + "|")
        cells = (
            f"{cell:.3g}"
            if isinstance(cell, float) and abs(cell) < 999
            else f"{cell:.0f}"
            if isinstance(cell, float)
            else str(cell)
            for cell in row.values()
        )
        print("| " + " | ".join(cells) + " |", flush=True)
