"""How hypotheses, rivals, controls and failures turn a rule's finding into a verdict."""

import numpy as np
import pandas as pd
import pytest

import clsverify as cv
from clsverify.report.scoreboard import controls_text, scoreboard, scores


def study_rows(control=1.0, failures=0):
    rows = pd.DataFrame(
        {
            "role": ["check"] * 40 + ["control"],
            "kind": ["a"] * 20 + ["b"] * 20 + ["c"],
            "seed": 0,
            "replicate": range(41),
            "y": [0.0] * 40 + [control],
            "converged": [False] + [True] * 40,
            "status": "ok",
        }
    )
    rows.loc[20 : 19 + failures, ["status", "y"]] = "failed", np.nan
    return rows


CHECK = cv.Check("claim", "zero", "y is zero.", cv.identity_rule("y"), control=True)


def test_each_case_is_judged_alone_and_unconverged_rows_are_named():
    verdicts = cv.judge(study_rows(), [CHECK])
    assert verdicts[["case", "role", "verdict"]].to_numpy().tolist() == [
        ["kind=a", "check", "supported"],
        ["kind=b", "check", "supported"],
        ["kind=c", "control", "refuted"],
    ]
    assert "1 unconverged, included" in verdicts["evidence"][0]


@pytest.mark.parametrize(
    ("rows", "reason"), [(study_rows(control=0), "not refuted"), (study_rows()[:40], "not run")]
)
def test_a_check_without_a_refuted_control_is_inconclusive(rows, reason):
    checks = cv.judge(rows, [CHECK]).query("role == 'check'")
    assert set(checks["verdict"]) == {"inconclusive"}
    assert checks["evidence"].str.endswith(reason).all()


@pytest.mark.parametrize(("failures", "verdict"), [(1, "supported"), (2, "inconclusive")])
def test_failures_are_counted_and_many_void_a_verdict(failures, verdict):
    line = cv.judge(study_rows(failures=failures), [CHECK]).iloc[1]
    assert line["verdict"] == verdict
    assert f"{failures} of 20 replicates failed" in line["evidence"]


def verdicts_of(rows, **fields):
    return cv.judge(rows, [CHECK._replace(**fields)]).query("role == 'check'")["verdict"].tolist()


def test_a_refutation_needs_no_control():
    assert verdicts_of(study_rows()[:40].assign(y=1.0)) == ["refuted", "refuted"]


@pytest.mark.parametrize("y", [0.0, 1.0])
@pytest.mark.parametrize(
    ("condition", "verdict"),
    [
        ("kind == 'b'", "not applicable"),
        ("replicate != 3", "not applicable"),
        ("absent > 0", "inconclusive"),
        (lambda rows: rows["absent"], "inconclusive"),
        (np.nan, "inconclusive"),
    ],
)
def test_a_case_outside_the_hypotheses_neither_supports_nor_refutes(condition, verdict, y):
    rows = study_rows().assign(y=lambda rows: rows["y"] + y)
    line = cv.judge(rows, [CHECK._replace(hypotheses={"all is well": condition})]).iloc[0]
    assert line["verdict"] == verdict
    assert "all is well" in line["evidence"] and "largest error" in line["evidence"]


@pytest.mark.parametrize(
    ("rival", "control", "verdict"),
    [
        (0.5, False, "vacuous"),
        (0.5, True, "vacuous"),
        (1.5, False, "inconclusive"),
        (1.5, True, "inconclusive"),
        (3, False, "supported"),
        (3, True, "supported"),
        ("absent", False, "inconclusive"),
    ],
)
def test_support_needs_a_rival_on_the_same_rows_to_fail(rival, control, verdict):
    rivals = [cv.Rival("a guess", {"y": rival}, control)]
    rule = cv.at_most_rule("y", 1, allowed=2)
    assert verdicts_of(study_rows(), rule=rule, control=None, rivals=rivals) == [verdict] * 2


def test_a_control_that_serves_many_cases_and_checks_is_counted_once():
    rivals = [cv.Rival("a guess", {"y": 1}, control=True)]
    verdicts = cv.judge(study_rows(), [CHECK._replace(rivals=rivals), CHECK._replace(name="again")])
    assert controls_text([verdicts]) == "Distinct controls: 2, refuted in 4 of their 4 uses."


def series(lost_sizes):
    n = np.repeat([16, 32, 64, 128], [40, 40, 40, 2])
    rows = pd.DataFrame({"role": "check", "n": n, "seed": 0, "replicate": 0, "y": n**-0.5})
    lost = rows["n"].isin(lost_sizes)
    return rows.assign(y=rows["y"].mask(lost), status=np.where(lost, "failed", "ok"))


@pytest.mark.parametrize("where", [True, "n > 0", "y > 0", lambda rows: rows["y"] > 0])
def test_losing_the_largest_size_voids_a_verdict_however_the_rows_are_chosen(where):
    fields = {"rule": cv.slope_rule("y", (-0.6, -0.4)), "control": None, "where": where}
    assert verdicts_of(series([]), **fields) == ["supported"]
    assert verdicts_of(series([128]), **fields) == ["inconclusive"]


def test_a_check_is_left_out_of_results_that_lack_what_it_needs():
    assert verdicts_of(study_rows(), rule=cv.identity_rule("z"), needs=["z"]) == []


def test_algebra_is_shown_apart():
    checks = [CHECK._replace(name="sum", kind="algebra"), CHECK]
    evidence, apart = scoreboard(scores(cv.judge(study_rows(), checks))).split("Not evidence")
    assert "zero" in evidence and "sum" not in evidence and "sum" in apart


@pytest.mark.parametrize("field", ["form", "kind"])
def test_a_misspelt_form_or_kind_is_refused(field):
    with pytest.raises(cv.InputError, match=f"{field} must be one of"):
        verdicts_of(study_rows(), **{field: "Algebra"})


def test_a_rule_may_unpack_a_finding_and_give_no_margin():
    def decide(rows):
        verdict, evidence = cv.mean_rule("y", (-1, 0.5)).decide(rows)
        return cv.Finding(verdict=verdict, evidence=evidence)

    check = cv.Check("claim", "own", "Low.", cv.Rule("Mine.", decide, ("kind",)))
    line = cv.judge(study_rows(), [check]).iloc[0]
    assert line["verdict"] == "supported" and np.isnan(line["margin"])
