"""From a path to text: compressed files, archives, workbooks and encodings."""

import bz2
import csv
import gzip
import io
import lzma
import os
import re
import tarfile
import unicodedata
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any, NamedTuple

from bs4.dammit import UnicodeDammit

from ..._utils.errors import InputError

MAX_BYTES = 2**29
"""Of a file once unpacked: some 35 million edges."""
MAX_CELLS = 50_000_000
"""Of a workbook's sheet."""

_DECOMPRESSORS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_NETWORK_FILE = re.compile(r"(^|/)out\.|\.(mtx|edges|gml|graphml|gexf|net|paj|sif|adjlist|dl)$")
_SIDE_FILE = re.compile(r"(?i)(^|/)(readme|licen[cs]e|\.|__macosx)")
_EDGE_SHEET = re.compile(r"(?i)(edge|link|tie)(s| ?list)")


class Source(NamedTuple):
    text: str
    name: str
    """Of the file, or of the archive's member."""
    separator: str | None = None
    """Between cells, if the source knows it."""
    notes: tuple[str, ...] = ()


def read_source(path: str | os.PathLike, sheet: str | None = None) -> Source:
    """The text of a file, of the one network in an archive, or of a workbook's sheet."""
    try:
        name, content = _unpacked(Path(path))
    except _DAMAGE as error:
        raise InputError(getattr(error, "strerror", None) or str(error)) from None
    if content.startswith(b"PK\3\4"):
        text, notes = _sheet_text(content, sheet)
        return Source(_normalised(text), name, "\t", notes)
    if sheet is not None:
        raise InputError("--sheet is for Excel workbooks only")
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if "\0" in text or (content and decoded.contains_replacement_characters):
        raise InputError("it is not text in UTF-8, UTF-16 or Windows-1252, nor an .xlsx workbook")
    return Source(_normalised(text), name)


def _normalised(text: str) -> str:
    """Names that look the same are the same, however their accents and spaces were typed."""
    # Files that were joined end to end keep their byte order marks.
    text = unicodedata.normalize("NFC", text.replace("\xa0", " ").replace("\ufeff", ""))
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")  # DOS's end of file.


def _unpacked(path: Path) -> tuple[str, bytes]:
    with path.open("rb") as file:
        head = file.peek(16)
        opener = next((o for magic, o in _DECOMPRESSORS.items() if re.match(magic, head)), None)
        content = _limited(opener(file) if opener else file)
    if content[257:262] == b"ustar":
        with tarfile.open(fileobj=io.BytesIO(content)) as tar:
            name = _network_member([member.name for member in tar if member.isfile()])
            return name, _limited(tar.extractfile(name) or io.BytesIO())
    if content.startswith(b"PK\3\4"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            names = [member.filename for member in members]
            if "mimetype" in names or any(member.flag_bits & 1 for member in members):
                raise InputError("it is encrypted or OpenDocument: save it as CSV or .xlsx")
            if "xl/workbook.xml" not in names:
                name = _network_member(names)
                return name, _limited(archive.open(name))
            _check_bytes(sum(member.file_size for member in members))
    return path.stem if opener else path.name, content


def _limited(file: IO[bytes]) -> bytes:
    content = file.read(MAX_BYTES + 1)
    _check_bytes(len(content))
    return content


def _check_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise InputError(f"it holds more than the limit of {MAX_BYTES >> 20} MiB")


def _network_member(names: list[str]) -> str:
    names = [name for name in names if not _SIDE_FILE.search(name.removeprefix("./"))]
    found = [name for name in names if _NETWORK_FILE.search(name)] or names
    if len(found) != 1:
        listed = ", ".join(found[:10]) or "none"
        raise InputError(f"unpack the archive, and give one of its networks ({listed})")
    return found[0]


def _sheet_text(content: bytes, sheet: str | None) -> tuple[str, tuple[str, ...]]:
    """A sheet as tab-separated text, and notes: which sheet it was, and openpyxl's warnings."""
    import openpyxl

    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            texts = {each.title: _tab_separated(each) for each in book.worksheets}
    except InputError:
        raise
    except Exception as error:  # openpyxl documents none of the errors of a damaged workbook.
        raise InputError(f"it is a damaged workbook: {error}") from None
    filled = [title for title, text in texts.items() if text.strip()]
    if sheet is None:
        # A sheet of notes has a single column.
        tables = [title for title in filled if "\t" in texts[title]]
        found = tables if len(tables) == 1 else list(filter(_EDGE_SHEET.fullmatch, tables))
    else:
        found = [title for title in filled if title.lower() == sheet.lower()]
    if len(found) != 1:
        listed = ", ".join(map(repr, filled)) or "none holds data"
        raise InputError(f"name the sheet that holds the network with --sheet ({listed})")
    notes = [f"Read the sheet {found[0]!r}."] if len(filled) > 1 else []
    notes += dict.fromkeys(f"openpyxl warned: {warning.message}" for warning in caught or [])
    return texts[found[0]], tuple(notes)


def _tab_separated(sheet: Any) -> str:
    # Some programs store a wrong size, at which openpyxl would stop reading.
    sheet.reset_dimensions()
    rows, width = [], 0
    for cells in sheet.iter_rows(values_only=True):
        rows.append(list(map(_cell_text, cells)))
        width = max(width, len(cells))
        if width * len(rows) > MAX_CELLS:
            raise InputError(f"the sheet {sheet.title!r} spans more than {MAX_CELLS:,} cells")
    # A row does not store the empty cells at its end.
    text = io.StringIO()
    padded = (row + [""] * (width - len(row)) for row in rows)
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(padded)
    return text.getvalue()


def _cell_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else " ".join(str(value).splitlines())
