"""The error for a graph that cannot be made, and the checks that raise it."""

import difflib
from collections.abc import Collection
from numbers import Real
from typing import Any

MOST_NODES, MOST_EDGES = 5_000_000, 20_000_000


class TopologyError(ValueError):
    """A graph that cannot be made as asked."""


def check_known(what: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        nearest = difflib.get_close_matches(name, known, n=1)
        advice = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(known)}"
        raise TopologyError(f"unknown {what} {name!r}: {advice if known else 'it takes none'}")


def check_whole(name: str, value: Any, least: int = 1, most: float = 2**63 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Real) or value < least or value % 1:
        raise TopologyError(f"{name} must be a whole number of at least {least}, not {value!r}")
    if not value <= most:
        raise TopologyError(f"{name} is above the limit, {most:,}")
    return int(value)  # type: ignore[call-overload]


def check_nodes(n: Any) -> int:
    return check_whole("the number of nodes", n, most=MOST_NODES)


def check_chance(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value < 0 or not value <= 1:
        raise TopologyError(f"{name} must be a probability, from 0 to 1, not {value!r}")
    return float(value)


def check_flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise TopologyError(f"{name} must be true or false, not {value!r}")
    return bool(value)


def check_size(edges: float) -> None:
    """Refuse a graph before its edges fill the memory."""
    if edges > MOST_EDGES:
        raise TopologyError(f"this graph would have {edges:,.0f} edges, but the limit is {MOST_EDGES:,}")
