"""Estimators of edge probabilities, sparse cells and failed searches in the main study."""

import functools
import io
import tracemalloc
import types

import numpy as np
import pandas as pd
import pytest
from clsverify.experiments.consistency import Parameters, cost, notes, replicate
from clsverify.experiments.consistency.shortfalls import SHORTFALLS
from scipy import sparse
from scipy.special import rel_entr, xlogy

import clsverify as cv
from clsverify.cli import main


@functools.cache
def named(function):
    cv.register("estimator", name := f"own_{id(function)}", function)
    return name


def row(estimator, seed=1, **keys):
    name = estimator if isinstance(estimator, str) else named(estimator)
    return replicate(Parameters(**{"n": 150, "gamma": "none", "estimator": name} | keys), seed)


@pytest.mark.parametrize("name", ["usvt", "ase"])
def test_probabilities_are_scored_as_plain_numpy_scores_them(name):
    values, drawn, saved = row(name)
    space, upper = cv.LatentSpace.standard("euclidean", n=150), np.triu_indices(150, 1)
    p = cv.edge_probabilities(space, saved["true_positions"])[upper]
    q = np.asarray(cv.resolve("estimator", name)(saved["adjacency"], space).probabilities)[upper]
    g = saved["adjacency"][upper]
    kl = rel_entr(p, q) + rel_entr(1 - p, 1 - q)
    expected = {
        "loglik_fit": np.mean(xlogy(g, q) + xlogy(~g, 1 - q)),
        "gain": np.sum(xlogy(g, q / p) + xlogy(~g, (1 - q) / (1 - p))) / 150,
        "kl_gap": kl.mean(),
        "kl_per_edge": kl.sum() / g.sum(),
        "kl_relative": kl.mean() / values["kl_null"],
        "mean_degree_observed": saved["adjacency"].sum(axis=1).mean(),
    }
    assert {key: values[key] for key in expected} == pytest.approx(expected)
    assert values["position_error"] is None and not drawn
    assert row("mle").values["kl_gap"] < values["kl_gap"] < 0.3 * values["kl_null"]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda matrix: matrix,
        lambda matrix: matrix.tolist(),
        sparse.coo_array,
        pd.DataFrame,
        lambda matrix: types.SimpleNamespace(probabilities=matrix),
        lambda matrix: types.SimpleNamespace(probabilities=lambda: matrix),
    ],
)
def test_the_fitted_probabilities_score_as_the_fitted_positions_do(wrap):
    def own(graph, space, seed):
        return wrap(
            cv.edge_probabilities(space, cv.spectral_fit(graph, space, seed=seed).positions)
        )

    found, expected = row(own, n=64).values, row("spectral", n=64).values
    for name in ("loglik_fit", "kl_gap"):
        assert found[name] == pytest.approx(expected[name], rel=1e-8)


def test_certainty_has_an_infinite_divergence_and_says_so():
    with pytest.warns(UserWarning, match="clip"):
        values = row(lambda graph, space, seed: graph).values
    assert (values["loglik_fit"], values["kl_gap"]) == (0, np.inf)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (np.full((150, 150), 1.5), "between 0 and 1, but one is 1.5"),
        (np.full((150, 150), np.nan), "but one is nan"),
        (np.tri(150), "symmetric"),
        (np.zeros((150, 3)), r"positions of shape \(150, 2\), or edge probabilities"),
    ],
)
def test_a_wrong_estimate_fails_its_replicate_with_the_cause(result, message):
    with pytest.raises((ValueError, cv.InputError), match=message):
        row(lambda graph, space, seed: result)


def test_the_position_error_of_a_reflected_truth_with_one_moved_node():
    truth = row("none").replay_arrays["true_positions"]
    moved = truth * [1, -1]
    moved[0] /= 2
    error = row(lambda graph, space, seed: moved).values["position_error"]
    assert error == pytest.approx(np.linalg.norm(truth[0]) / 2 / 150, rel=0.01)


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    out = tmp_path_factory.mktemp("compared")
    keys = {"n": [40, 64], "estimator": ["mle", "spectral", "usvt"], "gamma": "none"}
    study = "clsverify.experiments.consistency"
    cv.run_study(study, out, temperature=0.1, replicates=3, workers=0, **keys)
    return out


def test_estimators_share_one_figure(compared):
    report = cv.write_report(compared)
    assert report.problems == []
    assert [p.stem for p in report.pictures] == ["kl_gap", "positions", "positions-2"]
    drawn = pd.read_csv(compared / "figures" / "kl_gap.csv")
    assert set(drawn.query("series == 'kl_gap'")["estimator"]) == {"mle", "spectral", "usvt"}
    assert set(drawn["replicates"]) == {3}


def test_fits_below_the_truth_are_counted_with_or_without_the_newer_columns(compared):
    rows = cv.load_results(compared).query("estimator != 'usvt'")
    below = rows.query("loglik_fit < loglik_true")
    assert len(below) and set(below["estimator"]) == {"spectral"}
    for table in (rows, rows.drop(columns=["gain", "estimate"])):
        mle, spectral = notes(table)
        assert "0 of 6" in mle and f"{len(below)} of 6" in spectral
        cells = SHORTFALLS.make(table)
        assert cells["below_truth"].sum() == len(below)
        assert cells["min_gain"].min() == pytest.approx(rows["gain"].min())


@pytest.mark.parametrize("where", [[], ["--where", "estimator=usvt"]])
def test_paired_differences_and_their_errors(compared, capsys, where):
    words = ["table", str(compared), "--paired", "estimator=mle", "--format", "csv", *where]
    assert main(words) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    wide = cv.load_results(compared).pivot(
        index=["n", "replicate"], columns="estimator", values="kl_gap"
    )
    expected = (wide["usvt"] - wide["mle"]).groupby("n").agg(["mean", "sem"])
    found = table.query("estimator == 'usvt'")[["kl_gap", "kl_gap_se"]]
    np.testing.assert_allclose(found, expected)
    assert "mle" not in set(table["estimator"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["n=40"], "needs a method key"),
        (["estimator"], "write KEY=VALUE"),
        (["estimater=mle"], "unknown key"),
        (["estimator=ase"], "no row has estimator=ase"),
        (["estimator=mle,usvt"], "one value"),
        (["gamma=none"], "nothing to compare"),
        (["estimator=mle", "--rates"], "leave it out"),
    ],
)
def test_rows_that_cannot_be_paired_are_refused(compared, capsys, words, message):
    assert main(["table", str(compared), "--paired", *words]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("estimator", ["random", "ase"])
def test_a_sparse_cell_holds_no_square_array(estimator):
    keys = {"mean_degree": 8.0, "temperature": 0.25}
    row(estimator, **keys)  # Compiles.
    tracemalloc.start()
    values, _, saved = row(estimator, n=4000, **keys)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000**2 and sparse.issparse(saved["adjacency"])
    assert values["mean_degree_observed"] == pytest.approx(8, rel=0.05)
    assert cost(Parameters(n=2_000_000, gamma="none", **keys)).bytes < 2_000_000 * 20_000


def test_a_sparse_cell_has_one_graph_and_gives_it_to_users_as_an_array():
    seen = []

    def plain(graph, space, seed):
        seen.append(graph)
        return np.zeros((graph.shape[0], 2))

    def careless(graph, space, seed):
        seen.append(graph.copy())
        graph.data[:] = False
        return np.zeros((graph.shape[0], 2))

    careless.accepts_sparse = True
    first, second = row(plain, mean_degree=6.0), row(careless, mean_degree=6.0, gamma="saturated")
    assert seen[0].dtype == bool and not seen[0].flags.writeable
    assert np.array_equal(seen[0], seen[1].toarray())
    assert first.values["loglik_fit"] == second.values["loglik_fit"]
    dense, lean = (
        cost(Parameters(n=60_000, mean_degree=6.0, gamma="none", estimator=named(f))).bytes
        for f in (plain, careless)
    )
    assert dense - lean == 60_000**2


def test_a_dense_model_that_would_not_fit_in_memory_is_refused():
    with pytest.raises(cv.InputError, match="with mean_degree it can be larger"):
        Parameters(n=100_000, gamma="none")
