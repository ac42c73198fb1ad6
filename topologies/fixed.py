"""A graph that does not change, from its name or from any form in which users hold one."""

import functools
import inspect
import math
from collections.abc import Callable, Mapping
from numbers import Number
from typing import Any

import numpy as np

from topologies import drawn, regular
from topologies.errors import TopologyError, check_known, check_nodes, check_whole
from topologies.graph import Topology, as_numbers

REGULAR: dict[str, Callable[..., Any]] = {
    maker.__name__: maker
    for maker in (
        regular.isolated,
        regular.one_way_ring,
        regular.ring,
        regular.chain,
        regular.star,
        regular.wheel,
        regular.complete,
        regular.grid,
        regular.torus,
        regular.hypercube,
        regular.tree,
        regular.ring_of_cliques,
    )
}
DRAWN: dict[str, Callable[..., Any]] = {
    maker.__name__: maker for maker in (drawn.random_regular, drawn.erdos_renyi, drawn.small_world, drawn.scale_free)
}
FIXED = REGULAR | DRAWN
ALIASES = {
    "none": "isolated",
    "fully_connected": "complete",
    "von_neumann": "torus",
    "watts_strogatz": "small_world",
    "barabasi_albert": "scale_free",
}
LARGEST_CACHED = 1024


def canonical(name: Any) -> str:
    """Names may be written in any case, and with hyphens or spaces."""
    spelt = str(name).strip().lower().replace("-", "_").replace(" ", "_")
    return ALIASES.get(spelt, spelt)


@functools.cache
def options_of(maker: Callable[..., Any]) -> dict[str, Any]:
    """Each option that a graph takes, with its default."""
    parameters = inspect.signature(maker).parameters
    return {name: parameter.default for name, parameter in parameters.items() if name not in ("n", "seed")}


def named(name: str, n: int | None = None, seed: int = 0, **options: Any) -> Topology:
    check_known("topology", name := canonical(name), FIXED)
    if n is None:
        raise TopologyError(f"the topology {name!r} needs a number of nodes")
    n, seed = check_nodes(n), check_whole("seed", seed, 0, math.inf) if name in DRAWN else 0
    for option, value in options.items():
        check_known(f"{name} option", option, options_of(FIXED[name]))
        if not isinstance(value, Number | np.bool_ | None):
            raise TopologyError(f"the {name} option {option} cannot be {value!r}")
    return (_made if n <= LARGEST_CACHED else _made.__wrapped__)(name, n, seed, **options)


@functools.lru_cache(maxsize=64, typed=True)
def _made(name: str, n: int, seed: int, **options: Any) -> Topology:
    if name in DRAWN:
        return Topology.from_networkx(DRAWN[name](n, seed, **options), name)
    return Topology(n, REGULAR[name](n, **options), name)


def as_topology(graph: Any, n: int | None = None, seed: int = 0) -> Topology:
    """`graph` as a Topology, which must have `n` nodes if that is given."""
    topology = _converted(graph, n, seed)
    if n not in (None, topology.n):
        raise TopologyError(f"the graph has {topology.n} nodes, but {n} are needed")
    return topology


def _converted(graph: Any, n: int | None, seed: int) -> Topology:
    if isinstance(graph, Topology):
        return graph
    if isinstance(graph, str):
        return named(graph, n, seed)
    if isinstance(graph, dict):
        return _from_table(graph, n, seed)
    if hasattr(graph, "is_directed"):
        return Topology.from_networkx(graph)
    if hasattr(graph, "tocoo"):
        return Topology.from_matrix(graph)
    rows = as_numbers(graph)
    # Two edges look like a 2 x 2 matrix. They are edges if there is a third node.
    two_edges = rows.shape == (2, 2) and (n > 2 if n else rows.max() > 1)
    if not rows.size or (rows.shape[1:] == (2,) and len(rows) != 2) or two_edges:
        return Topology(n, rows)
    return Topology.from_matrix(rows)


def _from_table(table: Mapping[str, Any], n: int | None, seed: int) -> Topology:
    if "edges" in table:
        for key in table:
            check_known("key beside edges", key, ["n", "edges", "name", "two_way"])
        return Topology(**{"n": n, **table})
    if "name" not in table:
        raise TopologyError(f"a graph's table needs a 'name' or 'edges', not {table!r:.80}")
    return named(**{"n": n, "seed": seed, **table})
