"""Particles' neighbourhoods: a graph in any form, as adjacency lists that kernels read."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

import topologies
from islands.compiling.jit import kernel
from islands.config import parts
from islands.errors import InputError, check_name
from topologies.fixed import canonical

ALIASES = {"gbest": "complete", "lbest": "ring"}


class Neighbours(NamedTuple):
    """Particle i's neighbours are sources[starts[i]:starts[i + 1]]. With no sources, the graph is complete."""

    starts: np.ndarray
    sources: np.ndarray
    include_self: bool
    leaders: np.ndarray


def plain_graph(spec: Any) -> Any:
    """A table that names a graph, or a graph that `run.json` can hold."""
    if isinstance(spec, str) or (isinstance(spec, Mapping) and "edges" not in spec):
        name, options = parts.parse(spec)
        if ":" not in name:
            check_name("neighbourhood", name := canonical(name), [*ALIASES, *topologies.CATALOGUE])
            return {"name": ALIASES.get(name, name)} | options
        spec = parts.build("neighbourhood", spec, {})
    return spec if isinstance(spec, list | tuple) else graph_of(spec, None)


def graph_of(graph: Any, size: int | None, seed: int = 0) -> topologies.Topology:
    try:
        resolved = topologies.resolve(graph, size, seed)
    except topologies.TopologyError as error:
        raise InputError(f"neighbourhood: {error}") from None
    if not isinstance(resolved, topologies.Topology):
        raise InputError("a neighbourhood must be a fixed graph, such as 'ring': one that changes serves as topology")
    return resolved


def neighbours_in(spec: Any, size: int, seed: int, include_self: bool, only_best: bool) -> Neighbours:
    """A particle with no neighbour is its own. `only_best` says that each follows just its best neighbour."""
    graph, leaders = plain_graph(spec), np.zeros(size, dtype=np.uint64)  # Unsigned indices need no check for wrapping.
    if only_best and graph == {"name": "complete"}:
        return Neighbours(np.zeros(0, dtype=np.uint64), np.zeros(0, dtype=np.uint64), include_self, leaders)
    starts, sources = _lists(graph_of(graph, size, seed), include_self)
    return Neighbours(starts, sources, include_self, leaders)


@functools.lru_cache(maxsize=4)
def _lists(graph: topologies.Topology, include_self: bool) -> tuple[np.ndarray, np.ndarray]:
    """The swarms of a run mostly share one graph."""
    starts, sources = graph.feeders()
    selves = include_self | (np.diff(starts) == 0)
    sources = np.insert(sources, starts[:-1][selves], np.flatnonzero(selves))
    return (starts + np.cumsum([0, *selves])).astype(np.uint64), sources.astype(np.uint64)


@kernel(allocates=False)
def elect(costs: np.ndarray, neighbours: Neighbours) -> None:
    """Find each particle's leader: the one that it hears with the lowest cost."""
    starts, sources, leaders = neighbours.starts, neighbours.sources, neighbours.leaders
    if len(sources):
        link = starts[0]
        for i in range(len(leaders)):
            leader = sources[link]
            lowest, link = costs[leader], link + np.uint64(1)
            while link < starts[i + 1]:
                rival = sources[link]
                leader, lowest = (rival, costs[rival]) if costs[rival] < lowest else (leader, lowest)
                link += np.uint64(1)
            leaders[i] = leader
        return
    best, second = 0, len(costs) - 1
    for i in range(1, len(costs)):
        if costs[i] < costs[best]:
            best, second = i, best
        elif costs[i] < costs[second]:
            second = i
    for i in range(len(leaders)):
        leaders[i] = best if neighbours.include_self or i != best else second
