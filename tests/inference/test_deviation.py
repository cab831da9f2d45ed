import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import MANIFOLDS, draw, dyads
from scipy import optimize, sparse

import clsverify as cv
from clsverify.inference.deviation import annealer, certificate, sparse_cut

MAXCUT = Path(__file__).parents[3] / "shared" / "data" / "maxcut"


def residual_of(name, n=64, seed=0, **options):
    space, (x, adjacency) = draw(name, n, seed, **options)
    return space, adjacency - cv.edge_probabilities(space, x)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.integers(2, 16),
    st.floats(-2, 1),
    st.integers(0, 99),
    st.sampled_from(["both", "above", "below"]),
)
def test_on_the_sphere_the_witness_attains_the_brute_force_value(n, power, seed, side):
    space, residual = residual_of("sphere", n, seed, temperature=10**power)
    signs = np.array(list(itertools.product([-1, 1], repeat=n)))
    values = space.logit_bound * ((signs @ residual) * signs).sum(axis=1) / (n * (n - 1))
    exact = {"both": np.abs(values), "above": values, "below": -values}[side].max()
    bracket = cv.sup_deviation(residual, space, side=side)
    assert bracket.lower == pytest.approx(exact, rel=1e-6)
    assert bracket.lower <= bracket.upper <= bracket.trivial


@pytest.mark.parametrize("name", MANIFOLDS)
@pytest.mark.parametrize(
    "options", [{}, {"link": "bounded"}, {"threshold": 1.0}, {"temperature": 1e-3}], ids=str
)
def test_the_lower_end_is_its_witness_and_a_longer_search_stays_below_the_upper(name, options):
    space, residual = residual_of(name, **options)
    bracket = cv.sup_deviation(residual, space)
    assert reference.in_domain(space, bracket.witness)
    assert abs(reference.deviation(space, residual, bracket.witness)) == pytest.approx(
        bracket.lower, rel=1e-6
    )
    longer = cv.sup_deviation(residual, space, seed=1, effort=3, certify=False)
    assert 0.97 * longer.lower <= bracket.lower and longer.lower <= bracket.upper
    assert longer.upper == pytest.approx(space.logit_bound * np.abs(dyads(residual)).mean())


@pytest.mark.parametrize("name", MANIFOLDS)
@pytest.mark.parametrize("link", ["logistic", "bounded"])
def test_an_outside_optimiser_stays_inside_the_bracket_where_it_is_tight(name, link):
    # Equal weights make the certificate exact for spread-out points, so a wrong κ would show.
    space, n = cv.LatentSpace.standard(name, n=20, link=link), 12
    weights, rng = np.ones((n, n)), np.random.default_rng(0)
    bracket = cv.sup_deviation(weights, space, side="below")

    def value(flat):
        x = flat.reshape(n, 2)
        reach = np.linalg.norm(x, axis=1, keepdims=True) / space.manifold.radius
        return reference.deviation(
            space, weights, x if name == "sphere" else x / np.maximum(reach, 1)
        )

    found = -optimize.minimize(value, 9 * rng.standard_normal(2 * n), options={"maxiter": 40}).fun
    assert max(found, bracket.lower) <= bracket.upper < found + 0.25 * space.logit_bound


def test_a_wrong_eigenvalue_estimate_cannot_lower_the_certificate():
    matrix = residual_of("sphere")[1]
    top = np.linalg.eigvalsh(matrix - np.eye(64))[-1]
    assert top <= certificate._proven_excess(matrix, 1.0, -np.ones(64), guess=-5.0)


@pytest.mark.parametrize(
    ("name", "ratio"), [("sphere", 1.30), ("euclidean", 1.55), ("hyperbolic", 1.90)]
)
def test_the_bracket_is_narrow(name, ratio):
    space, residual = residual_of(name, 512)
    bracket = cv.sup_deviation(residual, space)
    assert bracket.certificate == "semidefinite" and 1 < bracket.upper / bracket.lower < ratio


def test_a_very_sparse_residual_is_solved_exactly():
    space, residual = cv.LatentSpace.standard("hyperbolic", n=512), np.zeros((512, 512))
    residual[np.arange(0, 40, 2), np.arange(1, 40, 2)] = np.resize([0.5, -1e-3], 20)
    bracket = cv.sup_deviation(residual + residual.T, space)
    assert bracket.lower == pytest.approx(bracket.trivial, rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_the_cut_of_a_long_lattice_is_that_of_the_transfer_matrix(seed):
    width, length, rng = 7, 90, np.random.default_rng(seed)
    along, across = rng.choice([-1.0, 1.0], (2, length, width))
    spins = np.array(list(itertools.product([-1, 1], repeat=width)))
    best = np.zeros(len(spins))
    for row in range(length):
        if row:
            best = (best[:, None] + (spins * along[row]) @ spins.T).max(axis=0)
        best += (spins[:, 1:] * spins[:, :-1]) @ across[row, 1:]
    n = width * length
    nodes, weights = np.arange(n).reshape(length, width), np.zeros((n, n))
    weights[nodes[1:], nodes[:-1]] = along[1:]
    weights[nodes[:, 1:], nodes[:, :-1]] = across[:, 1:]
    space = cv.LatentSpace.standard("sphere", n=n)
    found = cv.sup_deviation(weights + weights.T, space, side="above", certify=False)
    assert found.lower * n * (n - 1) / 2 / space.logit_bound == pytest.approx(best.max())


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999))
def test_partition_crossover_finds_the_best_of_all_mixtures(seed):
    rng = np.random.default_rng(seed)
    weights = np.triu(rng.standard_normal((10, 10)) * (rng.random((10, 10)) < 0.3), 1)
    first, second = rng.choice([-1.0, 1.0], (2, 10))
    # A mixture changes all of a connected set of differing nodes, or none.
    every = np.array(list(itertools.product([False, True], repeat=10)))
    values = []
    for side in (first != second, first == second):
        p, q = np.nonzero(weights * np.outer(side, side))
        flips = every[~every[:, ~side].any(axis=1) & (every[:, p] == every[:, q]).all(axis=1)]
        values += [signs @ weights @ signs for signs in np.where(flips, -first, first)]
    child = sparse_cut.partition_crossover(sparse.coo_array(weights), first, second)
    assert child @ weights @ child == pytest.approx(max(values))


def test_few_sizes_are_compiled_and_none_is_padded_much():
    sizes = np.array([annealer.padded_size(n) for n in range(2, 16_385)])
    assert len(set(sizes)) == 24
    assert (sizes >= np.arange(2, 16_385)).all()
    assert (sizes[511:] < 1.25 * np.arange(513, 16_385)).all()


@pytest.mark.parametrize("size", [0, 1e-200, 1e200])
def test_the_bracket_scales_with_the_residual_and_ignores_its_diagonal(size):
    space, residual = residual_of("euclidean")
    plain = cv.sup_deviation(residual, space)
    scaled = cv.sup_deviation(size * (residual + 1e6 * np.eye(64)), space)
    assert scaled[:2] == pytest.approx((size * plain.lower, size * plain.upper), rel=0.01, abs=0)


def test_a_manifold_without_kappa_gets_the_trivial_bound():
    class Modest(cv.Euclidean):
        def kappa(self):
            return None

    _, residual = residual_of("euclidean")
    bracket = cv.sup_deviation(residual, cv.LatentSpace.standard(Modest, n=64))
    assert (bracket.certificate, bracket.upper) == ("trivial", bracket.trivial)


@pytest.mark.skipif(not MAXCUT.exists(), reason="the Biq Mac and Gset instances are not here")
def test_published_cuts_and_semidefinite_bounds_are_reached():
    known = pd.read_csv(MAXCUT / "known.tsv", sep="\t")
    for file, cut, status, relaxation in known[known.file != "G27.txt"].itertuples(index=False):
        n = int((MAXCUT / file).read_text().split()[0])
        first, second, weight = np.loadtxt(MAXCUT / file, int, skiprows=1).T
        weights = np.zeros((n, n))
        weights[first - 1, second - 1] = weights[second - 1, first - 1] = weight
        space = cv.LatentSpace.standard("sphere", n=n)
        ends = np.array(cv.sup_deviation(weights, space, side="below")[:2])
        found, bound = (ends * n * (n - 1) / 2 / space.logit_bound + weight.sum()) / 2
        assert round(found) >= cut * (1 if status == "proven optimum" else 0.995)
        assert 1 - 1e-6 <= bound / relaxation <= 1.005
