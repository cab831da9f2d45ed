"""Matrix Market, through SciPy. A matrix that is not square is a two-mode network."""

import io
import re

import scipy.io

from ..._utils.errors import InputError
from ..graph import Network, from_incidence, from_matrix, numbered


def read_matrix_market(text: str, two_mode: bool | None) -> Network:
    banner, _, body = text.strip().partition("\n")
    # Network Repository's files begin with one % for the standard's two, and call some weights
    # integers that are not.
    words = banner.lower().replace("integer", "real").partition("matrixmarket")[2].split()
    # SciPy's parser crashes the process on a last line that has blanks and no line break.
    content = f"%%MatrixMarket {' '.join(words)}\n{body}\n".encode()
    del body
    content = re.sub(rb"\n[ \t]*%[^\n]*", b"\n", content) if b"%" in content[2:] else content
    try:
        height, width, entries, *_ = scipy.io.mminfo(io.BytesIO(content))
        rows, columns = numbered(height), numbered(width) if two_mode or height != width else None
        if entries > len(content):
            raise InputError(f"it is too short for the {entries:,} entries that it declares")
        if height != width and "general" not in words:
            raise InputError(f"it is declared symmetric, but is {height} by {width}")
        matrix = scipy.io.mmread(io.BytesIO(content), spmatrix=False)
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"{str(error).rstrip('.')}. If it is only a list of edges, give --format edgelist"
        ) from None
    del content
    if matrix.dtype.kind == "c":
        raise InputError("its entries are complex numbers")
    return from_matrix(matrix, rows) if columns is None else from_incidence(matrix, rows, columns)
