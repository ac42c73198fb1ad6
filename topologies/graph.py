"""The one graph type, and the protocol of graphs that change."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np


class TopologyError(ValueError):
    """A graph that cannot be made as asked."""


class Topology:
    """A directed graph on nodes 0 to n - 1, with no self or double edges. An edge (a, b) means that a feeds b.

    `edges` has shape (m, 2), and is sorted by target and then by source.
    """

    def __init__(self, n: int, edges: Any = (), name: str = "custom") -> None:
        pairs = np.asarray(edges, dtype=np.int64).reshape(-1, 2)
        if pairs.size and not 0 <= pairs.min() <= pairs.max() < n:
            raise TopologyError(f"the edges of a graph of {n} nodes must join nodes 0 to {n - 1}")
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        targets, sources = np.divmod(np.unique(pairs[:, 1] * n + pairs[:, 0]), n)
        self.n, self.name, self.edges = n, name, np.column_stack([sources, targets])

    def feeders(self) -> tuple[np.ndarray, np.ndarray]:
        """(starts, sources), where sources[starts[i]:starts[i + 1]] feed node i."""
        return np.searchsorted(self.edges[:, 1], np.arange(self.n + 1)), self.edges[:, 0].copy()

    def __repr__(self) -> str:
        return f"<Topology {self.name}: {self.n} nodes, {len(self.edges)} edges>"


@runtime_checkable
class Changing(Protocol):
    """A graph that differs from one epoch to the next."""

    def at(self, n: int, epoch: int, statistics: Mapping[str, np.ndarray], seed: int) -> Any:
        """The graph of `n` nodes for this epoch, in any form that `resolve` takes.

        `statistics` holds one number a node under each name. The answer must follow from the arguments alone.
        """
