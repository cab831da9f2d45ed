"""The worked example of docs/own-study.md, with its files and commands as printed."""

import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import clsverify as cv

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "own-study.md").read_text()
STUDY, MEASURE, PARTS = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
FIELD = """\
import dataclasses

@dataclasses.dataclass(frozen=True)
class Quadratic(cv.Link):
    power: float = 2.0
"""


@pytest.fixture
def example(desk):
    for name, text in re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE):
        desk.write(name, text)
    return desk


def follow(desk, commands):
    for program, *words in map(shlex.split, commands.splitlines()):
        if program == "python":
            runpy.run_path(words[0], run_name="__main__")
        else:
            answer = desk.cli(*words, *["workers=0"] * (words[0] == "run"))
            assert answer.status == 0, answer.err + answer.out


def test_the_study(example):
    follow(example, STUDY)
    verdicts = pd.read_csv("results/isolated/verdicts.csv")
    assert verdicts["verdict"].tolist() == ["supported", "supported", "supported", "refuted"]
    row = cv.load_results("results/isolated").query("n == 25 and replicate == 7")
    with np.load("graph.npz") as saved:
        assert 25 - len(np.unique(np.argwhere(saved["edges"]))) == row["isolated"].item()


def test_the_added_measure(example):
    follow(example, MEASURE.replace("gamma=none", "gamma=none report=false"))
    assert example.cli("replay", "results/hubs", "--save", "one.npz").status == 0
    with np.load("one.npz") as saved:
        degrees = np.count_nonzero(saved["adjacency"], axis=0)
    results = cv.open_results("results/hubs")
    assert results.current["max_degree"][0] == degrees.max()
    assert results.inputs == {}


def test_the_estimator_link_and_manifold(example):
    follow(example, PARTS)
    rows = cv.load_results("results/torus")
    assert rows["estimator"].tolist() == ["mle", "mle", "thorough", "thorough"]
    assert rows["loglik_true"].nunique() == 2
    where = ["--where", "estimator=thorough", "replicate=1"]
    assert example.cli("replay", "results/torus", *where, "--save", "one.npz").status == 0
    with np.load("one.npz") as saved:
        x, graph = saved["fitted_positions"], saved["adjacency"]
    size = np.log(64)
    gaps = np.abs(x[:, None] - x)
    distances = np.minimum(gaps, 2 * size - gaps).sum(axis=-1)
    logits = (size**2 - distances**2) / (2 * size)
    terms = graph * logits - np.logaddexp(0, logits)
    assert terms[np.triu_indices(64, 1)].mean() == pytest.approx(rows["loglik_fit"][3], rel=1e-6)


def test_settings_of_a_link_are_its_class_attributes(example):
    example.edit("parts.py", "(cv.Link):\n", "(cv.Link):\n    power = 2\n")
    example.write("conf/link/cubic.yaml", "_target_: parts.py:Quadratic\npower: 3")
    example.run("experiment=torus", "link=cubic", "--dry-run")
    assert cv.LatentSpace.standard("sphere", n=9, link="cubic").link.power == 3
    example.edit("conf/link/cubic.yaml", "power", "bound")
    answer = example.run("experiment=torus", "link=cubic", status=2)
    assert "bound comes from the study's keys" in answer.err


def test_a_links_own_field_is_set_from_its_yaml(example):
    example.edit("parts.py", "class Quadratic(cv.Link):\n", FIELD)
    example.write("conf/link/cubic.yaml", "_target_: parts.py:Quadratic\npower: 3.0")
    example.run("experiment=torus", "link=cubic", "--dry-run")
    assert cv.LatentSpace.standard("sphere", n=9, link="cubic").link.power == 3


def test_a_sites_launcher_file(desk):
    pytest.importorskip("submitit", reason="needs the extra slurm")
    from clsverify.cli.catalogue import Catalogue
    from clsverify.cli.config import compose

    (text,) = re.findall(r"```yaml\n(.*?)```", (DOCS / "clusters.md").read_text(), re.DOTALL)
    desk.write("conf/launcher/ours.yaml", text)
    launcher = compose(Catalogue(None), Path("toy.yaml"), ["launcher=ours"]).hydra.launcher
    assert launcher._target_.endswith("SlurmLauncher")
    assert (launcher.partition, launcher.cpus_per_task) == ("cpu", 4)
