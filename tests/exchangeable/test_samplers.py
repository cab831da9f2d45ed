"""Subsamplers against networkx and against their exact laws."""

import itertools
import tracemalloc
from collections import Counter

import networkx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats

import clsverify as cv

KARATE = networkx.karate_club_graph()
MATRIX = networkx.to_numpy_array(KARATE, weight=None)
PAW = networkx.Graph([(0, 1), (1, 2), (0, 2), (2, 3), (3, 4)])
SAMPLERS = [
    cv.UniformVertices(2),
    cv.UniformVertices(12),
    cv.PSampling(0.3),
    cv.Neighbourhood(2),
    cv.UniformEdges(7),
    cv.RandomWalk(9),
    cv.RandomWalk(9, p=0.5, q=2),
]


def assert_law(outcomes, law):
    counts = Counter(outcomes)
    assert set(counts) <= set(law)
    expected = np.array(list(law.values())) * counts.total()
    assert stats.chisquare([counts[outcome] for outcome in law], expected).pvalue > 1e-4


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(12, 60), st.floats(0.05, 1), st.integers(0, 2**32))
def test_subsamples_are_subgraphs(n, density, seed):
    graph = cv.BlockModel([[density]]).sample(n, seed=seed).adjacency
    graph[0, 1] = graph[1, 0] = True
    for sampler in SAMPLERS:
        drawn = sampler.sample_many(graph, count=4, seed=seed)
        for index, (vertices, edges) in enumerate(drawn):
            found, truth = drawn[index].adjacency.toarray(), graph[np.ix_(vertices, vertices)]
            assert len(set(vertices)) == len(vertices) == drawn.vertex_counts[index]
            assert found.sum() == 2 * len(edges) == 2 * drawn.edge_counts[index]
            assert (found == truth).all() if sampler.induced else truth[found > 0].all()
            assert (drawn.adjacencies()[index, : len(found), : len(found)] == found).all()


@pytest.mark.parametrize("sampler", SAMPLERS, ids=str)
def test_every_form_of_a_graph_gives_the_same_subsamples(sampler):
    forms = (KARATE, MATRIX, MATRIX > 0, sparse.coo_matrix(MATRIX), MATRIX.tolist())
    first, *others = (sampler.sample_many(form, count=5, seed=3) for form in forms)
    for other in others:
        assert (other.vertices == first.vertices).all() and (other.edges == first.edges).all()


@pytest.mark.parametrize("k", [1, 3, 5])
def test_ordered_choices_of_vertices_are_equally_likely(k):
    drawn = cv.UniformVertices(k).sample_many(PAW, count=6000, seed=0).vertices.reshape(-1, k)
    choices = list(itertools.permutations(range(5), k))
    assert_law(map(tuple, drawn), dict.fromkeys(choices, 1 / len(choices)))


def test_p_sampling_deletes_isolated_vertices():
    law = Counter()
    for size in range(6):
        for chosen in itertools.combinations(range(5), size):
            kept = {end for edge in PAW.subgraph(chosen).edges for end in edge}
            law[frozenset(kept)] += 0.6**size * 0.4 ** (5 - size)
    drawn = cv.PSampling(0.6).sample_many(PAW, count=6000, seed=0)
    assert_law((frozenset(one.vertices) for one in drawn), law)


@pytest.mark.parametrize("radius", [1, 2, 50])
def test_neighbourhoods_list_the_ball_by_distance(radius):
    for vertices, _ in cv.Neighbourhood(radius).sample_many(KARATE, count=20, seed=0):
        distances = networkx.single_source_shortest_path_length(KARATE, vertices[0], radius)
        assert [distances[vertex] for vertex in vertices] == sorted(distances.values())


def test_edges_of_a_multigraph_are_drawn_by_their_number():
    drawn = cv.UniformEdges(1).sample_many([[0, 3, 1], [3, 0, 0], [1, 0, 0]], count=4000, seed=0)
    law = {(0, 1): 3 / 8, (1, 0): 3 / 8, (0, 2): 1 / 8, (2, 0): 1 / 8}
    assert_law(map(tuple, drawn.vertices[drawn.edges]), law)


@pytest.mark.parametrize(
    ("p", "q", "start"), [(1, 1, "degree"), (0.25, 4, "uniform"), (5, 0.2, "uniform")]
)
def test_second_order_walks(p, q, start):
    law = {}
    for first in PAW:
        chance = 1 / 5 if start == "uniform" else PAW.degree(first) / 10
        for second in PAW[first]:
            weights = {
                v: 1 / p if v == first else 1 if v in PAW[first] else 1 / q for v in PAW[second]
            }
            for third, weight in weights.items():
                law[first, second, third] = (
                    chance / PAW.degree(first) * weight / sum(weights.values())
                )
    walks = cv.RandomWalk(2, p=p, q=q, start=start).walks(PAW, count=30_000, seed=0)
    assert_law(map(tuple, walks), law)


def test_a_window_joins_nearby_visits():
    sampler = cv.RandomWalk(12, window=3)
    (walk,), (vertices, edges) = (
        sampler.walks(KARATE, count=1, seed=1),
        sampler.sample(KARATE, seed=1),
    )
    near = [(walk[i], walk[j]) for i in range(13) for j in range(i + 1, min(i + 4, 13))]
    assert Counter(map(tuple, vertices[edges])) == Counter((a, b) for a, b in near if a != b)
    assert vertices.tolist() == list(dict.fromkeys(walk))


def test_large_sparse_graphs_need_little_memory():
    n = 100_000
    ring = cv.graph_from_edges((np.arange(n)[:, None] + [0, 1]) % n, n)
    tracemalloc.start()
    for sampler in [*SAMPLERS[3:], cv.UniformVertices(500), cv.PSampling(0.005)]:
        assert len(sampler.sample_many(ring, count=100, seed=0)) == 100
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400 * n


@pytest.mark.parametrize("sampler", SAMPLERS[:4], ids=str)
def test_a_graph_without_edges_has_empty_induced_subsamples(sampler):
    drawn = sampler.sample_many(np.zeros((15, 15)), count=3, seed=0)
    assert drawn.edge_counts.tolist() == [0, 0, 0] and not drawn.adjacencies().any()


def test_simplifying_drops_loops_weights_and_directions():
    simple = cv.simple_graph([[1, 2.5, 0], [0, 0, 0], [0, 1, 0]], simplify=True)
    assert cv.edge_list(simple).tolist() == [[0, 1], [1, 2]]


@pytest.mark.parametrize(
    ("sampler", "graph", "count", "message"),
    [
        (cv.UniformVertices(9), PAW, 1, "cannot exceed the number of vertices"),
        (cv.UniformVertices(2), [[0, 1], [0, 0]], 1, "directed"),
        (cv.UniformVertices(2), [[1, 0], [0, 0]], 1, "loop at vertex 0"),
        (cv.UniformVertices(2), [[0, 2], [2, 0]], 1, "simplify=True"),
        (cv.UniformVertices(2), [[0, np.nan], [np.nan, 0]], 1, "NaN"),
        (cv.UniformVertices(2), np.zeros((3, 2)), 1, "square"),
        (cv.UniformVertices(2), [[0, 1], [1]], 1, "matrix of real numbers"),
        (cv.UniformVertices(2), "edges.txt", 1, "matrix of real numbers"),
        (cv.UniformEdges(2), [[0, 0.5], [0.5, 0]], 1, "whole"),
        (cv.UniformEdges(2), np.zeros((3, 3)), 1, "no edges"),
        (cv.RandomWalk(2), np.zeros((3, 3)), 1, "no edges"),
        (cv.RandomWalk(10**4), PAW, 10**6, "draw fewer"),
        (cv.PSampling(1), KARATE, 10**8, "draw fewer"),
        (cv.Neighbourhood(), PAW, 0, "count"),
    ],
)
def test_bad_input_names_its_cause(sampler, graph, count, message):
    with pytest.raises(cv.InputError, match=message):
        sampler.sample_many(graph, count=count, seed=0)
