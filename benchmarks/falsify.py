"""`clsverify falsify` against its targets, and on every inequality that the studies check.

python benchmarks/falsify.py targets     # each within two minutes
python benchmarks/falsify.py alarms      # 20 searches of each of two true statements
python benchmarks/falsify.py survey      # the table of docs/verdicts.md
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MANIFOLDS = "manifold=euclidean,hyperbolic,sphere"
GRAPHS = f"{MANIFOLDS} temperature=interval(1e-4,100) n=interval(8,256) density=glob(*)"
BOUND = f"experiment=consistency {GRAPHS} link=logistic estimator=none"
TAILS = (
    f"experiment=tails {MANIFOLDS} temperature=interval(0.01,100) n=interval(3,64) "
    "source=fixed,random at=truth,origin draws=20000"
)
FITS = f"experiment=consistency {MANIFOLDS} temperature=interval(0.01,100) n=interval(8,128)"
COMPLEXITY = f"experiment=complexity {MANIFOLDS} temperature=interval(0.01,100) dim=interval(2,4)"
SMALL = f"{MANIFOLDS} temperature=interval(0.01,100) n=interval(4,64)"

TARGETS = {
    "theorem4/bound/printed": (BOUND, True),
    "theorem4/bound/corrected": (BOUND, False),
    "lemma9/constant/printed": (TAILS, True),
    "lemma9/constant_in_proof/printed": (TAILS, True),
    "lemma9/constant/corrected": (TAILS, False),
}
"""For each check, the ranges and whether it must be refuted."""
OTHERS = {
    "lemma9/centring/printed": TAILS,
    "lemma9/centring/corrected": TAILS,
    "lemma10/constant/printed": TAILS,
    "lemma10/constant/corrected": TAILS,
    "lemma10/centring/printed": TAILS,
    "lemma10/centring/corrected": TAILS,
    "corollary5/inequality/printed": f"{FITS} density=glob(*)",
    "corollary5/optimiser/beyond": f"{FITS} density=glob(*) gamma=none",
    "lemma6/peak/printed": f"experiment=likelihood {SMALL}",
    "theorem8/arithmetic/printed": f"{COMPLEXITY} n=interval(2,32)",
    "theorem8/shattering/printed": f"{COMPLEXITY} n=interval(5,20)",
    "theorem8/shattering/corrected": f"{COMPLEXITY} n=interval(2,32)",
    "concentration/bound/beyond": "experiment=concentration average=glob(*) n=interval(3,96)",
    "berry_esseen/bound": "experiment=berry_esseen average=nonlocal beta=interval(1.02,6)",
    "diameter/any_graphon": "experiment=diameter law=band width=interval(0.05,0.5)",
}

EDGE = '''
"""The mean of a skewed outcome is at most 1. It is exactly 1, so noise is all a search can find."""
import dataclasses
import numpy as np
import clsverify as cv

@dataclasses.dataclass(frozen=True)
class Parameters:
    shape: float = 1.0

def replicate(p, seed):
    return {"y": np.random.default_rng(seed).gamma(p.shape) / p.shape}

def cost(p):
    return cv.Cost(1e-4)

CHECKS = [cv.Check("edge", "mean", __doc__, cv.mean_rule("y", (-np.inf, 1)))]
'''


def search(
    check: str, words: str, options: list[str], folder: str
) -> tuple[str | None, float, str]:
    """The verdict on fresh seeds, and a line that says how it was reached."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "clsverify", "falsify", "--check", check, *words.split()]
        start = time.monotonic()
        done = subprocess.run(
            [*command, *options, f"out={out}"], capture_output=True, text=True, cwd=folder
        )
        seconds = time.monotonic() - start
    verdict = re.search(r"that case is ([a-z ]+):", done.stdout)
    said = [
        s for s in done.stdout.splitlines() if s.startswith(("Judged", "  ", "The sm", "On fr"))
    ]
    if done.returncode:
        said.append(f"status {done.returncode}: {done.stderr[-400:]}")
    return verdict and verdict[1], seconds, "\n    ".join([f"{check}: {seconds:.0f} s", *said])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=["targets", "alarms", "survey"])
    parser.add_argument("--only", default="", help="the checks whose names match this pattern")
    arguments, options = parser.parse_known_args()
    met = True
    with tempfile.TemporaryDirectory() as folder:
        if arguments.part == "alarms":
            Path(folder, "edge.py").write_text(EDGE)
            Path(folder, "edge.yaml").write_text("module: edge.py\n")
            true = {
                "edge/mean": "experiment=edge.yaml shape=interval(1,100) --trials=64",
                "lemma9/constant/corrected": f"{TAILS} --budget=8",
            }
            for check in filter(re.compile(arguments.only).search, true):
                runs = (f"{true[check]} seed={seed} report=false" for seed in range(20))
                verdicts = [search(check, words, options, folder)[0] for words in runs]
                print(check, {word: verdicts.count(word) for word in set(verdicts)}, flush=True)
                met = met and not {"refuted", None} & set(verdicts)
        else:
            wanted = TARGETS
            if arguments.part == "survey":
                wanted = {check: (words, None) for check, words in OTHERS.items()}
            for check in filter(re.compile(arguments.only).search, wanted):
                words, false = wanted[check]
                verdict, seconds, text = search(check, words, options, folder)
                print(text, flush=True)
                if false is not None:
                    met = met and verdict and (verdict == "refuted") == false and seconds < 120
    if arguments.part != "survey":
        print("met" if met else "MISSED")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
