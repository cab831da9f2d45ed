"""Merges results folders. Files are named by their content, so merging is copying."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from .._utils.errors import InputError
from . import store
from .manifest import combine, read_manifests, time_after
from .plan import check_folder
from .results import Results, open_results, read_records


def check_merge(sources: Sequence[Path], out: Path) -> None:
    """Refuse folders that are not results of one experiment."""
    names = {source: read_records(source)[0][0].experiment for source in sources}
    if len(set(names.values())) > 1:
        held = ", ".join(f"{source} holds {name}" for source, name in names.items())
        raise InputError(f"only results of one experiment can be merged, but {held}")
    check_folder(out, names[sources[0]])


def merge(sources: Sequence[Path], out: Path) -> tuple[Results, list[Path]]:
    """The results after the sources' files are added to ``out``, and the files that are damaged."""
    damaged = []
    present = read_manifests(out)[0]
    current = [combine(present)] if present else []
    for source in sources:
        records, unreadable = read_manifests(source)
        damaged += unreadable
        current.append(combine(records))
        for record in records:
            store.write_manifest(out, record)
        for part in store.list_parts(source):
            try:
                store.copy_part(part, out)
            except store.Damaged:
                damaged.append(part)
    # Machines may have shared the work by seed: all the seeds that were current stay so.
    seeds = sorted({seed for record in current for seed in record.seeds})
    records = read_manifests(out)[0]
    if seeds != sorted(records[-1].seeds):
        joint = dataclasses.replace(records[-1], seeds=seeds, started=time_after(records))
        store.write_manifest(out, joint)
    return open_results(out), damaged
