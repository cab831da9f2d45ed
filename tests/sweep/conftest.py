import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest

import clsverify as cv
from clsverify._utils import registry
from clsverify.cli import main

TOY_YAML = """\
module: toy.py
description: The error of a sample's centre.
claims: [shrinks]
replicates: 3
grid:
  n: [10, 20]
"""


class Answer(NamedTuple):
    status: int
    out: str
    err: str


class Desk:
    """A user's folder with the toy study in it, and the command line."""

    def __init__(self, folder, capfd):
        self.folder, self._capfd = folder, capfd
        self.processes = []

    def cli(self, *words):
        """A command, in this process but with the user's files imported afresh."""
        self.forget()
        for names in registry._PARTS.values():
            names.clear()
        status = main([str(word) for word in words])
        return Answer(status, *self._capfd.readouterr())

    def run(self, *words, status=0):
        answer = self.cli("run", *self._filled(words, workers=0))
        assert answer.status == status, answer.err
        return answer

    def start(self, *words, **options):
        """A run in a process of its own."""
        command = [sys.executable, "-m", "clsverify", "run", *self._filled(words, workers=2)]
        options = {"stderr": subprocess.PIPE, "text": True} | options
        self.processes.append(subprocess.Popen(command, **options))
        return self.processes[-1]

    def _filled(self, words, workers):
        usual = {"experiment": "toy.yaml", "out": "out", "report": "false", "workers": workers}
        given = {word.partition("=")[0] for word in words}
        return [*words, *(f"{key}={value}" for key, value in usual.items() if key not in given)]

    def calls(self):
        """The process ids of the replicates begun since the last call."""
        log = self.folder / "calls.log"
        ids = log.read_text().split() if log.exists() else []
        log.unlink(missing_ok=True)
        return [int(text) for text in ids]

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new))
        # Python's cache would miss an edit within the same second.
        shutil.rmtree(self.folder / "__pycache__", ignore_errors=True)

    def forget(self):
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(self.folder)):
                del sys.modules[name]
        sys.path_importer_cache.pop(str(self.folder), None)

    @staticmethod
    def rows(out="out"):
        """The rows without their clock readings."""
        return cv.load_results(out, set_aside=True).drop(columns=["seconds", "finished"])

    def assert_same_rows(self, first, second):
        assert len(self.rows(first))
        pd.testing.assert_frame_equal(self.rows(first), self.rows(second), check_exact=True)

    @staticmethod
    def wait_for(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.01)


@pytest.fixture
def desk(tmp_path, monkeypatch, capfd):
    folder = tmp_path / "my desk"
    folder.mkdir()
    shutil.copy(Path(__file__).with_name("toy.py"), folder)
    (folder / "toy.yaml").write_text(TOY_YAML)
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(registry, "_PARTS", {k: dict(v) for k, v in registry._PARTS.items()})
    desk = Desk(folder, capfd)
    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield desk
    signal.signal(signal.SIGINT, handler)
    desk.forget()
    for process in desk.processes:
        with process:
            process.kill()
