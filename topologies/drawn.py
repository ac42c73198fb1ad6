"""Random graphs, which NetworkX draws from a seed. All their edges go both ways."""

import math
from typing import Any

from topologies.errors import TopologyError, check_chance, check_size, check_whole


def random_regular(n: int, seed: int, degree: int | None = None) -> Any:
    """Every node has the same number of neighbours, 4 where it can."""
    degree = min(4, n - 1) if degree is None else check_whole("degree", degree, 0)
    if degree >= n:
        raise TopologyError(f"a regular graph of {n} nodes can have a degree of at most {n - 1}, not {degree}")
    if n * degree % 2:
        raise TopologyError(f"a regular graph of {n} nodes needs an even degree: {degree - 1} or {degree + 1}")
    check_size(n * degree)
    if 2 * degree > n:  # Drawing a dense one directly can take for ever.
        return _networkx().complement(random_regular(n, seed, n - 1 - degree))
    return _networkx().random_regular_graph(degree, n, seed)


def erdos_renyi(n: int, seed: int, p: float | None = None) -> Any:
    """Each pair is joined with chance p, by default 2 ln(n) / n."""
    p = min(1.0, 2 * math.log(n) / n) if p is None else check_chance("p", p)
    check_size(p * n * n)
    return _networkx().fast_gnp_random_graph(n, p, seed)


def small_world(n: int, seed: int, k: int = 2, p: float = 0.1) -> Any:
    """Watts and Strogatz: a ring of k a side, each edge moved with chance p."""
    neighbours, p = min(2 * check_whole("k", k), n), check_chance("p", p)
    check_size(n * neighbours)
    try:
        return _networkx().connected_watts_strogatz_graph(n, neighbours, p, seed=seed)
    except _networkx().NetworkXError:
        raise TopologyError(f"no connected small world of {n} nodes was drawn: raise k or lower p") from None


def scale_free(n: int, seed: int, m: int = 2) -> Any:
    """Barabási and Albert: each new node joins m others, favouring hubs."""
    m = check_whole("m", m)
    if n <= 2:
        return _networkx().complete_graph(n)
    if m >= n:
        raise TopologyError(f"a scale-free graph of {n} nodes can have an m of at most {n - 1}, not {m}")
    check_size(2 * n * m)
    return _networkx().barabasi_albert_graph(n, m, seed)


def _networkx() -> Any:
    import networkx

    return networkx
