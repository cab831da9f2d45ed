"""Embeddings by stochastic gradients, with minibatches from the sampler that defines the risk."""

import functools
from typing import Any, NamedTuple

import jax
import numpy as np
import optax

from .._utils.arguments import check_count, check_positive, generator
from .._utils.errors import InputError
from .laws.law import MAX_ENTRIES
from .minibatches import Minibatch, Minibatches
from .risk import EmpiricalRisk, Loss, Objective, Predictor, cross_entropy, signature
from .samplers.edges import RandomWalk
from .samplers.sampler import Subsampler

# The step size is applied apart from it, so that one compiled step serves every schedule.
_ADAM = optax.adam(1.0, b1=0.5, b2=0.99, eps=1e-12)
_MIN_VISITS = 256
"""The fewest vertices in a default minibatch, so that a small graph's steps are not all noise."""
_PILOT_SUBSAMPLES = 32
_START_WIDTH = 0.3
"""Over √dim. Products start near zero, and the vectors far enough from the saddle there."""
_RATE_SCALE = 2.5
"""Over √(dim·steps): Adam's steps then add up to vectors of a few units."""


class Embedding(NamedTuple):
    """What `embed` learnt.

    Attributes
    ----------
    vectors : numpy.ndarray
        (n, dim). Only their products mean anything: any rotation of them is as good.
    negative_dims : int
        How many of the last coordinates subtract in a product.
    losses : numpy.ndarray
        The risk on each step's minibatch, before that step.
    predictor : Predictor or None
        With its trained parameters, if there were labels.
    """

    vectors: np.ndarray
    negative_dims: int
    losses: np.ndarray
    predictor: Predictor | None = None

    def scores(self, pairs: Any) -> np.ndarray:
        """The inner products of these (m, 2) pairs of vertices."""
        first, second = np.asarray(pairs).T
        return np.einsum("ij,ij->i", self._signed()[first], self.vectors[second])

    def gram(self) -> np.ndarray:
        """All n×n inner products."""
        check_count("the number of entries, n²,", len(self.vectors) ** 2, most=MAX_ENTRIES)
        return self._signed() @ self.vectors.T

    def predict(self) -> np.ndarray:
        """The predictor's output for every vertex; by default, one logit for each class."""
        if self.predictor is None:
            raise InputError("this embedding was trained without labels")
        return np.asarray(self.predictor.apply(self.predictor.parameters, self.vectors), float)

    def _signed(self) -> np.ndarray:
        return self.vectors * signature(self.vectors.shape[1], self.negative_dims)


def embed(
    graph: Any,
    sampler: Subsampler,
    dim: int = 16,
    *,
    loss: Loss = cross_entropy,
    negatives: float | None = None,
    negative_dims: int = 0,
    labels: Any = None,
    predictor: Predictor | None = None,
    label_weight: float = 1.0,
    steps: int = 200,
    batch: int | None = None,
    learning_rate: float | None = None,
    optimizer: optax.GradientTransformation | None = None,
    seed: int = 0,
) -> Embedding:
    """Vectors that minimise the `EmpiricalRisk` of a sampler and a loss (Veitch et al., 2019).

    The work is in float32.

    Parameters
    ----------
    graph : array_like, sparse matrix or networkx graph
        The graph to embed.
    sampler : Subsampler
        Defines the risk, and draws the minibatches.
    dim : int
        The length of each vector.
    loss, negatives, negative_dims
        As for `EmpiricalRisk`.
    labels : array_like, optional
        For each vertex a class from 0 up, or any number for your own ``predictor``; NaN if unknown.
    predictor : Predictor, optional
        By default multinomial logistic regression.
    label_weight : float
        Each labelled vertex of a subsample adds this times the predictor's loss to the risk.
    steps : int
        The number of gradient steps.
    batch : int, optional
        The subsamples in a step: by default enough to hold about n vertices.
    learning_rate : float, optional
        Adam's first step size, which falls linearly to zero. By default 2.5/√(dim·steps).
    optimizer : optax.GradientTransformation, optional
        Takes the place of Adam and of ``learning_rate``.
    seed : int
        Seeds every random draw.

    Returns
    -------
    Embedding

    Examples
    --------
    >>> import clsverify as cv
    >>> graph = cv.BlockModel.balanced(0.8, 0.2).sample(40, seed=0).adjacency
    >>> cv.embed(graph, cv.UniformVertices(8), dim=2, steps=20).vectors.shape
    (40, 2)
    """
    risk = EmpiricalRisk(
        graph, sampler, loss=loss, negatives=negatives, negative_dims=negative_dims
    )
    n, objective, rng = risk.minibatches.n, risk.objective, generator(seed)
    check_count("dim", dim, least=max(1, negative_dims), most=MAX_ENTRIES // n)
    check_count("steps", steps)
    batch = _default_batch(risk.minibatches, rng) if batch is None else batch
    check_count("batch", batch)
    rates = _rates(steps, dim, learning_rate, optimizer)
    optimizer = optimizer or _ADAM
    known = None
    if labels is not None:
        predictor, known = _supervision(labels, predictor, label_weight, n, dim)
        objective = objective._replace(predict=predictor.apply, label_loss=predictor.loss)
    elif predictor is not None:
        raise InputError("a predictor needs labels")

    start = (
        _START_WIDTH / dim**0.5 * (rng.random((n, dim), np.float32) - 0.5),
        None if predictor is None else predictor.parameters,
    )
    parameters = jax.device_put(jax.tree.map(lambda x: np.array(x, np.float32), start))
    state, losses = jax.jit(optimizer.init)(parameters), []
    for rate in rates:
        drawn = risk.minibatches.draw(batch, rng)
        # Waiting for the last step only now lets drawing overlap it, without queueing minibatches.
        jax.block_until_ready(parameters)
        parameters, state, value = _step(
            objective, optimizer, parameters, state, drawn, known, rate
        )
        losses.append(value)
    if not risk.minibatches.edges_seen:
        raise InputError(f"no subsample held an edge: {sampler} needs larger ones, or more steps")
    vectors, trained = jax.tree.map(lambda x: np.asarray(x, float), parameters)
    history = np.array(jax.device_get(losses), float)
    if not (np.isfinite(vectors).all() and np.isfinite(history).all()):
        raise InputError("training diverged: lower the learning rate, or check the loss")
    if predictor is not None:
        predictor = predictor._replace(parameters=trained)
    return Embedding(vectors, negative_dims, history, predictor)


def node2vec(
    graph: Any, dim: int = 128, *, p: float = 1.0, q: float = 1.0, window: int = 5, **options: Any
) -> Embedding:
    """`embed` with node2vec's sampler and loss: second-order walks, skip-gram pairs, negatives.

    Each vertex has one vector, where word2vec keeps a second for its role as context.

    Parameters
    ----------
    graph : array_like, sparse matrix or networkx graph
        The graph to embed.
    dim : int
        The length of each vector.
    p, q, window
        As for `RandomWalk`. A walk has three windows' steps, and at least 15.
    **options
        Passed to `embed`.

    Returns
    -------
    Embedding
    """
    check_count("window", window)
    return embed(graph, RandomWalk(max(15, 3 * window), window, p, q), dim, **options)


@functools.partial(jax.jit, static_argnums=(0, 1), donate_argnums=(2, 3))
def _step(
    objective: Objective,
    optimizer: optax.GradientTransformation,
    parameters: Any,
    state: Any,
    batch: Minibatch,
    labels: Any,
    rate: Any,
) -> Any:
    value, gradient = jax.value_and_grad(objective.total)(parameters, batch, labels)
    # Optax raises a float to an integer power, which a caller's strict promotion would refuse.
    with jax.numpy_dtype_promotion("standard"):
        updates, state = optimizer.update(gradient, state, parameters)
    return optax.apply_updates(parameters, jax.tree.map(lambda x: rate * x, updates)), state, value


def _rates(steps: int, dim: int, learning_rate: float | None, optimizer: Any) -> np.ndarray:
    if optimizer is not None:
        if learning_rate is not None:
            raise InputError("give learning_rate or optimizer, not both")
        return np.ones(steps, np.float32)
    if learning_rate is None:
        learning_rate = _RATE_SCALE / np.sqrt(dim * steps)
    check_positive("learning_rate", learning_rate)
    return np.linspace(learning_rate, 0, steps, endpoint=False, dtype=np.float32)


def _default_batch(minibatches: Minibatches, rng: np.random.Generator) -> int:
    """An update touches all n vectors, so a smaller minibatch would save little."""
    size = minibatches.draw_subsamples(_PILOT_SUBSAMPLES, rng).vertex_counts.mean()
    return int(np.ceil(max(minibatches.n, _MIN_VISITS) / max(size, 1)))


def _supervision(
    labels: Any, predictor: Predictor | None, weight: float, n: int, dim: int
) -> tuple[Predictor, Any]:
    check_positive("label_weight", weight)
    labels = np.asarray(labels)
    if labels.shape != (n,) or labels.dtype.kind not in "biuf" or np.isnan(labels).all():
        raise InputError(f"labels must be {n} numbers, one for each vertex, and not all NaN")
    labelled = np.flatnonzero(~np.isnan(labels))
    values = labels[labelled].astype(np.float32)
    if predictor is None or predictor.loss is Predictor._field_defaults["loss"]:
        if not ((values >= 0) & (values < n) & (values == values.round())).all():
            raise InputError(f"classes must be whole numbers from 0 to {n - 1}; NaN means unknown")
        values = values.astype(np.int32)
        predictor = predictor or Predictor.linear(dim, values.max() + 1)
        classes = np.shape(predictor.apply(predictor.parameters, np.zeros((1, dim))))[-1]
        if values.max() >= classes:
            raise InputError(f"the predictor has {classes} classes, but a label is {values.max()}")
    return predictor, jax.device_put((labelled.astype(np.int32), values, np.float32(weight)))
