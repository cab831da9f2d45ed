"""The empirical risk of an embedding: its expected loss on a random subsample of the graph."""

import functools
import numbers
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from .._utils.arguments import check_count, check_positive, generator
from .._utils.errors import InputError
from .minibatches import Minibatch, Minibatches, Pairs
from .samplers.sampler import Subsampler

Loss = Callable[[Any, Any], Any]
"""``loss(scores, target)``, entry by entry in JAX; the target is 1 for an edge and otherwise 0."""

_MAX_UNROLLED = 16
"""The largest block whose product is written out term by term."""


def cross_entropy(scores: Any, target: Any) -> Any:
    """The negative log-likelihood of an edge or a non-edge whose logit is the score."""
    return jax.nn.softplus(scores) - target * scores


def class_cross_entropy(logits: Any, labels: Any) -> Any:
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], axis=1)[:, 0]


def _affine(parameters: Any, vectors: Any) -> Any:
    logits = vectors @ parameters["weights"]
    return logits + jnp.broadcast_to(parameters["bias"], logits.shape)


class Predictor(NamedTuple):
    """Predicts each vertex's label from its vector; trained along with the vectors.

    Attributes
    ----------
    parameters : tree of arrays
        The starting values.
    apply : callable
        ``apply(parameters, vectors)``, in JAX.
    loss : callable
        ``loss(predictions, labels)``, one number for each vertex. By default the cross-entropy.
    """

    parameters: Any
    apply: Callable[[Any, Any], Any]
    loss: Callable[[Any, Any], Any] = class_cross_entropy

    @classmethod
    def linear(cls, dim: int, classes: int) -> "Predictor":
        """Multinomial logistic regression."""
        return cls({"weights": np.zeros((dim, classes)), "bias": np.zeros(classes)}, _affine)


class Objective(NamedTuple):
    """The parts of a risk that are compiled in."""

    loss: Loss
    negative_dims: int
    predict: Callable[[Any, Any], Any] | None = None
    label_loss: Callable[[Any, Any], Any] | None = None

    def total(self, parameters: Any, batch: Minibatch, labels: Any = None) -> Any:
        vectors, predictor = parameters
        total = sum(self._pair_loss(vectors, pairs) for pairs in batch.pairs)
        if self.predict is None or self.label_loss is None:
            return total
        labelled, values, weight = labels
        losses = self.label_loss(self.predict(predictor, vectors[labelled]), values)
        return total + weight * batch.visits[labelled] @ losses

    def _pair_loss(self, vectors: Any, pairs: Pairs) -> Any:
        members = vectors.at[pairs.vertices].get(mode="promise_in_bounds")
        signs = signature(vectors.shape[1], self.negative_dims)
        if pairs.is_list():
            scores = (members[:, 0] * members[:, 1] * signs[None]).sum(axis=1)
        else:
            scores = _products(members, signs[None, None])
        weighted = [(pairs.linked, 1.0), (pairs.unlinked, 0.0)]
        # Scores of weight zero are replaced, lest a loss that overflows on padding give 0·∞.
        return sum(
            (weights * self.loss(jnp.where(weights > 0, scores, 0.5), target)).sum()
            for weights, target in weighted
            if weights is not None
        )


@jax.custom_vjp
def _products(members: Any, signs: Any) -> Any:
    return (members * signs) @ members.mT


def _products_backward(saved: Any, slopes: Any) -> Any:
    # Autodiff would take two matrix products, one of them transposed and slow on a CPU.
    members, signs = saved
    slopes, size = slopes + slopes.mT, slopes.shape[1]
    if size > _MAX_UNROLLED:
        return slopes @ members * signs, None
    # Written out, a small product fuses with its neighbours and needs no temporary.
    return sum(slopes[:, :, j, None] * members[:, None, j] for j in range(size)) * signs, None


def _products_forward(members: Any, signs: Any) -> Any:
    return _products(members, signs), (members, signs)


_products.defvjp(_products_forward, _products_backward)


def signature(dim: int, negative_dims: int) -> np.ndarray:
    """The sign of each coordinate in the inner product: the last ``negative_dims`` subtract."""
    return np.where(np.arange(dim) < dim - negative_dims, 1, -1).astype(np.float32)


class EmpiricalRisk:
    """R(w) = E Σ loss(⟨w_i, w_j⟩, X_ij), summed over the pairs of one subsample of ``graph``.

    Parameters
    ----------
    graph : array_like, sparse matrix or networkx graph
        The graph that is subsampled.
    sampler : Subsampler
        The edges of its subsamples have target 1.
    loss : callable
        ``loss(scores, target)``, entry by entry in JAX. By default the cross-entropy.
    negatives : float, optional
        With 0, the default for a sampler that induces a subgraph, its non-edges have target 0.
        Otherwise each end of each edge meets ``negatives``/2 other vertices, drawn in proportion to
        degree^0.75 as in word2vec, with target 0. The default is then 1: word2vec's 5 asks for
        products that are negative on average, which ordinary ones cannot be.
    negative_dims : int
        So many of the last coordinates subtract, which makes the product indefinite.
    """

    def __init__(
        self,
        graph: Any,
        sampler: Subsampler,
        *,
        loss: Loss = cross_entropy,
        negatives: float | None = None,
        negative_dims: int = 0,
    ) -> None:
        if not isinstance(sampler, Subsampler):
            raise InputError(
                f"sampler must be a Subsampler, such as RandomWalk(20), not {sampler!r}"
            )
        if negatives is None:
            negatives = 0 if sampler.induced else 1
        if not (isinstance(negatives, numbers.Real) and negatives == 0):
            check_positive("negatives, unless zero,", negatives)
        check_count("negative_dims", negative_dims, least=0)
        self.minibatches = Minibatches(sampler.validate(graph), sampler, negatives)
        self.objective = Objective(loss, int(negative_dims))

    def estimate(self, vectors: Any, *, count: int, seed: int) -> tuple[float, np.ndarray]:
        """The risk and its gradient on ``count`` subsamples: what one step of `embed` computes.

        Parameters
        ----------
        vectors : array_like
            (n, dim).
        count : int
            The number of subsamples.
        seed : int
            Seeds every random draw.

        Returns
        -------
        risk : float
        gradient : numpy.ndarray
            (n, dim).
        """
        vectors = np.asarray(vectors, np.float32)
        if vectors.ndim != 2 or len(vectors) != self.minibatches.n:
            raise InputError(f"vectors must be ({self.minibatches.n}, dim), not {vectors.shape}")
        check_count("dim", vectors.shape[1], least=max(1, self.objective.negative_dims))
        check_count("count", count)
        batch = self.minibatches.draw(count, generator(seed))
        value, (gradient, _) = _value_and_gradient(self.objective, (vectors, None), batch)
        return float(value), np.asarray(gradient, float)


@functools.partial(jax.jit, static_argnums=0)
def _value_and_gradient(objective: Objective, parameters: Any, batch: Minibatch) -> Any:
    return jax.value_and_grad(objective.total)(parameters, batch)
