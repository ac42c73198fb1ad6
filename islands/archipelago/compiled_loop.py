"""The loop of ask, evaluate and tell as one kernel, for a recipe of kernels and a compiled objective."""

import functools
from time import monotonic
from typing import Any

import numpy as np

from islands.archipelago.statistics import BEST_COST, LOGGED, NFEV, NIT, count
from islands.compiling.jit import outer_loop
from islands.evaluation.compiled import evaluate
from islands.evaluation.objective import Objective

AT_LIMIT, FULL = -1, -2  # Why the loop returned. FULL is for want of room to log improvements.
GLANCE = 0.01  # Seconds. A loop that pauses to look at the clock sooner than this is given more to do next time.


def scratch_for(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Room for values, violations and costs, and a mask of no free rows."""
    return np.zeros((3, rows)), np.zeros(rows, dtype=bool)


def note_pause(objective: Objective, began: float) -> None:
    if monotonic() - began < GLANCE:
        objective.stride *= 4


@functools.cache
def compiled_loop(ask: Any, tell: Any) -> Any:
    """A kernel that runs generations until a limit. It returns how many candidates it left unscored, or else why."""

    def generations(
        state: Any,
        row: np.ndarray,
        improvements: np.ndarray,
        scratch: tuple[np.ndarray, np.ndarray],
        address: int,
        data: np.ndarray,
        sign: float,
        until_generation: float,
        until_evals: float,
        max_evals: float,
        target: float,
    ) -> int:
        (room, free), genes = scratch, state.candidates
        values, violations, costs = room[0], room[1], room[2]
        while row[NIT] < until_generation and row[NFEV] < until_evals and row[BEST_COST] > target:
            if row[LOGGED] + len(genes) > len(improvements):
                return FULL
            n = ask(state)
            if n == 0 or row[NFEV] + n > max_evals or not evaluate(address, data, genes, n, values):
                return n
            count(row, improvements, genes, values, violations, free, sign, costs[:n])
            tell(state, costs[:n])
        return AT_LIMIT

    return outer_loop(generations)
