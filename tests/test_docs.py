"""The manual's commands and snippets run, its links lead somewhere, and it names the whole API."""

import doctest
import inspect
import re
import shlex
import sys
from pathlib import Path

import pytest

import clsverify as cv
from clsverify._utils import registry
from clsverify.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RUNNABLE = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def name(page):
    return page.name


@pytest.mark.parametrize("page", [p for p in PAGES if RUNNABLE.search(p.read_text())], ids=name)
def test_snippets_and_commands_run_in_order(page, tmp_path, monkeypatch):
    (tmp_path / "results").mkdir()
    (tmp_path / "results" / "reference").symlink_to(ROOT / "results" / "reference")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(registry, "_PARTS", {k: dict(v) for k, v in registry._PARTS.items()})
    variables = {"__name__": "__main__"}
    for language, text in RUNNABLE.findall(page.read_text()):
        if language == "python":
            exec(compile(text, page.name, "exec"), variables)
            continue
        for line in re.findall(r"^\$ clsverify (.*)", text, re.MULTILINE):
            assert main(shlex.split(line, comments=True)) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([^)#:\s]+\.[a-z]+)[)#]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_page_lists_exactly_the_public_names():
    rows = re.findall(r"^\| (.*?) \|", (ROOT / "docs" / "api.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"`(\w+)", " ".join(rows))) == set(cv.__all__)


@pytest.mark.parametrize("public", cv.__all__)
def test_a_public_name_documents_its_use_and_its_examples_run(public, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_PARTS", {k: dict(v) for k, v in registry._PARTS.items()})
    thing = getattr(cv, public)
    if not callable(thing):
        return
    assert thing.__doc__
    sections = re.findall(r"^(\w+)\n-+$", inspect.getdoc(thing), re.MULTILINE)
    if not inspect.isclass(thing):
        signature = inspect.signature(thing)
        assert "Parameters" in sections or not signature.parameters
        assert {"Returns", "Yields"} & set(sections) or signature.return_annotation is None
    elif not issubclass(thing, Exception) and inspect.signature(thing).parameters:
        assert {"Parameters", "Attributes", "Methods"} & set(sections)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for example in doctest.DocTestFinder().find(thing, public):
        assert runner.run(example).failed == 0
