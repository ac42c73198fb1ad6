"""Each named graph is the graph that NetworkX knows by that name, and sizes that cannot be are explained."""

import math
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest

import topologies
from topologies import Topology, TopologyError, build, measure

RANDOM = ["random_regular", "erdos_renyi", "small_world", "scale_free"]


@pytest.mark.parametrize(
    ("name", "n", "options", "expected"),
    [
        ("none", 5, {}, nx.empty_graph(5)),
        ("ring", 7, {}, nx.cycle_graph(7)),
        ("ring", 9, {"k": 2}, nx.circulant_graph(9, [1, 2])),
        ("ring", 5, {"k": 50}, nx.complete_graph(5)),
        ("ring", 5, {"one_way": True}, nx.cycle_graph(5, nx.DiGraph)),
        ("One-way ring", 5, {}, nx.cycle_graph(5, nx.DiGraph)),
        ("chain", 5, {}, nx.path_graph(5)),
        ("chain", 5, {"one_way": True}, nx.path_graph(5, nx.DiGraph)),
        ("star", 6, {}, nx.star_graph(5)),
        ("wheel", 6, {}, nx.wheel_graph(6)),
        ("complete", 6, {}, nx.complete_graph(6)),
        ("grid", 12, {}, nx.grid_2d_graph(3, 4)),
        ("grid", 12, {"rows": 2}, nx.grid_2d_graph(2, 6)),
        ("von_neumann", 20, {}, nx.grid_2d_graph(4, 5, periodic=True)),
        ("hypercube", 16, {}, nx.hypercube_graph(4)),
        ("tree", 11, {"branching": 3}, nx.full_rary_tree(3, 11)),
    ],
)
def test_a_regular_graph_is_the_one_of_that_name(name, n, options, expected):
    assert build(name, n, **options) == Topology.from_networkx(expected)


def test_cliques_are_joined_in_a_ring():
    assert nx.is_isomorphic(build("ring_of_cliques", 12).to_networkx(), nx.ring_of_cliques(3, 4).to_directed())


def test_rings_of_one_two_and_three_have_no_self_or_double_edges():
    assert build("ring", 1).edges.tolist() == []
    assert build("ring", 2).edges.tolist() == [[1, 0], [0, 1]]
    assert build("ring", 3) == build("complete", 3)


@pytest.mark.parametrize("name", topologies.CATALOGUE)
@pytest.mark.parametrize("n", [1, 2, 4, 16])
def test_every_graph_is_simple_and_sorted_at_small_sizes(name, n):
    graph = build(name, n, seed=1)
    graph = graph if isinstance(graph, Topology) else graph.at(n, 3, {}, 1)
    edges = [(target, source) for source, target in graph.edges.tolist()]
    assert graph.n == n
    assert edges == sorted(set(edges))
    assert all(target != source for target, source in edges)
    assert edges or n == 1 or name in ("isolated", "erdos_renyi")


@pytest.mark.parametrize("name", RANDOM)
def test_a_random_graph_follows_from_its_seed_and_goes_both_ways(name):
    graph = build(name, 40, seed=2**63 + 1)
    topologies.fixed._made.cache_clear()
    assert graph == build(name, 40, seed=2**63 + 1) != build(name, 40, seed=2**63 + 2)
    assert np.array_equal(graph.to_matrix(), graph.to_matrix().T)


def test_random_graphs_follow_their_options():
    for degree in (3, 37):
        assert set(build("random_regular", 40, degree=degree).to_matrix().sum(axis=0)) == {degree}
    assert build("erdos_renyi", 9, p=1) == build("complete", 9)
    assert build("small_world", 20, k=3, p=0) == build("ring", 20, k=3)
    assert len(build("scale_free", 20, m=3).edges) == 2 * 3 * 17


@pytest.mark.parametrize(
    ("name", "n", "options", "advice"),
    [
        ("hypercube", 6, {}, "such as 4 or 8, not 6"),
        ("torus", 7, {}, "use 6 or 8, or rows=1"),
        ("grid", 12, {"rows": 5}, "choose from 1, 2, 3, 4, 6, 12"),
        ("ring_of_cliques", 10, {"cliques": 3}, "choose from 1, 2, 5, 10"),
        ("random_regular", 7, {"degree": 3}, "even degree: 2 or 4"),
        ("random_regular", 4, {"degree": 4}, "at most 3"),
        ("scale_free", 4, {"m": 4}, "at most 3"),
        ("erdos_renyi", 4, {"p": 2}, "from 0 to 1"),
        ("complete", 60_000, {}, "the limit is 20,000,000"),
        ("ring", 0, {}, "at least 1"),
        ("ring", 4, {"k": 1.5}, "whole number"),
        ("ring", 4, {"k": [1]}, "cannot be"),
        ("rnig", 4, {}, "did you mean 'ring'"),
        ("shufled", 4, {}, "did you mean 'shuffled'"),
        ("tree", 4, {"branch": 2}, "did you mean 'branching'"),
        ("star", 4, {"k": 2}, "it takes none"),
        ("growing", 4, {"evry": 2}, "did you mean 'every'"),
        ("shuffled", 6, {"graph": "hypercube"}, "4 or 8"),
        ("alternating", 6, {"graphs": ["ring", "hypercube"]}, "4 or 8"),
    ],
)
def test_a_graph_that_cannot_be_says_what_would_work(name, n, options, advice):
    with pytest.raises(TopologyError, match=advice):
        build(name, n, **options)


def test_changing_graphs_by_epoch():
    alternating = build("alternating", 6, graphs=["star", {"name": "ring", "k": 2}], every=2)
    assert [alternating.at(6, epoch, {}, 0).name for epoch in range(5)] == ["star", "star", "ring", "ring", "star"]
    assert [len(build("growing", 7, every=2).at(7, epoch, {}, 0).edges) for epoch in (1, 2, 4, 99)] == [14, 28, 42, 42]
    assert [build("doubling", 8).at(8, epoch, {}, 0).to_matrix()[0].argmax() for epoch in range(4)] == [1, 2, 4, 1]
    first, second = (build("shuffled", 9).at(9, 0, {}, seed) for seed in (1, 2))
    assert first != second
    assert measure(first) == pytest.approx(measure("ring", 9))


def test_measures_match_their_formulas():
    assert measure("ring", 8) == pytest.approx((2, 4, 16 / 7, 0, 1 - math.cos(2 * math.pi / 8)))
    assert measure("one_way_ring", 8)[:3] == (1, 7, 4)
    assert measure("complete", 5) == pytest.approx((4, 1, 1, 1, 5 / 4))
    assert measure("hypercube", 16) == pytest.approx((4, 4, 32 / 15, 0, 2 / 4))
    assert measure("isolated", 3) == (0, math.inf, math.inf, 0, 0)
    assert measure("ring", 1) == (0, 0, 0, 0, 0)


def test_regular_graphs_load_neither_networkx_nor_scipy():
    script = """if True:
        import sys, topologies
        for name in topologies.fixed.REGULAR:
            topologies.build(name, 16)
        print(*{"networkx", "scipy"} & set(sys.modules), end="")"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b""
