"""Times the machinery of a sweep beside a plain Hydra multirun under joblib, on a trivial study.

python benchmarks/sweeps.py [REPLICATES]
python benchmarks/sweeps.py default   # the default run: from an empty cache, and with nothing to do
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import print_table, timed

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


def measure(task: str, folder: str, words: list[str]) -> dict[str, object]:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, command = used(), [sys.executable, *words]
    seconds, _ = timed(subprocess.run, command, cwd=folder, check=True, capture_output=True)
    return {"task": task, "seconds": seconds, "CPU seconds": used() - before}


def main(replicates: int = 400) -> None:
    each = replicates // 4
    run = ["-m", "clsverify", "run", "experiment=study.yaml", "report=false"]
    plain = ["plain.py", "-m", "hydra/launcher=joblib", "+n=10,20,30,40"]
    large = [*run, "replicates=25000", "out=large"]
    tasks = {
        f"{replicates:,} replicates, clsverify run": [*run, f"replicates={each}"],
        f"{replicates:,} replicates, Hydra and joblib": [*plain, f"+replicate=range({each})"],
        "100,000 replicates": large,
        "the same again, with nothing to do": large,
        "clsverify table on those rows": ["-m", "clsverify", "table", "large"],
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
        print_table("Sweeps", (measure(task, folder, words) for task, words in tasks.items()))


def default_run() -> None:
    run = ["-m", "clsverify", "run"]
    tasks = {"from an empty cache": run, "into a new folder": [*run, "out=second"]}
    tasks |= {f"with nothing to do ({attempt})": run for attempt in (1, 2, 3)}
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith(("JAX_", "CLSVERIFY_"))]:
            del os.environ[name]
        os.environ["XDG_CACHE_HOME"] = str(Path(folder, "cache"))
        print_table("clsverify run", (measure(task, folder, w) for task, w in tasks.items()))


if __name__ == "__main__":
    if sys.argv[1:] == ["default"]:
        default_run()
    else:
        main(*map(int, sys.argv[1:]))
