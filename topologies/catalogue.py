"""Graphs by name."""

from collections.abc import Callable
from typing import Any

import numpy as np

from topologies.graph import Changing, Topology, TopologyError


def ring(n: int) -> Any:
    return [(node, (node + step) % n) for node in range(n) for step in (-1, 1)]


def star(n: int) -> Any:
    return [edge for node in range(1, n) for edge in ((0, node), (node, 0))]


CATALOGUE: dict[str, Callable[..., Any]] = {
    "isolated": lambda n: [],
    "none": lambda n: [],
    "ring": ring,
    "star": star,
    "complete": lambda n: np.argwhere(np.ones((n, n))),
}


def build(name: str, n: int, seed: int = 0, **options: Any) -> Topology | Changing:
    """The graph of that name on `n` nodes. `seed` serves the random ones."""
    if name not in CATALOGUE:
        raise TopologyError(f"unknown topology {name!r}: choose from {', '.join(CATALOGUE)}")
    return Topology(n, CATALOGUE[name](n, **options), name)


def resolve(graph: Any, n: int | None = None, seed: int = 0) -> Topology | Changing:
    """A name, a {"name": ..., option: value} table or a graph in any form, as a graph of `n` nodes."""
    if isinstance(graph, str | dict):
        table = {"name": graph} if isinstance(graph, str) else graph
        if "edges" not in table:
            if n is None:
                raise TopologyError(f"the topology {table['name']!r} needs a number of nodes")
            return build(**{"n": n, "seed": seed} | table)
        graph = Topology(**table)
    if isinstance(graph, Topology) and n not in (None, graph.n):
        raise TopologyError(f"the graph has {graph.n} nodes, but {n} are needed")
    return graph
