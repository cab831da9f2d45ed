"""Sweeps on a real Slurm. .ci/slurm starts a private one and runs these."""

import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    not os.environ.get("CLSVERIFY_TEST_SLURM"), reason="needs the one-node Slurm of .ci/slurm"
)


def jobs(state):
    command = ["squeue", "--noheader", "--array", f"--states={state}", "--format=%i"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def finish(run, status=0):
    message = run.communicate(timeout=300)[1]
    assert run.returncode == status, message
    assert "Traceback" not in message
    return message


def test_slurm_gives_the_same_rows_and_finished_cells_are_not_submitted(desk):
    desk.run("n=10,20,30", "out=serial")
    desk.run("n=10")
    desk.calls()
    before = len(jobs("all"))
    finish(desk.start("n=10,20,30", "launcher=slurm", "jobs=2"))
    assert len(desk.calls()) == 6
    assert len(jobs("all")) == before + 2
    desk.assert_same_rows("serial", "out")
    finish(desk.start("n=10,20,30", "launcher=slurm"))
    assert len(jobs("all")) == before + 2


def test_a_graph_and_its_fit_on_slurm_are_those_computed_alone(desk):
    desk.write("toy.yaml", "module: clsverify.experiments.consistency\nreplicates: 2")
    grid = ("n=64", "manifold=euclidean", "gamma=none")
    finish(desk.start(*grid, "hydra/launcher=submitit_slurm", "jobs=1"))
    desk.run(*grid, "out=serial")
    slurm, serial = desk.rows("out"), desk.rows("serial")
    assert slurm["loglik_true"].tolist() == pytest.approx(serial["loglik_true"].tolist(), rel=1e-12)
    assert slurm["loglik_fit"].tolist() == pytest.approx(serial["loglik_fit"].tolist(), rel=1e-5)


@pytest.mark.parametrize(
    ("action", "cause"), [("die", "the worker died"), ("kill the job", "its job was killed")]
)
def test_a_dead_worker_or_job_is_recorded_and_the_rest_finish(desk, monkeypatch, action, cause):
    monkeypatch.setenv("TOY", f"{action} at 20")
    assert cause in finish(desk.start("launcher=slurm", "jobs=2", "replicates=1"), status=1)
    assert desk.rows()["status"].tolist() == ["ok", "failed"]


PAGE = (Path(__file__).parents[2] / "docs" / "clusters.md").read_text()
COMMANDS = re.findall(r"^clsverify ((?:run|reproduce) .*launcher=.*)", PAGE, re.MULTILINE)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_of_the_manual_runs_to_completion(desk, command):
    # The commands are as printed; the toy study stands in for the bundled one of that name.
    study = "module: toy.py\nreplicates: 2\ngrid: {n: [10, 20]}\nsizes: {paper: {}}"
    desk.write("conf/experiment/consistency.yaml", study)
    desk.write("conf/launcher/ours.yaml", re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[0])
    words = [sys.executable, "-m", "clsverify", *shlex.split(command, comments=True)]
    if "reproduce" in words:
        words += ["--only", "consistency"]
    finish(subprocess.Popen(words, stderr=subprocess.PIPE, text=True))
    (page,) = Path("results").rglob("report.html")
    assert desk.rows(page.parent)["status"].tolist() == ["ok"] * 4


def test_running_jobs_are_found_whatever_the_queues_filters_and_folder(desk, monkeypatch):
    monkeypatch.setenv("TOY", "sleep 7")
    monkeypatch.setenv("SQUEUE_PARTITION", "another")
    desk.write("logs/1/1_submitted.pkl", "from an earlier array")
    options = ("hydra.launcher.submitit_folder=logs/%j", "hydra.launcher.name=mine")
    assert "named mine-" in finish(desk.start("launcher=slurm", "replicates=1", *options))
    assert desk.rows()["status"].tolist() == ["ok", "ok"]


def test_a_requeued_job_computes_only_what_it_lacks(desk, monkeypatch):
    monkeypatch.setenv("TOY", "sleep 1")
    run = desk.start("launcher=slurm", "jobs=1", "n=10", "replicates=12")
    desk.wait_for(lambda: len(list(Path("out").glob("rows/*.parquet"))) >= 7)
    (job,) = jobs("running")
    subprocess.run(["scontrol", "requeue", job], check=True)
    desk.wait_for(lambda: jobs("pending"))
    subprocess.run(["scontrol", "update", f"jobid={job}", "starttime=now"], check=True)
    finish(run)
    assert desk.rows()["status"].tolist() == ["ok"] * 12
    calls = desk.calls()
    assert len(set(calls)) > 1
    assert len(calls) < 12 + 7


def test_precision_and_a_time_limit_work_through_slurm(desk):
    words = ("launcher=slurm", "jobs=1", "n=10", "--precision=loss=0.6", "--timeout=60")
    assert "met by 1 of 1" in finish(desk.start(*words))
    assert len(desk.rows()) > 40


def test_ctrl_c_cancels_the_jobs(desk, monkeypatch):
    monkeypatch.setenv("TOY", "sleep 600")
    run = desk.start("launcher=slurm")
    desk.wait_for(Path("calls.log").exists)
    run.send_signal(signal.SIGINT)
    finish(run, status=130)
    desk.wait_for(lambda: not jobs("running,pending"))


def test_a_refused_submission_gives_slurms_reason(desk):
    message = finish(desk.start("launcher=slurm", "hydra.launcher.partition=nowhere"), status=1)
    assert "nvalid partition" in message
