"""Built-in graphs that change by epoch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from topologies.errors import TopologyError, check_whole
from topologies.fixed import as_topology, named
from topologies.graph import Topology

Statistics = Mapping[str, np.ndarray]


class BuiltIn:
    def check(self, n: int) -> None:
        """Refuse now what would otherwise fail at some later epoch."""


@dataclass(frozen=True)
class Shuffled(BuiltIn):
    """The graph is drawn again each epoch, on nodes in a new random order."""

    graph: Any = "ring"

    def at(self, n: int, epoch: int, statistics: Statistics, seed: int) -> Topology:
        order = np.random.default_rng(seed).permutation(n)
        return Topology(n, order[as_topology(self.graph, n, seed).edges], "shuffled")

    def check(self, n: int) -> None:
        as_topology(self.graph, n)


@dataclass(frozen=True)
class Alternating(BuiltIn):
    """The graphs take turns, for `every` epochs each."""

    graphs: Any = ("ring", "complete")
    every: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "every", check_whole("every", self.every))
        if not isinstance(self.graphs, list | tuple) or not self.graphs:
            raise TopologyError(f"graphs must be a list of one or more graphs, not {self.graphs!r:.80}")

    def at(self, n: int, epoch: int, statistics: Statistics, seed: int) -> Topology:
        return as_topology(self.graphs[epoch // self.every % len(self.graphs)], n, seed)

    def check(self, n: int) -> None:
        for graph in self.graphs:
            as_topology(graph, n)


@dataclass(frozen=True)
class Growing(BuiltIn):
    """A ring that reaches one node further every `every` epochs."""

    every: int = 10

    def __post_init__(self) -> None:
        object.__setattr__(self, "every", check_whole("every", self.every))

    def at(self, n: int, epoch: int, statistics: Statistics, seed: int) -> Topology:
        return named("ring", n, k=1 + min(epoch // self.every, n // 2))


@dataclass(frozen=True)
class Doubling(BuiltIn):
    """Each node feeds one other: 1 ahead, then 2, then 4, and so on round."""

    def at(self, n: int, epoch: int, statistics: Statistics, seed: int) -> Topology:
        nodes, step = np.arange(n), 2 ** (epoch % max(1, (n - 1).bit_length()))
        return Topology(n, np.column_stack([nodes, (nodes + step) % n]), "doubling")


CHANGING = {kind.__name__.lower(): kind for kind in (Shuffled, Alternating, Growing, Doubling)}
