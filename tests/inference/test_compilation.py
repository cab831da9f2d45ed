"""Compiled code on disk, the fused path's fallback, and callers with strict JAX settings."""

import os
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.stages import Lowered
from reference import draw

import clsverify as cv
from clsverify._jax import executables, fusion
from clsverify._jax.fusion import native
from clsverify._jax.precision import float64
from clsverify._jax.settings import configure_jax
from clsverify.models.pairs import _logits

X = np.random.default_rng(0).random((5, 2))
FLAT, LINK = cv.Euclidean(2, 3.0), cv.Logistic(1.0, 0.5)
EXPECTED = 1 - np.linalg.norm(X, axis=1)


@pytest.fixture
def compiled(tmp_path, monkeypatch):
    """An empty cache, and the options of each compilation that succeeds."""
    monkeypatch.setattr(executables, "_folder", lambda: tmp_path)
    compile_now, done = Lowered.compile, []

    def counted(self, options):
        executable = compile_now(self, options)
        done.append(options)
        return executable

    monkeypatch.setattr(Lowered, "compile", counted)
    return done


@float64
def in_a_new_process(link=LINK):
    """Nothing of an earlier call is left in memory."""
    return native(_logits._function)(FLAT, link, X, 0 * X)


def test_code_is_reused_and_a_truncated_entry_is_mended(compiled, tmp_path):
    for _ in range(2):
        np.testing.assert_allclose(in_a_new_process(), EXPECTED)
    assert len(compiled) == 1
    for entry in tmp_path.iterdir():
        entry.write_bytes(entry.read_bytes()[:-20])
    for _ in range(2):
        np.testing.assert_allclose(in_a_new_process(), EXPECTED)
    assert len(compiled) == 2


def test_a_users_edit_is_never_served_old_code(compiled, monkeypatch):
    for factor in (2, 3, 2):

        class Mine(cv.Link):
            def logit(self, distance, factor=factor):
                return factor * (1 - distance)

        np.testing.assert_allclose(in_a_new_process(Mine(1.0, 0.5)), factor * EXPECTED)
    assert len(compiled) == 2
    in_a_new_process()
    monkeypatch.setattr(cv.Logistic, "logit", lambda self, distance: 5 * (1 - distance))
    np.testing.assert_allclose(in_a_new_process(), 5 * EXPECTED)


def test_a_change_inside_a_users_large_table_is_seen(compiled):
    table = np.zeros(5000, np.float32)
    for value in (1, 2):
        table = table.copy()
        table[2500] = value
        assert native(lambda x, table=table: (x * table).sum())(np.float32(1)) == value


def test_a_cache_that_cannot_be_written_is_no_error(compiled, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(executables, "_folder", lambda: tmp_path / "file" / "cache")
    np.testing.assert_allclose(in_a_new_process(), EXPECTED)


@pytest.mark.parametrize("lost", ["option", "attribute"])
def test_without_the_fused_path_plain_jit_takes_over(lost, compiled, monkeypatch):
    if lost == "option":
        monkeypatch.setattr(fusion, "_ONE_FUNCTION", {"xla_renamed_option": True})
    else:
        monkeypatch.setitem(sys.modules, "jax.experimental.xla_metadata", None)
    np.testing.assert_allclose(in_a_new_process(), EXPECTED)
    assert compiled == [{}]


def test_a_file_of_xla_flags_is_left_alone(tmp_path, monkeypatch):
    flags = tmp_path / "flags"
    flags.write_text("--xla_cpu_enable_fast_math=false")
    monkeypatch.setattr(os, "environ", {"XLA_FLAGS": str(flags)})
    configure_jax()
    assert os.environ["XLA_FLAGS"] == str(flags)
    assert "fast_math" in repr(executables._machine.__wrapped__())


def test_strict_promotion_is_no_obstacle_and_every_search_is_one_function():
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        for name, link in (("hyperbolic", "logistic"), ("sphere", "bounded")):
            space, (x, adjacency) = draw(name, link=link, temperature=2)
            fit = cv.fit(adjacency, space, effort=1.1 if name == "hyperbolic" else 0)
            assert fit.loglik > cv.log_likelihood(space, adjacency, x)
            assert min(cv.kl_divergence(space, x, fit.positions), cv.kl_null(space, x)) > 0
            bracket = cv.sup_deviation(adjacency - cv.edge_probabilities(space, x), space)
            assert 0 < bracket.lower <= bracket.upper
        space = cv.LatentSpace.standard(
            "euclidean", n=1700, temperature=0.25, radius=40, threshold=3
        )
        x, adjacency = cv.simulate(space, n=1700, sparse=True)
        fit = cv.fit(adjacency, space, start=x, effort=0)
        assert fit.loglik > cv.log_likelihood(space, adjacency, x)
    driver = sys.modules["clsverify.inference.mle.driver"]
    for function in (driver._loop, driver._value_and_gradient, driver._advance):
        strict = [code for key, code in function._executables.items() if "strict" in key[-1]]
        assert strict and all("xla_cpu_small_call" in code.as_text() for code in strict)


@float64
def test_the_functions_that_only_users_call_can_be_inline_too():
    names = "acos asin asinh atan atanh ceil expm1 floor round sign square tan"

    def everything(x, xp=jnp):
        terms = [getattr(xp, name)(x) for name in names.split()]
        return sum(terms) + xp.acosh(1 + x) + x.max(axis=0) + x.min(axis=1)[:, None]

    x = np.random.default_rng(0).random((128, 128))
    assert fusion._is_inline(jax.make_jaxpr(everything)(x).jaxpr)
    np.testing.assert_allclose(native(everything)(x), everything(x, np), rtol=1e-12)
