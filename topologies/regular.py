"""Graphs that their size and options fix. Runs build them all the time, so they need NumPy alone."""

import math

import numpy as np

from topologies.errors import TopologyError, check_flag, check_size, check_whole


def isolated(n: int) -> np.ndarray:
    """No edges."""
    return np.empty((0, 2), dtype=np.int64)


def ring(n: int, k: int = 1, one_way: bool = False) -> np.ndarray:
    """Each node is joined to the k nearest on each side."""
    reach = min(check_whole("k", k), n - 1)
    check_size(n * reach)
    sources = np.repeat(np.arange(n), reach)
    return _joined(sources, (sources + np.tile(np.arange(1, reach + 1), n)) % n, one_way)


def one_way_ring(n: int, k: int = 1) -> np.ndarray:
    """Each node feeds the next k."""
    return ring(n, k, one_way=True)


def chain(n: int, one_way: bool = False) -> np.ndarray:
    """A ring cut open."""
    return _joined(np.arange(n - 1), np.arange(1, n), one_way)


def star(n: int) -> np.ndarray:
    """Node 0 is joined to all the others."""
    return _joined(np.zeros(n, dtype=np.int64), np.arange(n))


def wheel(n: int) -> np.ndarray:
    """A star whose other nodes form a ring."""
    return np.concatenate([star(n), ring(max(n - 1, 1)) + 1])


def complete(n: int) -> np.ndarray:
    """Every node feeds every other."""
    return one_way_ring(n, n)


def grid(n: int, rows: int | None = None) -> np.ndarray:
    """A rectangle, each node joined to those above, below and beside it."""
    nodes = _rectangle("grid", n, "rows", rows)
    return np.concatenate([_joined(nodes[:-1], nodes[1:]), _joined(nodes[:, :-1], nodes[:, 1:])])


def torus(n: int, rows: int | None = None) -> np.ndarray:
    """A grid that wraps round: von Neumann's neighbourhood."""
    nodes = _rectangle("torus", n, "rows", rows)
    return np.concatenate([_joined(nodes, np.roll(nodes, 1, axis)) for axis in (0, 1)])


def hypercube(n: int) -> np.ndarray:
    """Nodes whose numbers differ in one bit are joined."""
    bits = n.bit_length() - 1
    if n != 2**bits:
        raise TopologyError(f"a hypercube needs a power of two nodes, such as {2**bits} or {2 ** (bits + 1)}, not {n}")
    sources = np.repeat(np.arange(n), bits)
    return _joined(sources, sources ^ np.tile(2 ** np.arange(bits), n), one_way=True)


def tree(n: int, branching: int = 2) -> np.ndarray:
    """Node 0 is the root, and each level fills before the next."""
    children = np.arange(1, n)
    return _joined((children - 1) // min(check_whole("branching", branching), n), children)


def ring_of_cliques(n: int, cliques: int | None = None) -> np.ndarray:
    """Complete groups, each one's last node joined to the next one's first."""
    nodes = _rectangle("ring of cliques", n, "cliques", cliques)
    check_size(n * nodes.shape[1])
    within = nodes[:, complete(nodes.shape[1])].reshape(-1, 2)
    return np.concatenate([within, _joined(nodes[:, -1], np.roll(nodes[:, 0], -1))])


def _joined(sources: np.ndarray, targets: np.ndarray, one_way: bool = False) -> np.ndarray:
    edges = np.column_stack([sources.ravel(), targets.ravel()])
    return edges if check_flag("one_way", one_way) else np.concatenate([edges, edges[:, ::-1]])


def _rectangle(graph: str, n: int, option: str, rows: int | None) -> np.ndarray:
    """The nodes in rows. Left to us, the rectangle is the squarest."""
    fitting = [count for count in range(1, math.isqrt(n) + 1) if n % count == 0]
    if rows is None:
        if fitting == [1] and n > 3:
            raise TopologyError(f"a {graph} cannot have {n} nodes, a prime: use {n - 1} or {n + 1}, or {option}=1")
        rows = fitting[-1]
    elif n % (rows := check_whole(option, rows)):
        counts = ", ".join(map(str, sorted({*fitting, *(n // count for count in fitting)})))
        raise TopologyError(f"a {graph} of {n} nodes cannot have {rows} {option}: choose from {counts}")
    return np.arange(n).reshape(rows, -1)
