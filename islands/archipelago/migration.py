"""Migration policies: when members leave, who, to whom, and whom they replace."""

from dataclasses import dataclass

import numpy as np

from islands.algorithms import stream as random
from islands.compiling.jit import kernel
from islands.errors import check_count, check_name, check_switch
from islands.evaluation.ranking import rank

SELECTIONS = ("best", "random", "tournament")
REPLACEMENTS = ("better", "worst", "random")
BEST, RANDOM_MEMBER, TOURNAMENT = range(3)
IF_BETTER, WORST, RANDOM_PLACE = range(3)


@dataclass(frozen=True)
class Migration:
    """Every `interval` generations, `size` members of each island are copied to its neighbours.

    They arrive `delay` epochs late, which lets messages overlap with work. Left out, both suit the run.
    A policy of your own subclasses this, and overrides any of `choose`, `route` and `place`.
    """

    interval: int | None = None
    size: int = 1
    delay: int | None = None
    select: str = "best"
    to: str = "all"
    replace: str = "better"
    asynchronous: bool = False

    def __post_init__(self) -> None:
        for name, least in (("interval", 1), ("size", 0), ("delay", 0)):
            if name == "size" or getattr(self, name) is not None:
                object.__setattr__(self, name, check_count(f"migration {name}", getattr(self, name), least))
        check_name("migration select", self.select, SELECTIONS)
        check_name("migration to", self.to, ("all", "one"))
        check_name("migration replace", self.replace, REPLACEMENTS)
        check_switch("asynchronous", self.asynchronous)

    def choose(self, positions: np.ndarray, costs: np.ndarray, seed: int) -> np.ndarray:
        """The indices of the members that leave."""
        return choose(costs, self.size, SELECTIONS.index(self.select), seed)

    def route(self, edges: np.ndarray, seed: int) -> np.ndarray:
        """Which of the graph's (source, target) edges carry emigrants this epoch, in their given order."""
        if self.to == "all":
            return edges
        shuffled = np.random.default_rng(seed).permutation(len(edges))
        return edges[np.sort(shuffled[np.unique(edges[shuffled, 0], return_index=True)[1]])]

    def place(self, positions: np.ndarray, costs: np.ndarray, arriving: np.ndarray, seed: int) -> np.ndarray:
        """For each of the `arriving` costs, the index of the member that it replaces, or -1 to turn it away."""
        return place(costs, arriving, REPLACEMENTS.index(self.replace), seed)


@kernel
def choose(costs: np.ndarray, size: int, select: int, seed: int) -> np.ndarray:
    """A partial shuffle, so that no member leaves twice."""
    if select == BEST:
        return _ranked(costs, size, 1.0)
    stream, n = np.full(1, seed, dtype=np.uint64), len(costs)
    pool = np.arange(n)
    for k in range(min(size, n)):
        pick = k + random.below(stream, n - k)
        if select == TOURNAMENT:
            rival = k + random.below(stream, n - k)
            pick = rival if costs[pool[rival]] < costs[pool[pick]] else pick
        pool[k], pool[pick] = pool[pick], pool[k]
    return pool[: min(size, n)]


@kernel
def place(costs: np.ndarray, arriving: np.ndarray, replace: int, seed: int) -> np.ndarray:
    """The best arrivals go first, and none displaces another."""
    slots, count = np.full(len(arriving), -1), len(arriving)
    places = choose(costs, count, int(RANDOM_MEMBER), seed) if replace == RANDOM_PLACE else _ranked(costs, count, -1.0)
    for k, arrival in enumerate(_ranked(arriving, len(places), 1.0)):
        if replace != IF_BETTER or arriving[arrival] < costs[places[k]]:
            slots[arrival] = places[k]
    return slots


@kernel
def _ranked(costs: np.ndarray, count: int, sign: float) -> np.ndarray:
    """The indices of the `count` lowest of sign * costs, in order, and by index among equals."""
    signed, order = np.empty(len(costs)), np.empty(min(count, len(costs)), dtype=np.int64)
    for index in range(len(costs)):
        signed[index] = sign * costs[index]
    rank(signed, order)
    return order
