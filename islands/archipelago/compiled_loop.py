"""The loop of ask, evaluate and tell as one kernel, for any recipe of kernels and any compiled objective."""

from time import monotonic

import numba
import numpy as np

from islands.archipelago.statistics import BEST_COST, LOGGED, NFEV, NIT, count
from islands.archipelago.steps import CANDIDATES, DIM, ROWS, step
from islands.compiling.addresses import doubles_at
from islands.compiling.jit import kernel
from islands.evaluation.compiled import evaluate
from islands.evaluation.objective import Objective

AT_LIMIT, FULL = -1, -2  # Why the loop returned. FULL is for want of room to log improvements.
GLANCE = 0.01  # Seconds. A loop that pauses to look at the clock sooner than this is given more to do next time.


def note_pause(objective: Objective, began: float) -> None:
    if monotonic() - began < GLANCE:
        objective.stride *= 4


@kernel
def generations(
    handle: np.ndarray,
    row: np.ndarray,
    improvements: np.ndarray,
    address: int,
    data: np.ndarray,
    sign: float,
    until_generation: float,
    until_evals: float,
    max_evals: float,
    target: float,
) -> int:
    """Run generations until a limit. Returns how many candidates it left unscored, or else why it stopped."""
    genes = numba.carray(doubles_at(handle[CANDIDATES]), (handle[ROWS], handle[DIM]))
    room, free = np.zeros((3, len(genes))), np.zeros(len(genes), dtype=np.bool_)
    values, violations, costs = room[0], room[1], room[2]
    while row[NIT] < until_generation and row[NFEV] < until_evals and row[BEST_COST] > target:
        if row[LOGGED] + len(genes) > len(improvements):
            return FULL
        n = step(handle, costs[:0])
        if n == 0 or row[NFEV] + n > max_evals or not evaluate(address, data, genes, n, values):
            return n
        count(row, improvements, genes, values, violations, free, sign, costs[:n])
        step(handle, costs[:n])
    return AT_LIMIT
