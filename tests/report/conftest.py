import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

import clsverify as cv
from clsverify.cli import main

SHRINK = Path(__file__).with_name("shrink.py")
AWKWARD = r"=1+1 <script>document.title='x'</script> a|b_c & 50% $x$ #1 {\z} é Γ"


class Answer(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    def run(*words):
        capsys.readouterr()
        return Answer(main([str(word) for word in words]), *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def awkward():
    """Text that would act in a spreadsheet, a page, Markdown, LaTeX or matplotlib."""
    return AWKWARD


@pytest.fixture(scope="session")
def sweep():
    def run(out, labels=("plain", AWKWARD), **options):
        control = {"role": "control", "pin": {"shared": True, "label": "plain"}}
        axes = {"n": [16, 64, 256], "label": list(labels), "replicates": 12} | options
        cv.run_study(SHRINK, out, blocks=[{}, control], **axes)
        return out

    return run


@pytest.fixture(scope="session")
def stored(sweep, tmp_path_factory):
    return sweep(tmp_path_factory.mktemp("report") / "shrink")


@pytest.fixture
def folder(stored, tmp_path):
    return shutil.copytree(stored, tmp_path / "shrink")
