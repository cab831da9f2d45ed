"""A second run computes only what is missing, whatever happened to the first."""

import errno
import os
import random
import signal
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import clsverify as cv
from clsverify.sweep import store


def stored_files(out="out"):
    return {path: path.read_bytes() for path in Path(out).glob("r*/*") if path.is_file()}


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_more_replicates_and_a_new_n_add_only_their_rows(desk):
    desk.run()
    assert len(desk.calls()) == 6
    before = stored_files()
    desk.run()
    assert not desk.calls()
    assert stored_files() == before
    desk.run("replicates=5", "n=10,20,30")
    assert len(desk.calls()) == 2 + 2 + 5
    assert before.items() <= stored_files().items()
    desk.run("replicates=5", "n=30,20,10", "out=at once")
    desk.assert_same_rows("out", "at once")


def test_spellings_and_orders_of_one_grid_are_the_same_cells(desk):
    desk.run("scale=0.5,1", "n=10,20")
    desk.calls()
    desk.run("-m", "+n=range(10,30,10)", "scale=[1.0,0.50,5e-1]", "centre=mean", "cap=null")
    desk.run("n=1e1", "cap=None", "replicates='3'", "scale='0.5'")
    assert not desk.calls()
    assert len(desk.rows()) == 12


def test_a_run_killed_at_six_random_moments_ends_with_the_same_rows(desk, monkeypatch):
    grid = ("n=10,20,30,40", "replicates=400")
    moments = random.Random(0)
    monkeypatch.setenv("TOY", "sleep 0.03")
    for attempt in range(6):
        run = desk.start(*grid)
        # Most moments fall while rows are being written, and the rest during the start.
        if attempt % 4:
            desk.wait_for(Path("calls.log").exists)
        time.sleep(moments.uniform(0, 0.8))
        run.kill()
        assert run.wait() == -signal.SIGKILL
        workers = set(desk.calls())
        desk.wait_for(lambda workers=workers: all(map(is_gone, workers)))
        desk.calls()
    kept = len(desk.rows())
    assert 0 < kept < 1600
    monkeypatch.delenv("TOY")
    desk.run(*grid)
    assert len(desk.calls()) == 1600 - kept
    desk.run(*grid, "out=whole")
    desk.assert_same_rows("out", "whole")


def test_ctrl_c_keeps_finished_rows_and_blames_no_replicate(desk, monkeypatch):
    monkeypatch.setenv("TOY", "sleep 0.02")
    run = desk.start("replicates=5000", process_group=0)
    desk.wait_for(lambda: store.list_parts(Path("out")))
    os.killpg(run.pid, signal.SIGINT)
    message = run.communicate()[1]
    assert run.returncode == 130
    assert "the same command resumes" in message
    assert "Traceback" not in message
    begun = desk.calls()
    assert all(map(is_gone, set(begun)))
    assert set(desk.rows()["status"]) == {"ok"}
    assert len(desk.rows()) >= len(begun) - 4


def test_a_full_disk_stops_the_run_and_loses_nothing_stored(desk, monkeypatch):
    desk.run("replicates=2")
    before = stored_files()
    written = os.fsync

    def fsync(descriptor):
        if Path("calls.log").exists():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        written(descriptor)

    desk.calls()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        answer = desk.run("replicates=4", "workers=2", status=1)
    assert "No space left on device" in answer.err
    assert before.items() <= stored_files().items()
    assert not list(Path("out").rglob("*.tmp"))
    desk.run("replicates=4")
    desk.run("replicates=4", "out=whole")
    desk.assert_same_rows("out", "whole")


def test_two_runs_in_one_folder_lose_and_duplicate_nothing(desk, monkeypatch):
    monkeypatch.setenv("TOY", "sleep 0.02")
    runs = [desk.start(f"n={n}", "replicates=30", "workers=1") for n in ("10,20", "20,30")]
    assert [run.wait() for run in runs] == [0, 0]
    monkeypatch.delenv("TOY")
    desk.run("n=10,20,30", "replicates=30", "out=whole")
    desk.assert_same_rows("out", "whole")


def test_arrays_are_found_after_another_run_has_joined_its_parts(desk):
    desk.run("n=10")
    desk.run("n=20")
    results = cv.open_results("out")
    store.compact(Path("out"), store.list_parts(Path("out")))
    assert len(store.list_parts(Path("out"))) == 1
    heads = [results.arrays(row)["head"][0] for _, row in results.rows.iterrows()]
    np.testing.assert_array_equal(heads, results.rows["first"])


@pytest.mark.parametrize(
    "harm",
    [lambda data: b"", lambda data: data[:-50], lambda data: data[:99] + b"????" + data[103:]],
    ids=["emptied", "cut short", "overwritten"],
)
def test_a_damaged_part_is_named_and_recomputed(desk, harm):
    desk.run("n=10")
    (part,) = store.list_parts(Path("out"))
    desk.run()
    whole = desk.rows()
    part.write_bytes(harm(part.read_bytes()))
    with pytest.warns(UserWarning, match=part.name):
        assert len(desk.rows()) == 3
    desk.calls()
    assert f"{part} is damaged" in desk.run().err
    assert len(desk.calls()) == 3
    assert desk.rows().equals(whole)
    assert len(list(Path("out/damaged").iterdir())) == 1


def test_a_damaged_record_costs_no_rows(desk):
    desk.run()
    (record,) = Path("out/runs").iterdir()
    record.write_text("{")
    assert record.name in desk.cli("table", "out").err
    desk.calls()
    assert f"{record} is damaged" in desk.run().err
    assert not desk.calls()
    assert len(desk.rows()) == 6


def test_folders_merge_into_the_rows_of_one_run(desk):
    desk.run("n=10,20", "out=a")
    desk.run("n=20,30", "out=b")
    desk.run("n=10,20,30", "out=whole")
    before = stored_files("a")
    for _ in range(2):
        assert desk.cli("merge", "a", "b", "--out", "out", "--no-report") == (
            0,
            "out holds 9 rows.\n",
            "",
        )
    desk.assert_same_rows("out", "whole")
    assert stored_files("a") == before
    desk.calls()
    desk.run("n=10,20,30")
    assert not desk.calls()


def test_a_merge_keeps_each_machines_seed_current_and_apart(desk):
    desk.run("seed=1", "out=a")
    desk.run("seed=2", "out=b")
    assert desk.cli("merge", "a", "b", "--out", "out", "--no-report").status == 0
    results = cv.open_results("out")
    assert len(results.current) == 12
    assert cv.summarise(results.current)["replicates"].tolist() == [3] * 4


def test_a_merge_refuses_other_experiments_and_names_damage(desk):
    desk.write("other.yaml", "module: toy.py")
    desk.run("out=a")
    desk.run("experiment=other.yaml", "out=b")
    answer = desk.cli("merge", "a", "b", "--out", "out")
    assert answer.status == 2
    assert "a holds toy, b holds other" in answer.err
    assert not Path("out").exists()
    (part,) = store.list_parts(Path("a"))
    part.write_bytes(b"lost")
    answer = desk.cli("merge", "a", "--out", "out")
    assert answer.status == 1
    assert f"{part} is damaged" in answer.err
