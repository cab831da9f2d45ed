"""No row is served as current after anything behind it has changed."""

import importlib
import sys
import types
from pathlib import Path

import numpy as np
import pytest

import clsverify as cv
from clsverify.sweep import versions

HEAD = """\
import dataclasses, functools, random
from pathlib import Path
import numpy as np
import clsverify as cv

@dataclasses.dataclass(frozen=True)
class Parameters:
    n: int = 3
    file: str = "data.txt"

"""


def write_study(desk, text, returns):
    desk.write(
        "mine.py", f"{HEAD}{text}\n\ndef replicate(p, seed):\n    return {{'y': {returns}}}\n"
    )
    desk.write("toy.yaml", "module: mine.py\nreplicates: 2")


def values(out="out"):
    return cv.load_results(out)["y"].tolist()


HELPER = "def one(x):\n    return 1\n\ndef two(x):\n    return 2\n\ndef draw():\n    return 7\n"


@pytest.mark.parametrize(
    ("text", "returns", "file", "edit"),
    [
        ("from numpy import mean as f", "f([0, 2])", "mine.py", ("mean as", "max as")),
        ("from math import floor as f", "f(1.5)", "mine.py", ("floor as", "ceil as")),
        ("from helper import one as f", "f(0)", "mine.py", ("one as", "two as")),
        ("from helper import *", "one(0)", "helper.py", ("return 1", "return 2")),
        ("import helper as h", "getattr(h, 'o' + 'ne')(0)", "helper.py", ("n 1", "n 2")),
        ("def g():\n    return 1", "globals()['g']()", "mine.py", ("return 1", "return 2")),
        ("K = 2\nK = 1", "K", "mine.py", ("K = 2\nK = 1", "K = 1\nK = 2")),
        ("T = {}\nT['a'] = 1", "T['a']", "mine.py", ("] = 1", "] = 2")),
        ("T = []\n@T.append\ndef g():\n    return 1", "T[0]()", "mine.py", ("n 1", "n 2")),
        (
            "def g():\n    import helper\n    return helper.one(0)",
            "g()",
            "helper.py",
            ("return 1", "return 2"),
        ),
    ],
)
def test_an_edit_that_changes_a_result_sets_its_rows_aside(desk, text, returns, file, edit):
    desk.write("helper.py", HELPER)
    write_study(desk, text, returns)
    desk.run()
    assert values() == [1, 1]
    desk.edit(file, *edit)
    desk.run("replicates=3")
    assert values() == [2, 2, 2]
    assert len(cv.load_results("out", set_aside=True)) == 5


def test_an_unused_import_or_helper_and_a_scripts_actions_cost_nothing(desk):
    desk.write("helper.py", HELPER)
    script = "import helper\nif __name__ == '__main__':\n    for n in [1]:\n        p = print(10)"
    write_study(desk, script, "helper.one(p.n)")
    desk.run()
    desk.edit("helper.py", "return 7", "return 8")
    desk.edit("mine.py", "import helper", "import helper, json")
    desk.edit("mine.py", "print(10)", "print(20)")
    assert "0 to compute" in desk.run().err


@pytest.mark.parametrize(
    ("text", "returns", "recomputed"),
    [
        ("", "cv.Outcome({}).values.get(0, 1)", False),
        ("", "callable(cv.simulate)", True),
        ("from clsverify import fit", "callable(fit)", True),
    ],
)
def test_the_librarys_version_counts_where_its_numerics_are_used(
    desk, monkeypatch, text, returns, recomputed
):
    write_study(desk, text, returns)
    desk.run()
    monkeypatch.setattr(versions, "LIBRARY_VERSION", versions.LIBRARY_VERSION + 1)
    assert ("2 to compute" in desk.run().err) == recomputed


def test_a_study_built_on_a_bundled_one_follows_its_version_and_its_own_code(desk, monkeypatch):
    bundled = importlib.import_module("clsverify.experiments.consistency")
    monkeypatch.setattr(bundled, "VERSION", 1, raising=False)
    monkeypatch.syspath_prepend(desk.folder)
    text = "from clsverify.experiments.consistency import *\nfrom clsverify.experiments."
    text += "consistency import VERSION, replicate as old\ndef replicate(p, seed):\n    return 1\n"
    found = []
    for number, source in ((1, text), (1, text.replace("n 1", "n 2")), (2, text)):
        monkeypatch.setattr(bundled, "VERSION", number)
        desk.write("built.py", "")
        desk.edit("built.py", "", source)
        desk.forget()
        found.append(versions.code_versions(importlib.import_module("built"), [])["study"])
    assert len(set(found)) == 3


READERS = {
    "in the replicate": ("", "float(np.loadtxt('da' + 'ta.txt'))"),
    "at import": ("DATA = float(np.loadtxt('da' + 'ta.txt'))", "DATA"),
    "once": (
        "@functools.cache\ndef load():\n    return float(np.loadtxt('da' + 'ta.txt'))",
        "load()",
    ),
    "by compiled code": ("import pyarrow as pa", "float(pa.OSFile(p.file).read())"),
}


@pytest.mark.parametrize("reader", READERS)
def test_a_changed_data_file_sets_rows_aside_and_restoring_it_brings_them_back(desk, reader):
    write_study(desk, *READERS[reader])
    desk.edit("mine.py", '"data.txt"', '"data.txt"' if "compiled" in reader else '"none"')
    desk.write("data.txt", "1")
    desk.run()
    assert "0 to compute" in desk.run().err
    desk.write("data.txt", "2")
    assert "The file data.txt changed" in desk.run("replicates=3").err
    assert values() == [2, 2, 2]
    desk.write("data.txt", "1")
    assert desk.cli("replay", "out").status == 1
    assert "0 to compute" in desk.run().err
    assert values() == [1, 1]
    desk.write("data.txt", "5")
    assert "1 to compute" in desk.run("replicates=3", "reuse=true").err


def test_in_one_python_session_changed_data_is_read_again_or_refused(desk):
    for name, (out, expected) in {"once": ("a", [2, 2]), "at import": ("b", None)}.items():
        desk.forget()
        write_study(desk, *READERS[name])
        desk.edit("mine.py", '"data.txt"', '"none"')
        desk.write("data.txt", "1")
        cv.run_study("mine.py", out, replicates=2)
        desk.write("data.txt", "2")
        rows = cv.run_study("mine.py", out, replicates=2).current
        if expected:
            assert rows["y"].tolist() == expected
        else:
            assert rows["error"].str.contains("data.txt changed after the study was imp").all()
            importlib.reload(sys.modules["mine"])
            assert cv.run_study("mine.py", out, replicates=2).current["y"].tolist() == [2, 2]


def test_rows_from_two_contents_of_a_file_are_not_pooled_by_a_merge(desk):
    write_study(desk, *READERS["in the replicate"])
    for content, words in (("1", ["out=a", "replicates=3"]), ("2", ["out=b", "workers=1"])):
        desk.write("data.txt", content)
        desk.run(*words)
    desk.cli("merge", "a", "b", "--out", "out", "--no-report")
    assert values() == [2, 2]


def test_adding_or_deleting_an_override_of_a_bundled_name_never_mixes_rows(desk):
    write_study(desk, "", "float(cv.resolve('density', p.density).__name__ == 'two')")
    desk.edit("mine.py", "    n: int = 3\n", "    density: str = 'uniform'\n")
    desk.write("helper.py", HELPER)
    desk.run()
    desk.write("conf/density/uniform.yaml", "_target_: helper:two")
    desk.run("replicates=3")
    assert values() == [1, 1, 1]
    Path("conf/density/uniform.yaml").unlink()
    assert "density=uniform changed" in desk.run("replicates=4").err
    assert values() == [0, 0, 0, 0]
    assert desk.cli("replay", "out").status == 0


@pytest.mark.parametrize(
    ("text", "returns"),
    [
        ("np.random.seed(0)", "np.random.normal()"),
        ("random.seed(0)", "random.random()"),
        ("rng = np.random.default_rng(0)", "rng.normal()"),
        ("", "np.random.seed(seed % 2**32) or np.random.normal()"),
    ],
)
def test_global_generators_give_distinct_replicates_that_replay(desk, text, returns):
    write_study(desk, text, returns)
    desk.run()
    desk.run("replicates=4")
    assert len(set(values())) == 4
    assert desk.cli("replay", "out", "--where", "replicate=3").status == 0


@pytest.mark.parametrize("module", ["np.random", "random"])
def test_a_constant_seed_in_the_replicate_is_a_failure_and_not_an_error_of_zero(desk, module):
    write_study(desk, "", f"{module}.seed(0) or {module}.random()")
    assert "seeds a global generator with a constant" in desk.run("replicates=3", status=1).err
    summary = cv.summarise(cv.load_results("out"), ["y"])
    assert summary["replicates"].item() == 1
    assert np.isnan(summary["y_se"].item())


def test_the_callers_global_generator_is_left_as_it_was(desk):
    before = np.random.get_state()[1:3]  # noqa: NPY002
    cv.run_study("toy.py", "out", replicates=1)
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


def test_a_replay_that_differs_fails(desk):
    write_study(desk, "", "np.random.default_rng().normal()")
    desk.run()
    answer = desk.cli("replay", "out")
    assert answer.status == 1
    assert "come from its seed" in answer.err


NOTEBOOK = f"""{HEAD}
from numpy import mean as f
import logging, pandas, threading
DATA, TABLE, SEEN = pandas.Series([0, 2]), {{"a": 0}}, []
LOG, LOCK, RNG = logging.getLogger("mine"), threading.Lock(), np.random.default_rng(0)
def replicate(p, seed):
    with LOCK:
        SEEN.append(RNG.normal())
        LOG.debug("seen")
    return {{"y": f(DATA) + TABLE["a"]}}
"""


@pytest.mark.parametrize("edit", ["from numpy import max as f", "DATA += 1", "TABLE['a'] = 1"])
def test_in_a_notebook_changed_imports_and_data_are_recomputed(desk, monkeypatch, edit):
    notebook = types.ModuleType("notebook")
    monkeypatch.setitem(sys.modules, "notebook", notebook)
    exec(NOTEBOOK, vars(notebook))
    for _ in range(2):
        assert cv.run_study(notebook, "out", replicates=1).rows["y"].tolist() == [1]
    exec(edit, vars(notebook))
    assert cv.run_study(notebook, "out", replicates=1).current["y"].tolist() == [2]
