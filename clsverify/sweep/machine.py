"""The cores and memory that this process may use."""

from pathlib import Path

import psutil

WORKER_BYTES = 500e6
"""What a worker holds before its first replicate: Python, JAX and compiled code."""


def memory(free: bool = False) -> float:
    """Bytes in all or, if ``free``, those that can be had now without swapping."""
    state = psutil.virtual_memory()
    return min([state.available if free else state.total, *_container_limit("memory.max")])


def _container_limit(name: str) -> list[int]:
    path = Path("/sys/fs/cgroup") / name
    words = path.read_text().split() if path.exists() else ["max"]
    return [] if words[0] == "max" else [int(word) for word in words]


def size_text(count: float) -> str:
    """Bytes for a reader."""
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
