"""A graph's degree, path lengths, clustering and spectral gap."""

import math
from typing import Any, NamedTuple

from topologies.errors import TopologyError, check_nodes
from topologies.fixed import as_topology

MOST_NODES, MOST_EDGES = 2048, 100_000


class Measures(NamedTuple):
    degree: float
    """How many nodes a node feeds, on average."""
    diameter: float
    """The most steps from one node to another: infinite if some cannot be reached."""
    mean_path: float
    """The mean of those steps over all ordered pairs."""
    clustering: float
    """The share of a node's pairs of neighbours that are joined, on average. Direction is ignored."""
    spectral_gap: float
    """The normalised Laplacian's second smallest eigenvalue: larger mixes faster. Direction is ignored."""


def check_measurable(nodes: int, edges: int = 0) -> None:
    if nodes > MOST_NODES or edges > MOST_EDGES:
        raise TopologyError(f"the limit for measuring is {MOST_NODES:,} nodes and {MOST_EDGES:,} edges")


def measure(graph: Any, n: int | None = None, seed: int = 0) -> Measures:
    """The measures of a graph that does not change, in any form that `resolve` takes."""
    import networkx

    check_measurable(check_nodes(n or 1))
    topology = as_topology(graph, n, seed)
    check_measurable(n := topology.n, m := len(topology.edges))
    directed = topology.to_networkx()
    undirected = directed.to_undirected()
    connected = networkx.is_strongly_connected(directed)
    mixes = n > 1 and networkx.is_connected(undirected)
    return Measures(
        degree=m / n,
        diameter=networkx.diameter(directed) if connected else math.inf,
        mean_path=networkx.average_shortest_path_length(directed) if connected else math.inf,
        clustering=networkx.average_clustering(undirected),
        spectral_gap=float(networkx.normalized_laplacian_spectrum(undirected)[1]) if mixes else 0.0,
    )
