"""Survival: which parents and children make the next generation."""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from islands.algorithms.rows import copy_row
from islands.compiling.jit import kernel
from islands.evaluation.ranking import rank


class Survival(NamedTuple):
    """Room for the elites' indices, and for the merits and indices of all who compete."""

    elites: np.ndarray
    merits: np.ndarray
    losers: np.ndarray


def survival_for(elites: int, children: int) -> Survival:
    return Survival(
        np.zeros(elites, dtype=np.int64), np.zeros(elites + children), np.zeros(elites + children, np.int64)
    )


@kernel(allocates=False)
def survive(
    positions: np.ndarray, costs: np.ndarray, children: np.ndarray, child_costs: np.ndarray, survival: Survival
) -> None:
    """The elites compete with the children, and the worst go until the size is restored. A child wins a tie.

    With no elites that is generational replacement, and with all as elites it is (mu + lambda).
    """
    elites, kept, born = survival.elites, len(survival.elites), len(child_costs)
    merits, losers = survival.merits[: kept + born], survival.losers[: kept + born - len(costs)]
    rank(costs, elites)
    for k in range(kept + born):
        merits[k] = -(costs[elites[k]] if k < kept else child_costs[k - kept])
    rank(merits, losers)
    for k in losers:  # No cost is NaN, so it can mark who has no place,
        merits[k] = math.nan
    for slot in range(len(costs)):  # and which places are free.
        costs[slot] = math.nan
    for k in range(kept):
        costs[elites[k]] = -merits[k]
    slot = 0
    for child in range(born):
        if not math.isnan(merits[kept + child]):
            while not math.isnan(costs[slot]):
                slot += 1
            costs[slot] = child_costs[child]
            copy_row(positions, slot, children, child)


@kernel(allocates=False)
def remember(bests: np.ndarray, best_costs: np.ndarray, positions: np.ndarray, costs: np.ndarray) -> None:
    """Each position competes with its own particle's best, and wins a tie."""
    for first in range(0, len(costs), 64):  # Who improves cannot be foreseen, so a bit each takes a branch's place.
        block, held, winners = costs[first : first + 64], best_costs[first:], np.uint64(0)
        for k in range(len(block)):
            winners |= np.uint64(block[k] <= held[k]) << np.uint64(k)
        while winners:
            winner = trailing_zeros(winners)
            held[winner] = block[winner]
            copy_row(bests, first + np.int64(winner), positions, first + np.int64(winner))
            winners &= winners - np.uint64(1)
