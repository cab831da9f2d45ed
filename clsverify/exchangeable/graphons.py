"""Graphons estimated from one graph. Each estimate is a law, from which graphs can be resampled."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from .._utils.arguments import check_count, generator
from ..inference.low_rank.eigenpairs import leading_eigenpairs
from ..inference.low_rank.usvt import thresholded_eigenpairs
from ..models.graphs import simple_graph
from .laws.graphon import BlockModel
from .laws.law import MAX_ENTRIES, DenseLaw, mirror

_MAX_ROUNDS = 50


class GraphonEstimate(NamedTuple):
    """A graphon estimated from one graph.

    Attributes
    ----------
    law : DenseLaw
        ``law.sample(n, seed=)`` resamples a graph of any size.
    latents : numpy.ndarray
        The latent value under ``law`` of each observed vertex: its block, or its own number.
    """

    law: DenseLaw
    latents: np.ndarray

    def probabilities(self) -> np.ndarray:
        """The estimated edge probabilities among the observed vertices, with a zero diagonal."""
        check_count("the number of entries, n²,", len(self.latents) ** 2, most=MAX_ENTRIES)
        latents = self.latents[None]
        matrix = self.law.connect(latents, latents, np.random.default_rng(0), True)[0]
        np.fill_diagonal(matrix, 0)
        return matrix


@dataclass(frozen=True, eq=False)
class SpectralGraphon(DenseLaw):
    """offset + V·diag(values)·Vᵀ, clipped to [0, 1]. A new vertex copies a uniform row of V."""

    offset: float
    values: np.ndarray
    vectors: np.ndarray

    def vertices(self, n: int, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.integers(len(self.vectors), size=(count, n))

    def connect(
        self, rows: np.ndarray, columns: np.ndarray, rng: np.random.Generator, symmetric: bool
    ) -> np.ndarray:
        matrix = self.offset + (self.vectors[rows] * self.values) @ self.vectors[columns].mT
        return (mirror(matrix) if symmetric else matrix).clip(0, 1)


def threshold_graphon(graph: Any, threshold: float | None = None) -> GraphonEstimate:
    """Singular value thresholding (after Chatterjee, 2015), plus a constant.

    The constant restores the observed number of edges, before clipping to [0, 1].

    Parameters
    ----------
    graph : array_like, sparse matrix or networkx graph
        A simple graph.
    threshold : float, optional
        By default 2.01·√max d(1 − d/n) over the degrees d, just above the largest singular value
        that edge noise gives, and at most Chatterjee's.

    Returns
    -------
    GraphonEstimate

    Examples
    --------
    >>> import clsverify as cv
    >>> graph = cv.BlockModel.balanced(0.8, 0.2).sample(100, seed=0).adjacency
    >>> cv.threshold_graphon(graph).law.sample(300, seed=1).adjacency.shape
    (300, 300)
    """
    values, vectors, offset = thresholded_eigenpairs(simple_graph(graph), threshold)
    return GraphonEstimate(SpectralGraphon(offset, values, vectors), np.arange(len(vectors)))


def fit_block_model(graph: Any, blocks: int, *, starts: int = 8, seed: int = 0) -> GraphonEstimate:
    """A block model fitted by likelihood, with its blocks numbered by falling mean degree.

    Each start clusters the leading eigenvectors, then moves every vertex to its likeliest block
    until none moves (classification EM). The likeliest labelling met is kept: a local optimum.

    Parameters
    ----------
    graph : array_like, sparse matrix or networkx graph
        A simple graph.
    blocks : int
        The greatest number of blocks.
    starts : int
        The number of starts.
    seed : int
        Seeds every random draw.

    Returns
    -------
    GraphonEstimate
        Its law is a `BlockModel`.
    """
    matrix = simple_graph(graph).astype(float)
    check_count("blocks", blocks, most=matrix.shape[0])
    check_count("starts", starts)
    values, vectors = leading_eigenpairs(matrix, blocks)
    points = vectors[:, :blocks] * values[:blocks]
    rng = generator(seed)
    fits = [_classification_em(matrix, _cluster(points, blocks, rng)) for _ in range(starts)]
    _, labels, rates = max(fits, key=lambda fit: fit[0])
    sizes = np.bincount(labels)
    order = np.argsort(-rates @ sizes, kind="stable")
    law = BlockModel(rates[np.ix_(order, order)], sizes[order])
    return GraphonEstimate(law, order.argsort()[labels])


def _cluster(points: np.ndarray, blocks: int, rng: np.random.Generator) -> np.ndarray:
    """The nearest of centres seeded as in k-means++; `_classification_em` does the rest."""
    labels, nearest = np.zeros(len(points), int), np.full(len(points), np.inf)
    for block in range(blocks):
        if not nearest.any():
            break
        centre = points[rng.choice(len(points), p=nearest / nearest.sum() if block else None)]
        squares = ((points - centre) ** 2).sum(axis=1)
        labels[squares < nearest] = block
        nearest = np.minimum(nearest, squares)
    return labels


def _classification_em(
    matrix: sparse.csr_array, labels: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The best log-likelihood met, with its labels and block matrix."""
    best = (-np.inf, labels, np.empty(0))
    member = links = np.zeros((len(labels), labels.max() + 1))
    for _ in range(_MAX_ROUNDS):
        # Few vertices move in a round, and only their edges are counted again.
        change = np.eye(member.shape[1])[labels] - member
        moved = np.flatnonzero(change.any(axis=1))
        used, labels = np.unique(labels, return_inverse=True)
        links = (links + matrix[moved].T @ change[moved])[:, used]
        member = (member + change)[:, used]
        sizes = member.sum(axis=0)
        edges, pairs = member.T @ links, np.outer(sizes, sizes) - np.diag(sizes)
        rates = edges / pairs.clip(min=1)
        loglik = (xlogy(edges, rates) + xlogy(pairs - edges, 1 - rates)).sum() / 2
        loglik += sizes @ np.log(sizes / len(labels))
        if loglik <= best[0]:
            break
        best = (loglik, labels, rates)
        # Smoothed, so that a rate of 0 or 1 does not bar a vertex from a block for good.
        smooth = (edges + 0.5) / (pairs + 1)
        scores = links @ np.log(smooth) + (sizes - member - links) @ np.log1p(-smooth)
        labels = (scores + np.log(sizes)).argmax(axis=1)
    return best
