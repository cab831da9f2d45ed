"""Time and peak memory of reading large sparse networks, each in a fresh process.

python benchmarks/reading.py [NODES]
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

EDGES_A_NODE = 5


def write_files(folder: Path, n: int) -> list[Path]:
    """One random graph of mean degree 10, in the forms that large networks come in."""
    m = EDGES_A_NODE * n
    first, second = map(pa.array, np.random.default_rng(0).integers(1, n + 1, size=(2, m)))
    named = [pc.binary_join_element_wise("user", end.cast("string"), "") for end in (first, second)]
    banner = f"%%MatrixMarket matrix coordinate pattern general\n{n} {n} {m}\n"
    files = {
        "snap.txt": ("# FromNodeId\tToNodeId\n", "\t", [first, second]),
        "named.csv": ("source,target\n", ",", named),
        "graph.mtx": (banner, " ", [first, second]),
        "pajek.net": (f"*Vertices {n}\n*Edges\n", " ", [first, second]),
    }
    for name, (head, separator, columns) in files.items():
        options = pyarrow.csv.WriteOptions(
            include_header=False, delimiter=separator, quoting_style="none"
        )
        with (folder / name).open("wb") as file:
            file.write(head.encode())
            pyarrow.csv.write_csv(pa.table(columns, names=["a", "b"]), file, options)
    return [folder / name for name in files]


def measure(path: Path) -> None:
    from clsverify import read_network

    began = time.process_time()
    network = read_network(path)
    seconds = time.process_time() - began
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"{path.name:10} {path.stat().st_size / 2**20:4.0f} MiB {network.nodes:10,} nodes "
        f"{network.edges:11,} edges {seconds:5.1f} CPU s {gigabytes:5.2f} GB"
    )


if __name__ == "__main__":
    argument = sys.argv[1] if sys.argv[1:] else "2000000"
    if not argument.isdecimal():
        measure(Path(argument))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            for each in write_files(Path(scratch), int(argument)):
                subprocess.run([sys.executable, __file__, each], check=True)
