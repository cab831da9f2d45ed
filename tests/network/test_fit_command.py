"""`clsverify fit`, its folder, and the sweep that it sets up."""

import json
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import clsverify as cv
from clsverify.cli import main

ODD = {0: "007", 1: "7", 2: "<script>$x^$", 3: "=1+1", 4: "Lee, Zoë", 33: "灿圾"}


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    path = tmp_path_factory.mktemp("club") / "club.csv"
    graph = nx.relabel_nodes(nx.karate_club_graph(), lambda node: ODD.get(node, f"n{node}"))
    nx.to_pandas_edgelist(graph).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def folder(club):
    pairs, out = club.with_name("pairs.csv"), club.with_name("out")
    pairs.write_text("who,whom\n007,7\n7,n32\n")
    words = ["--bootstrap=3", "--iterations=100", f"--predict={pairs}", f"--out={out}"]
    assert main(["fit", str(club), *words]) == 0
    return out


def test_the_files_describe_one_model(folder):
    record = json.loads((folder / "fit.json").read_text())
    assert (record["nodes"], record["edges"], record["manifold"]) == (34, 78, "euclidean")
    assert record["bootstrap"]["replicates"] == len(pd.read_csv(folder / "bootstrap.csv")) == 3
    x = pd.read_csv(folder / "positions.csv", dtype={"node": str}, index_col="node")
    assert list(x) == ["x1", "x2"]
    assert {"007", "7", "'=1+1", "Lee, Zoë"} <= set(x.index)
    logit = record["threshold"] - np.linalg.norm(x.loc["007"] - x.loc["7"])
    predicted = pd.read_csv(folder / "predictions.csv")
    assert predicted["plug_in"][0] == pytest.approx(1 / (1 + np.exp(-logit)))
    assert list(predicted["observed"]) == [1, 0]
    fit = cv.load_fit(folder)
    # A stored fit draws the same posterior again.
    assert fit.probabilities([("007", "7")]) == pytest.approx(predicted["probability"][0], rel=1e-9)
    assert "=1+1" in fit.network.names
    exact = cv.log_likelihood(fit.space, fit.network.adjacency, x.to_numpy())
    assert exact == pytest.approx(record["loglik"])


def test_the_fit_is_the_truth_of_a_sweep(folder, tmp_path, capsys):
    words = ["experiment=fitted", "--config-dir", str(folder / "conf"), "workers=0", "report=false"]
    assert main(["run", *words, "--dry-run", f"out={tmp_path}"]) == 0
    fit = cv.load_fit(folder)
    study = folder / "conf" / "experiment" / "fitted.yaml"
    study.write_text(study.read_text().partition("blocks:")[0])
    assert main(["run", *words, f"out={tmp_path}", "n=34", "replicates=1", "gamma=none"]) == 0
    row = cv.load_results(tmp_path).iloc[0]
    assert row["kl_null"] == pytest.approx(cv.kl_null(fit.space, fit.positions))


def test_a_fit_never_replaces_a_users_file(club, tmp_path, capsys):
    (tmp_path / "positions.csv").write_text("mine")
    assert main(["fit", str(club), f"--out={tmp_path}"]) == 2
    assert "no earlier fit" in capsys.readouterr().err
    assert (tmp_path / "positions.csv").read_text() == "mine"


def test_other_options_get_a_folder_and_a_sweep_of_their_own(club, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    written = []
    for seed in (0, 1, 0):
        assert (
            main(
                [
                    "fit",
                    str(club),
                    "--bootstrap=0",
                    "--iterations=0",
                    "--effort=0.1",
                    f"--seed={seed}",
                ]
            )
            == 0
        )
        written.append((tmp_path / "results" / "club-euclidean" / "fit.json").read_bytes())
    seeds = {path.name: cv.load_fit(path).seed for path in tmp_path.glob("results/*")}
    assert seeds == {"club-euclidean": 0, "club-euclidean-2": 1}
    assert written[0] == written[2]
    assert len(set(re.findall(r"Sweep: .* out=(.*)", capsys.readouterr().out))) == 2


@pytest.mark.parametrize(
    ("first", "cause"), [("x,y", "'x', outside the largest"), ("8,9", "line 1.*named '8'")]
)
def test_a_first_pair_is_not_lost_as_a_header(tmp_path, monkeypatch, capsys, first, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "edges.csv").write_text("a,b\nb,c\nx,y\n")
    (tmp_path / "pairs.csv").write_text(f"{first}\na,c\n")
    assert main(["fit", "edges.csv", "--largest-component", "--predict=pairs.csv"]) == 2
    assert re.search(cause, capsys.readouterr().err)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--dim=two"], "--dim takes"),
        (["--bootstrap=-1"], "--bootstrap must"),
        (["--manifold=torus"], "unknown manifold"),
        (["--iterations=-1"], "iterations, unless 0, must"),
        (["--link=cubic"], "unknown link"),
        (["--seed=-1"], "seed must"),
        (["--predict=absent.csv"], "No such file"),
        (["--missing=pairs.csv"], "line 2: the network has no node named 'nobody'"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(club, tmp_path, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pairs.csv").write_text("7,007\n7,nobody\n")
    assert main(["fit", str(club), *words]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "results").exists()
