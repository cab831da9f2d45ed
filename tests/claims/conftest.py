import pytest

import clsverify as cv
from clsverify.cli import main


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """Runs a bundled study on a smaller grid, with its controls, and returns rows and report."""

    def run(name, *overrides):
        out = tmp_path_factory.mktemp(name)
        words = [f"experiment={name}", f"out={out}", "workers=0", "report=false", *overrides]
        assert main(["run", *words]) == 0
        report = cv.write_report(out)
        assert report.problems == []
        assert "supported" not in set(report.verdicts.query("role == 'control'")["verdict"])
        return cv.load_results(out), report

    return run


@pytest.fixture(scope="session")
def verdicts():
    """The verdicts of a report's checks that meet a condition."""
    return lambda report, where: set(report.verdicts.query(f"role == 'check' and {where}").verdict)
