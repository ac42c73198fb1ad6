"""Every graph by name, fixed or changing."""

from collections.abc import Callable
from typing import Any

from topologies.changing import CHANGING, BuiltIn
from topologies.errors import TopologyError, check_known
from topologies.fixed import FIXED, as_topology, canonical, options_of
from topologies.graph import Changing, Topology

CATALOGUE: dict[str, Callable[..., Any]] = {**FIXED, **CHANGING}


def build(name: str, n: int, seed: int = 0, **options: Any) -> Any:
    """The graph of that name on `n` nodes: a Topology, or a Changing. `seed` serves the random ones."""
    return resolve({"name": name, **options}, n, seed)


def resolve(graph: Any, n: int | None = None, seed: int = 0) -> Topology | Changing:
    """A name, a {"name": ..., option: value} table or a graph in any form, as a graph of `n` nodes."""
    table = {"name": graph} if isinstance(graph, str) else graph
    if isinstance(table, dict) and "name" in table and "edges" not in table:
        check_known("topology", name := canonical(table["name"]), CATALOGUE)
        if name in CHANGING:
            options = {option: value for option, value in table.items() if option != "name"}
            for option in options:
                check_known(f"{name} option", option, options_of(CHANGING[name]))
            graph = CHANGING[name](**options)
    if not callable(getattr(graph, "at", None)) or hasattr(graph, "shape"):  # A pandas table has an `at` too.
        return as_topology(graph, n, seed)
    if isinstance(graph, type):
        raise TopologyError(f"{graph.__name__} is a class: give {graph.__name__}()")
    if isinstance(graph, BuiltIn) and n is not None:
        graph.check(n)
    return graph
