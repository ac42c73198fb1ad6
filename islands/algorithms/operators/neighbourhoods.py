"""Whom a particle hears: a graph in any form, as lists that kernels read."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

import topologies
from islands import parts
from islands.errors import InputError, check_name
from islands.jit import kernel
from topologies.fixed import canonical

ALIASES = {"gbest": "complete", "lbest": "ring"}


class Neighbours(NamedTuple):
    """Particle i hears sources[starts[i]:starts[i + 1]]. Where all hear all, that is just the best, found anew."""

    starts: np.ndarray
    sources: np.ndarray
    everyone: bool
    include_self: bool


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
    """A particle that hears no other hears itself. `only_best` says that it follows just the best that it hears."""
    graph = plain_graph(spec)
    if only_best and graph == {"name": "complete"}:
        return Neighbours(np.arange(size + 1), np.zeros(size, dtype=np.int64), True, include_self)
    starts, sources = graph_of(graph, size, seed).feeders()
    selves = include_self | (np.diff(starts) == 0)
    sources = np.insert(sources, starts[:-1][selves], np.flatnonzero(selves))
    return Neighbours(starts + np.concatenate([[0], np.cumsum(selves)]), sources, False, include_self)


@kernel(allocates=False)
def elect(costs: np.ndarray, neighbours: Neighbours) -> None:
    """Let all hear the best, who hears the second best if it does not hear itself."""
    best, second = 0, len(costs) - 1
    for i in range(1, len(costs)):
        if costs[i] < costs[best]:
            best, second = i, best
        elif costs[i] < costs[second]:
            second = i
    for i in range(len(neighbours.sources)):
        neighbours.sources[i] = best if neighbours.include_self or i != best else second
