"""The committed results open, and today's code agrees with them."""

from pathlib import Path

import pandas as pd
import pytest

import clsverify as cv
from clsverify.cli import main

REFERENCE = Path(__file__).parents[2] / "results" / "reference"


def test_every_claim_has_a_check_and_a_refuted_control():
    verdicts = pd.read_csv(REFERENCE / "verdicts.csv")
    checks = verdicts.query("role == 'check'")
    controls = verdicts.query("role == 'control' and verdict == 'refuted'")
    assert checks["claim"].nunique() == 24
    assert set(controls["claim"]) == set(checks["claim"])
    assert checks.query("form == 'corrected' and verdict == 'refuted'").empty


@pytest.mark.parametrize("name", ["consistency", "regularity"])
def test_the_stored_rows_give_the_stored_verdicts(name, capsys):
    assert not cv.open_results(REFERENCE / name).damaged
    assert main(["table", str(REFERENCE / name), "--verdicts", "--format", "csv"]) == 0
    assert capsys.readouterr().out == (REFERENCE / name / "verdicts.csv").read_text()


def test_stored_replicates_are_computed_again(tmp_path):
    cell = {"manifold": "euclidean", "temperature": 0.5, "n": 64}
    study = "clsverify.experiments.consistency"
    fresh = cv.run_study(study, tmp_path / "again", replicates=2, seed=2027, **cell).current
    stored = cv.load_results(REFERENCE / "consistency").query("role == 'check'")
    both = fresh.merge(stored, on=[*cell, "replicate"])
    assert len(both) == 2
    for column, tolerance in (("loglik_true", 1e-9), ("loglik_fit", 1e-3), ("gamma_lower", 0.02)):
        assert list(both[f"{column}_x"]) == pytest.approx(list(both[f"{column}_y"]), rel=tolerance)
