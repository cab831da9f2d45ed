"""What compilation costs a user: a first fit, a new n, a later process, and the default run.

Run it alone, with the interpreter whose JAX is to be measured: python benchmarks/compilation.py
"""

import os
import subprocess
import sys
import tempfile
import time
from typing import Any

FITS = """
import time
import clsverify as cv

for n in (128, 100, 200, 230, 512, 400, 1000, 777):
    space = cv.LatentSpace.standard("euclidean", n=n)
    adjacency, seconds = cv.simulate(space, n=n).adjacency, []
    for _ in range(12):
        start = time.perf_counter()
        cv.fit(adjacency, space)
        seconds.append(time.perf_counter() - start)
    print(f"  n = {n}: first fit {seconds[0]:.3f} s, then {1000 * min(seconds):.2f} ms", flush=True)
"""


def run(title: str, arguments: list[str], folder: str, **options: Any) -> None:
    print(title, flush=True)
    environment = os.environ | {"XDG_CACHE_HOME": folder}
    environment.pop("JAX_COMPILATION_CACHE_DIR", None)
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, check=True, **options)
    print(f"  {time.perf_counter() - start:.1f} s in all", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        run("Fits, from an empty cache", ["-c", FITS], folder)
        run("The same in a later process", ["-c", FITS], folder)
    with tempfile.TemporaryDirectory() as folder:
        for title in ("The default run, from an empty cache", "Again, with nothing to do"):
            run(title, ["-m", "clsverify", "run"], folder, stdout=subprocess.DEVNULL)
