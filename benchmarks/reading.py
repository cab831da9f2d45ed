"""Time and peak memory of reading large sparse networks, and of writing a fit's folder for one.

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


def write_files(folder: Path, n: int) -> None:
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


def measure(job: str, path: Path) -> None:
    import clsverify as cv

    began = time.process_time()
    network = cv.read_network(path)
    size = f"{path.name:10} {path.stat().st_size / 2**20:4.0f} MiB"
    if job == "write":
        space = cv.LatentSpace.standard("hyperbolic", n=network.nodes)
        positions = cv.sample_positions(space, n=network.nodes)
        search = {"loglik": -1, "converged": True, "optimum": "finite", "seed": 0, "effort": 1}
        fit = cv.NetworkFit(network, "hyperbolic", space, positions, notes=(), **search)
        began = time.process_time()
        page = cv.write_fit(fit, path.with_name("fit"))
        size = f"{page.name} {page.stat().st_size / 2**20:3.0f} MiB"
    seconds = time.process_time() - began
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{job:5} {size} {network.describe():.44} {seconds:5.1f} CPU s {gigabytes:5.2f} GB")


def run(*arguments: object) -> None:
    """In a fresh process, whose peak memory is its own."""
    subprocess.run([sys.executable, __file__, *map(str, arguments)], check=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["make", folder, nodes]:
            write_files(Path(folder), int(nodes))
        case [job, path]:
            measure(job, Path(path))
        case nodes:
            with tempfile.TemporaryDirectory() as folder:
                run("make", folder, *(nodes or [2_000_000]))
                for path in sorted(Path(folder).iterdir()):
                    run("read", path)
                run("write", Path(folder, "named.csv"))
