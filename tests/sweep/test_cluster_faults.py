"""What a cluster does to a sweep, without a cluster: requeues, NFS and memory limits."""

import errno
import functools
import os
import time
import types
from pathlib import Path

import pytest

from clsverify.cli import launch
from clsverify.sweep import machine, pool, store


@pytest.fixture
def jobs_here(monkeypatch):
    """Jobs run in this process and without workers; each is run twice, as after a requeue."""

    def run(job, numbers, initial_job_idx):
        for (number,) in numbers * 2:
            job(types.SimpleNamespace(share=number))
        return []

    def make_launcher(config, job):
        return types.SimpleNamespace(launch=functools.partial(run, job))

    monkeypatch.setattr(launch, "make_launcher", make_launcher)
    monkeypatch.setattr(launch, "Pool", lambda workers, timeout: pool.Pool(0))


def test_a_requeued_job_keeps_its_rows_but_earlier_failures_are_retried(
    desk, jobs_here, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setenv("TOY", "raise")
        desk.run('scale="n/2"', status=1)
    desk.calls()
    desk.run('scale="n/2"', "launcher=joblib", "jobs=2")
    assert len(desk.calls()) == 6


def test_stale_handles_and_a_lagging_listing_fail_nothing(desk, jobs_here, monkeypatch):
    read, listing, stale, seen = Path.read_bytes, store.list_parts, set(), {}

    def read_bytes(path):
        if path.suffix in (".parquet", ".pickle") and path not in stale:
            stale.add(path)
            raise OSError(errno.ESTALE, os.strerror(errno.ESTALE))
        return read(path)

    def list_parts(folder):
        now = time.monotonic()
        return [part for part in listing(folder) if now - seen.setdefault(part.name, now) > 0.8]

    monkeypatch.setattr(Path, "read_bytes", read_bytes)
    monkeypatch.setattr(store, "list_parts", list_parts)
    answer = desk.run("launcher=joblib", "jobs=1")
    assert "joblib stopped" not in answer.err
    assert desk.rows()["status"].tolist() == ["ok"] * 6


@pytest.mark.parametrize(
    ("membership", "file"),
    [
        ("0::/slurm/job/step", "slurm/job/memory.max"),
        ("0::/outside/the/container", "memory.max"),
        ("5:cpu:/\n4:memory:/slurm/job/step", "memory/slurm/job/memory.limit_in_bytes"),
    ],
)
def test_the_limit_of_any_control_group_above_is_seen(tmp_path, monkeypatch, membership, file):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text("1000000\n")
    (tmp_path / "membership").write_text(membership)
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "membership")
    assert machine.memory() == machine.memory(free=True) == 1_000_000


@pytest.mark.parametrize(
    "variables",
    [{"SLURM_MEM_PER_NODE": "60"}, {"SLURM_MEM_PER_CPU": "20", "SLURM_CPUS_ON_NODE": "3"}],
)
def test_a_slurm_allocation_limits_memory(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert machine.memory() == 60 * 2**20


def test_workers_do_not_claim_a_gpus_memory_in_advance(monkeypatch):
    monkeypatch.delenv("XLA_PYTHON_CLIENT_PREALLOCATE", raising=False)
    monkeypatch.setattr(pool.subprocess, "Popen", lambda command, env, **options: env)
    assert pool._start()["XLA_PYTHON_CLIENT_PREALLOCATE"] == "false"
