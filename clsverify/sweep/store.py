"""The files of a results folder. Each is written once, by atomic rename, and never changed."""

import contextlib
import dataclasses
import hashlib
import io
import json
import re
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .._utils.files import patiently, write_atomically
from .manifest import Manifest

ARRAYS = "arrays"
"""The column that holds a row's arrays, as the bytes of an .npz file."""


class Damaged(Exception):
    """A stored file is not what was written."""


def check_writable(folder: Path) -> None:
    """Make the folder for the rows, and raise `OSError` unless a file can be written there."""
    (folder / "rows").mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder / "rows", prefix=".").close()


def refresh_listing(folder: Path) -> None:
    """NFS may list a folder as it was a minute ago, unless this machine has changed it since."""
    path = folder / "rows" / f".{uuid.uuid4().hex}.tmp"
    with contextlib.suppress(OSError):
        path.touch()
        path.unlink()


def write_manifest(folder: Path, record: Manifest) -> None:
    """Add the record of a run."""
    content = json.dumps(dataclasses.asdict(record), indent=1).encode()
    day = record.started[:10]
    write_atomically(folder / "runs" / f"{day}-{_digest(content)}.json", content)


def write_rows(folder: Path, rows: Sequence[Mapping[str, Any]]) -> Path:
    """Add a part that holds these rows."""
    names = dict.fromkeys(name for row in rows for name in row)
    return write_part(
        folder, pa.table({name: _column([row.get(name) for row in rows]) for name in names})
    )


def write_part(folder: Path, table: pa.Table) -> Path:
    """Add a part. Its name is its checksum, so writers never collide and damage shows."""
    buffer = io.BytesIO()
    pq.write_table(table, buffer, compression="zstd", write_statistics=False, store_schema=False)
    path = folder / "rows" / f"part-{_digest(buffer.getvalue())}.parquet"
    write_atomically(path, buffer.getvalue())
    return path


def copy_part(path: Path, folder: Path) -> None:
    """Add another folder's part, or raise `Damaged`."""
    read_part(path)
    content = patiently(path.read_bytes)
    write_atomically(folder / "rows" / f"part-{_digest(content)}.parquet", content)


def list_parts(folder: Path) -> list[Path]:
    """The parts of a folder."""
    return patiently(lambda: sorted(folder.glob("rows/[!.]*.parquet")))


def read_part(path: Path, arrays: bool = False) -> pa.Table:
    """The rows of one part, or `Damaged`."""
    content = patiently(path.read_bytes)
    named = re.fullmatch("part-([0-9a-f]{20})", path.stem)
    if named and named[1] != _digest(content):
        raise Damaged(path)
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        names = [name for name in file.schema_arrow.names if arrays or name != ARRAYS]
        return file.read(names, use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise Damaged(path) from error


def compact(folder: Path, parts: Sequence[Path], limit: int = 4 * 2**20) -> None:
    """Join small parts into parts of about ``limit`` bytes, which read far faster.

    The joined part is in place before its pieces go, so no row is ever absent.
    """
    groups: dict[tuple[pa.Schema, int], list[Path]] = {}
    size = 0
    for path in parts:
        size += path.stat().st_size
        groups.setdefault((pq.read_schema(path), size // limit), []).append(path)
    for group in groups.values():
        if len(group) > 1:
            write_part(folder, pa.concat_tables(read_part(path, arrays=True) for path in group))
            for path in group:
                path.unlink()


def unpack_arrays(content: bytes | None) -> dict[str, np.ndarray]:
    """The arrays in one entry of the `ARRAYS` column."""
    return dict(np.load(io.BytesIO(content), allow_pickle=False)) if content else {}


def _column(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):
        # A study that returns text in one row and a number in the next keeps both, as text.
        return pa.array([None if value is None else str(value) for value in values])


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
