"""Stored results keep opening. The folder data/format1 must never be made again."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import clsverify as cv

FORMAT1 = Path(__file__).parent / "data" / "format1"


def test_format_1_opens_with_its_rows_failures_and_arrays():
    results = cv.open_results(FORMAT1)
    assert results.manifest.format == 1
    assert not results.damaged
    assert len(results.rows) == 6
    assert results.current["status"].tolist() == ["ok", "ok", "failed", "failed"]
    assert results.current["error"].iloc[-1].startswith("ArithmeticError: unlucky")
    row = results.current.iloc[0]
    sample = np.random.default_rng(row["replicate_seed"]).normal(size=10)
    assert row["loss"] == pytest.approx(sample.mean() ** 2)
    np.testing.assert_allclose(results.arrays(row)["head"], sample[:3])


def test_format_1_resumes_with_the_same_seeds(desk):
    shutil.copytree(FORMAT1, "out")
    shutil.copy(FORMAT1 / "toy.py.txt", "toy.py")
    assert desk.cli("table", "out", "--raw").status == 0
    assert "2 stored in out, 2 to compute" in desk.run("replicates=2", "reuse=true").err
    desk.run("replicates=2", "out=fresh")
    columns = ["n", "replicate", "replicate_seed", "loss"]
    stored = cv.open_results("out").current[columns]
    assert stored.to_numpy().tolist() == desk.rows("fresh")[columns].to_numpy().tolist()


def test_a_later_format_asks_for_an_upgrade(desk):
    shutil.copytree(FORMAT1, "out")
    desk.write("out/runs/later.json", '{"format": 2}')
    assert "upgrade" in desk.run(status=2).err
