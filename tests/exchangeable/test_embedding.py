"""Embeddings against risks and optima that are worked out in plain NumPy."""

import jax
import jax.numpy as jnp
import networkx
import numpy as np
import optax
import pytest
from scipy import optimize, special

import clsverify as cv

VECTORS = np.cos(np.outer(np.arange(150), [1.0, 2.3, 0.7]))


def plain_risk(vectors, linked, unlinked, signs=1):
    scores = (vectors * signs) @ vectors.T
    value = (linked * np.logaddexp(0, -scores) + unlinked * np.logaddexp(0, scores)).sum() / 2
    return value, ((linked + unlinked) * special.expit(scores) - linked) @ vectors * signs


@pytest.mark.parametrize(
    ("sampler", "graph"),
    [
        (cv.UniformVertices(7), networkx.karate_club_graph()),
        # One subsample far larger than the rest makes the minibatch a list of pairs.
        (cv.Neighbourhood(1), networkx.wheel_graph(150)),
    ],
    ids=["blocks", "list"],
)
def test_a_minibatch_is_the_loss_on_its_subsamples(sampler, graph):
    matrix, count = networkx.to_numpy_array(graph, weight=None), 200
    together = np.zeros_like(matrix)
    for vertices, _ in sampler.sample_many(graph, count=count, seed=4):
        together[np.ix_(vertices, vertices)] += (1 - np.eye(len(vertices))) / count
    vectors, risk = VECTORS[: len(matrix)], cv.EmpiricalRisk(graph, sampler, negative_dims=1)
    value, gradient = risk.estimate(vectors, count=count, seed=4)
    (pairs,) = risk.minibatches.draw(count, np.random.default_rng(4)).pairs
    assert pairs.is_list() == isinstance(sampler, cv.Neighbourhood)
    expected = plain_risk(vectors, together * matrix, together * (1 - matrix), np.array([1, 1, -1]))
    assert value == pytest.approx(expected[0], rel=1e-4)
    np.testing.assert_allclose(gradient, expected[1], atol=1e-4)


def test_negative_samples_have_the_stated_mean():
    matrix = networkx.to_numpy_array(networkx.karate_club_graph(), weight=None)
    linked, noise = 40 * matrix / 78, matrix.sum(axis=1) ** 0.75
    unlinked = np.outer(linked.sum(axis=1) * 3 / 2, noise / noise.sum()) * (1 - np.eye(34))
    risk = cv.EmpiricalRisk(matrix, cv.UniformEdges(40), negatives=3)
    drawn = np.array([risk.estimate(VECTORS[:34], count=4, seed=seed)[1] for seed in range(600)])
    errors = drawn.mean(axis=0) - plain_risk(VECTORS[:34], linked, unlinked + unlinked.T)[1]
    assert np.abs(errors / drawn.std(axis=0) * np.sqrt(600)).max() < 4.5


def test_training_finds_the_minimiser_of_an_indefinite_risk():
    graph, signs = cv.BlockModel.balanced(0.4, 0.8).sample(160, seed=0).adjacency, np.array([1, -1])
    found = cv.embed(graph, cv.UniformVertices(40), 2, negative_dims=1, batch=16)

    def risk(flat):
        value, gradient = plain_risk(flat.reshape(-1, 2), graph, 1 - graph - np.eye(160), signs)
        return value, gradient.ravel()

    start = np.random.default_rng(0).normal(0, 0.1, 320)
    best = optimize.minimize(risk, start, jac=True, method="L-BFGS-B").x.reshape(-1, 2)
    assert np.sqrt(np.mean((found.gram() - (best * signs) @ best.T) ** 2)) < 0.15
    assert found.scores([[0, 1], [5, 3]]) == pytest.approx(found.gram()[[0, 5], [1, 3]])


def test_own_loss_and_optimizer():
    graph, blocks, _ = cv.BlockModel.balanced(0.8, 0.2).sample(100, seed=0)
    found = cv.embed(
        graph,
        cv.UniformVertices(40),
        2,
        loss=lambda scores, target: jnp.square(scores - target),
        optimizer=optax.sgd(0.01),
    )
    same = np.equal.outer(blocks, blocks)
    assert (found.gram()[same].mean(), found.gram()[~same].mean()) == pytest.approx(
        (0.8, 0.2), abs=0.04
    )


def test_node2vec_predicts_the_labels_it_was_not_given():
    graph, blocks, _ = cv.BlockModel.balanced(0.25, 0.01, blocks=3).sample(150, seed=0)
    labels = np.where(np.arange(150) < 30, blocks, np.nan)
    first, again = (cv.node2vec(graph, 8, q=0.5, labels=labels, steps=60) for _ in range(2))
    assert np.mean(first.predict().argmax(axis=1)[30:] == blocks[30:]) > 0.95
    assert first.losses[-5:].mean() < 0.9 * first.losses[0]
    assert (first.vectors == again.vectors).all()


def test_own_predictor_regresses():
    graph, latents, _ = cv.Graphon(np.multiply).sample(100, seed=0)
    predictor = cv.Predictor(
        (np.zeros(2), 0.0), lambda line, x: x @ line[0] + line[1], lambda y, truth: (y - truth) ** 2
    )
    labels = np.where(np.arange(100) < 50, latents, np.nan)
    found = cv.embed(
        graph, cv.UniformVertices(40), 2, negative_dims=1, labels=labels, predictor=predictor
    )
    assert np.corrcoef(found.predict()[50:], latents[50:])[0, 1] > 0.7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sampler": "walk"}, "must be a Subsampler"),
        ({"graph": np.zeros((5, 5))}, "no edges"),
        ({"dim": 2, "negative_dims": 3}, "dim must be"),
        ({"negatives": -1}, "negatives"),
        ({"labels": [0, 1]}, "5 numbers"),
        ({"labels": [0, 1, -1, 0, 1]}, "NaN means unknown"),
        ({"labels": [0, 1, 2, 0, 1], "predictor": cv.Predictor.linear(16, 2)}, "2 classes"),
        ({"predictor": cv.Predictor.linear(16, 2)}, "needs labels"),
        ({"learning_rate": 0.1, "optimizer": optax.sgd(0.1)}, "not both"),
        ({"learning_rate": 1e30, "steps": 5}, "diverged"),
        ({"sampler": cv.UniformVertices(1), "steps": 5}, "no subsample held an edge"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(cv.InputError, match=message):
        cv.embed(**{"graph": networkx.path_graph(5), "sampler": cv.UniformVertices(3)} | options)


def test_training_works_under_strict_promotion():
    graph = cv.BlockModel.balanced(0.8, 0.2).sample(20, seed=0).adjacency
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        found = cv.embed(graph, cv.UniformVertices(5), 2, steps=20, labels=np.arange(20) % 2)
        assert found.predict().shape == (20, 2)
    assert found.losses[-5:].mean() < found.losses[:5].mean()
