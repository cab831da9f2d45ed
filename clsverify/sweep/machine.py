"""The memory that this process may use."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import psutil

WORKER_BYTES = 500e6
"""What a worker holds before its first replicate: Python, JAX and compiled code."""
CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def memory(free: bool = False) -> float:
    """Bytes in all or, if ``free``, those that can be had now without swapping."""
    state = psutil.virtual_memory()
    return min([state.available if free else state.total, *_cgroup_limits(), *_slurm_limits()])


def _cgroup_limits() -> Iterator[int]:
    """Of this process's control groups and of all above them, in version 1 or 2."""
    lines = MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else []
    for _, controllers, group in (line.split(":", 2) for line in lines):
        if not controllers:
            root, name = CGROUPS, "memory.max"
        elif "memory" in controllers.split(","):
            root, name = CGROUPS / "memory", "memory.limit_in_bytes"
        else:
            continue
        relative = Path(group.lstrip("/"))
        for folder in (relative, *relative.parents):
            # A container sees only the end of this path, and "max" is no limit.
            with contextlib.suppress(OSError, ValueError):
                yield int((root / folder / name).read_text())


def _slurm_limits() -> Iterator[int]:
    """A cluster may enforce these by polling, with no control group. Zero means the whole node."""
    megabytes = int(os.environ.get("SLURM_MEM_PER_NODE") or 0)
    if per_core := int(os.environ.get("SLURM_MEM_PER_CPU") or 0):
        megabytes = per_core * int(os.environ.get("SLURM_CPUS_ON_NODE") or 1)
    if megabytes:
        yield megabytes * 2**20


def size_text(count: float) -> str:
    """Bytes for a reader."""
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
