"""The one graph type, and the protocol of graphs that change."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np

from topologies.errors import TopologyError, check_flag, check_nodes


class Topology:
    """A directed graph on nodes 0 to n - 1, with no self or double edges. An edge (a, b) means that a feeds b.

    `edges` is read-only, has shape (m, 2), and is sorted by target and then by source.
    With `n` None, the highest node named is the last. `two_way` adds each edge's reverse.
    """

    def __init__(self, n: int | None, edges: Any = (), name: str = "custom", two_way: bool = False) -> None:
        pairs = _pairs(edges)
        if n is None and not len(pairs):
            raise TopologyError("a graph with no edges needs a number of nodes")
        n = check_nodes(int(pairs.max()) + 1 if n is None else n)
        if len(pairs) and not 0 <= pairs.min() <= pairs.max() < n:
            stray = pairs[((pairs < 0) | (pairs >= n)).any(axis=1)][0].tolist()
            raise TopologyError(f"the edges of a graph of {n} nodes must join nodes 0 to {n - 1}, not {stray}")
        if check_flag("two_way", two_way):
            pairs = np.concatenate([pairs, pairs[:, ::-1]])
        keys = np.sort((pairs[:, 1] * n + pairs[:, 0])[pairs[:, 0] != pairs[:, 1]])
        targets, sources = np.divmod(keys[np.diff(keys, prepend=-1) > 0], n)
        self.n, self.name, self.edges = n, name, np.column_stack([sources, targets])
        self.edges.flags.writeable = False  # Graphs are cached and shared.

    @classmethod
    def from_matrix(cls, matrix: Any, name: str = "custom") -> "Topology":
        """a feeds b where matrix[a, b] is not 0. It may be a SciPy sparse matrix."""
        sparse = hasattr(matrix, "tocoo")
        matrix = matrix.tocoo() if sparse else as_numbers(matrix)
        if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
            raise TopologyError(f"an adjacency matrix must be square, not of shape {matrix.shape}")
        if not np.all((matrix.data if sparse else matrix) >= 0):
            raise TopologyError("an adjacency matrix cannot hold negative numbers or NaN")
        return cls(matrix.shape[0], np.column_stack(matrix.nonzero()), name)

    @classmethod
    def from_networkx(cls, graph: Any, name: str | None = None) -> "Topology":
        """Undirected edges go both ways. Nodes other than 0 to n - 1 are numbered in the graph's own order."""
        nodes = range(len(graph)) if set(graph) == set(range(len(graph))) else graph
        number = {node: index for index, node in enumerate(nodes)}
        edges = [(number[source], number[target]) for source, target in graph.edges()]
        return cls(len(graph), edges, name or graph.name or "custom", two_way=not graph.is_directed())

    def to_matrix(self) -> np.ndarray:
        matrix = np.zeros((self.n, self.n), dtype=bool)
        matrix[self.edges[:, 0], self.edges[:, 1]] = True
        return matrix

    def to_networkx(self) -> Any:
        """A `networkx.DiGraph`."""
        import networkx

        graph = networkx.DiGraph(name=self.name)
        graph.add_nodes_from(range(self.n))
        graph.add_edges_from(self.edges.tolist())
        return graph

    def feeders(self) -> tuple[np.ndarray, np.ndarray]:
        """(starts, sources), where sources[starts[i]:starts[i + 1]] feed node i."""
        return np.searchsorted(self.edges[:, 1], np.arange(self.n + 1)), self.edges[:, 0].copy()

    def __eq__(self, other: object) -> bool:
        """The same nodes and edges, whatever the name."""
        return isinstance(other, Topology) and self.n == other.n and np.array_equal(self.edges, other.edges)

    def __hash__(self) -> int:
        return hash((self.n, self.edges.tobytes()))

    def __repr__(self) -> str:
        return f"<Topology {self.name}: {self.n} nodes, {len(self.edges)} edges>"


@runtime_checkable
class Changing(Protocol):
    """A graph that differs from one epoch to the next."""

    def at(self, n: int, epoch: int, statistics: Mapping[str, np.ndarray], seed: int) -> Any:
        """The graph of `n` nodes for this epoch, in any form that `resolve` takes.

        `statistics` holds one number a node under each name. The answer must follow from the arguments alone.
        """


def as_numbers(rows: Any) -> np.ndarray:
    """Rows of numbers, from an array or any iterable of rows."""
    try:
        array = np.asarray(rows if hasattr(rows, "shape") else list(rows))
        if array.dtype.kind in "biuf":
            return array
    except (TypeError, ValueError):
        pass
    raise TopologyError(
        "a graph must be a name, a Topology, an object with an `at` method, a NetworkX graph, a square matrix, "
        f"or a list of (source, target) node numbers, not {rows!r:.80}"
    )


def _pairs(edges: Any) -> np.ndarray:
    array = as_numbers(edges)
    if array.size and array.shape[1:] != (2,):
        raise TopologyError(f"edges must be (source, target) pairs, not an array of shape {array.shape}")
    if array.dtype.kind == "f" and not np.all((np.abs(array) < 2**31) & (array == np.rint(array))):
        raise TopologyError("edges must be pairs of whole node numbers")
    return array.astype(np.int64, copy=False).reshape(-1, 2)
