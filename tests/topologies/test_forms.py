"""A graph in any form that users hold one."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse

from topologies import Growing, Topology, TopologyError, build, resolve

MATRIX = [[0, 1, 0], [0, 0, 1], [0, 0, 0]]


@pytest.mark.parametrize(
    "form",
    [
        MATRIX,
        np.array(MATRIX, dtype=bool),
        np.array(MATRIX) * 0.5 + np.eye(3),
        scipy.sparse.csr_array(MATRIX),
        [(0, 1), (1, 2)],
        {(0, 1), (1, 2)},
        [(1, 2), (0, 1), (0, 1), (2, 2)],
        {"edges": [[0.0, 1.0], [1.0, 2.0]]},
        {"name": "chain", "n": 3, "one_way": True},
        nx.DiGraph([(1, 2), (0, 1)]),
        nx.MultiDiGraph([("c", "b"), ("c", "b"), ("b", "a")]),
    ],
)
def test_each_form_of_a_one_way_chain(form):
    assert resolve(form).edges.tolist() == resolve(form, 3).edges.tolist() == [[0, 1], [1, 2]]


def test_undirected_edges_go_both_ways():
    assert resolve(nx.path_graph(4)) == resolve({"edges": [(0, 1), (1, 2), (2, 3)], "two_way": True})
    assert resolve(nx.path_graph(4)) == build("chain", 4)


def test_two_by_two_is_a_matrix_only_for_two_nodes():
    assert resolve([[1, 1], [1, 1]]) == build("complete", 2)
    assert resolve([(0, 1), (1, 0)], 5) == Topology(5, [(0, 1)], two_way=True)
    assert resolve([], 3) == build("isolated", 3)


def test_feeders_lists_who_feeds_each_node():
    starts, sources = Topology(4, [(3, 1), (0, 1), (1, 3)]).feeders()
    assert (starts.tolist(), sources.tolist()) == ([0, 0, 2, 2, 3], [0, 3, 1])


def test_a_shared_graph_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        build("ring", 4).edges[0] = 0


@pytest.mark.parametrize(
    ("form", "n", "cause"),
    [
        (nx.path_graph(4), 6, "has 4 nodes, but 6"),
        ({"name": "ring", "n": 4}, 6, "has 4 nodes, but 6"),
        ([(0, 1), (1, 2), (2, 7)], 3, r"nodes 0 to 2, not \[2, 7\]"),
        ([(0, 1), (-1, 2), (2, 0)], None, r"not \[-1, 2\]"),
        ([(0, 1.5)], None, "whole"),
        ([(0, 1), (2,)], None, "must be a name"),
        ([("a", "b")], None, "node numbers"),
        (np.ones((3, 4)), None, "square"),
        (np.full((3, 3), np.nan), None, "NaN"),
        ({"edges": [(0, 1)], "twoway": True}, None, "did you mean 'two_way'"),
        ({0: [1], 1: [0]}, None, "needs a 'name' or 'edges'"),
        (7, None, "must be a name"),
        ("ring", None, "needs a number of nodes"),
        (nx.Graph(), None, "at least 1"),
        (Growing, 4, r"give Growing\(\)"),
    ],
)
def test_what_is_no_graph_is_refused(form, n, cause):
    with pytest.raises(TopologyError, match=cause):
        resolve(form, n)
