"""Stored results keep opening. Released code wrote the folders in data/: never make them again."""

import json
import re
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

import clsverify as cv
from clsverify.cli import sweeping

FORMAT1 = Path(__file__).parent / "data" / "format1"
RELEASED = FORMAT1.with_name("released")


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


@pytest.mark.parametrize("killed", [False, True], ids=["as released", "after a killed run"])
def test_a_released_results_folder_gives_tables_a_report_and_replays(desk, monkeypatch, killed):
    shutil.copytree(RELEASED / "consistency", "out")
    if killed:
        with monkeypatch.context() as patch:
            patch.setattr(sweeping, "execute", lambda *_: signal.raise_signal(signal.SIGINT))
            desk.run("experiment=consistency", status=130)
        assert len(list(Path("out/runs").iterdir())) == 2
    assert len(cv.load_results("out")) == 22
    for kind in ([], ["--raw"], ["--rates"], ["--verdicts"]):
        answer = desk.cli("table", "out", "--format", "csv", *kind)
        assert answer.status == 0, answer.err
        assert answer.out.count("\n") > 2
    if killed:
        answer = desk.cli("report", "out")
        assert answer.status == 0, answer.out
        assert "22 replicates, 0 failed" in answer.out
    else:
        answer = desk.cli("replay", "out", "--where", "role=control", "n=48")
        assert answer.status == 0, answer.err
        assert re.search(r"^gamma_lower +(\S+) +\1$", answer.out, re.MULTILINE)


def test_reuse_reaches_past_a_run_that_was_stopped_before_its_first_row(desk, monkeypatch):
    desk.run()
    desk.edit("toy.py", "SHIFT = 0.0", "SHIFT = 0")
    with monkeypatch.context() as patch:
        patch.setattr(sweeping, "execute", lambda *_: signal.raise_signal(signal.SIGINT))
        desk.run(status=130)
    assert "0 to compute" in desk.run("reuse=true").err


def test_a_released_fit_folder_loads_and_its_sweep_can_be_planned(desk):
    fit = cv.load_fit(RELEASED / "fit")
    record = json.loads((RELEASED / "fit" / "fit.json").read_bytes())
    assert (fit.network.nodes, fit.network.edges) == (record["nodes"], record["edges"])
    loglik = cv.log_likelihood(fit.space, fit.network.adjacency, fit.positions)
    assert loglik == pytest.approx(record["loglik"], rel=1e-6)
    desk.run("experiment=fitted", "--config-dir", str(RELEASED / "fit" / "conf"), "--dry-run")


@pytest.mark.parametrize("value", [None, 7, "x", [], [None], {"a": []}], ids=repr)
def test_a_corrupt_value_in_a_record_is_damage_and_costs_no_rows(desk, value):
    desk.run("n=10")
    (path,) = Path("out/runs").iterdir()
    record = json.loads(path.read_bytes())
    for field in record:
        path.write_text(json.dumps(record | {field: value}))
        try:
            assert len(cv.open_results("out").rows) == 3
        except cv.InputError as error:
            assert re.search("is damaged|upgrade", str(error))
    path.write_text(json.dumps(record | {"started": value}))
    assert "0 to compute" in desk.run("n=10").err
