"""Times the machinery of a sweep beside a plain Hydra multirun under joblib, on a trivial study.

python benchmarks/sweeps.py [REPLICATES]
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILES = {
    "study.py": """\
import dataclasses
import numpy as np

@dataclasses.dataclass(frozen=True)
class Parameters:
    n: int = 10

def replicate(parameters, seed):
    return {"mean": np.random.default_rng(seed).normal(size=parameters.n).mean()}
""",
    "study.yaml": "module: study.py\ngrid: {n: [10, 20, 30, 40]}\n",
    "plain.py": """\
import json, pathlib
import hydra
from hydra.core.hydra_config import HydraConfig
import study

@hydra.main(version_base="1.3")
def main(config):
    row = study.replicate(study.Parameters(config.n), config.replicate)
    pathlib.Path(HydraConfig.get().runtime.output_dir, "row.json").write_text(json.dumps(row))

if __name__ == "__main__":
    main()
""",
}


def measure(label: str, folder: str, *words: str) -> None:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, cpu = time.perf_counter(), used()
    subprocess.run([sys.executable, *words], cwd=folder, check=True, capture_output=True)
    print(f"{label:52} {time.perf_counter() - start:6.1f} s {used() - cpu:6.1f} CPU s", flush=True)


def main(replicates: int = 400) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
        run = ["-m", "clsverify", "run", "experiment=study.yaml", "report=false"]
        each = replicates // 4
        measure(f"clsverify run, {replicates:,} replicates", folder, *run, f"replicates={each}")
        plain = ["-m", "hydra/launcher=joblib", "+n=10,20,30,40", f"+replicate=range({each})"]
        measure(f"Hydra and joblib, {replicates:,} replicates", folder, "plain.py", *plain)
        large = [*run, "replicates=25000", "out=large"]
        measure("clsverify run, 100,000 replicates", folder, *large)
        measure("the same again, with nothing to do", folder, *large)
        measure("clsverify table on those rows", folder, "-m", "clsverify", "table", "large")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
