"""Results may change only with a version, or stored rows would be averaged with unlike ones."""

import json

import pytest
from numerics import record

RECORDED = json.loads(record.RECORD.read_text())
COMMAND = "python tests/numerics/record.py"


@pytest.mark.parametrize("module", [record.LIBRARY, *record.bundled_modules()])
def test_results_are_those_recorded_for_this_version(module):
    assert module == record.LIBRARY or isinstance(record.load(module).VERSION, int)
    entry = RECORDED.get(module, {})
    assert entry.get("version") == record.version(module), f"a new version: run `{COMMAND}`"
    assert record.mismatches(entry, record.results(module, entry["cells"])) == [], (
        "raise LIBRARY_VERSION in clsverify/sweep/versions.py if the library's results have "
        f"changed, and otherwise the study's VERSION; then run `{COMMAND}`"
    )


def test_a_changed_result_is_noticed_and_not_recorded_over(tmp_path, monkeypatch):
    entry = {"version": record.version(record.LIBRARY), "cells": [{}], "tolerances": {}}
    entry["values"] = record.results(record.LIBRARY, entry["cells"])
    entry["values"][0]["loglik"] *= 1.001
    text = json.dumps({record.LIBRARY: entry})
    (tmp_path / "recorded.json").write_text(text)
    monkeypatch.setattr(record, "RECORD", tmp_path / "recorded.json")
    with pytest.raises(SystemExit, match=r"(?s)raise a version.*loglik was"):
        record.main()
    assert record.RECORD.read_text() == text
