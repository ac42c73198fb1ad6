"""An island's ledger, one vector of its counts and its best, and the kernels that write in it."""

import functools
import math
from typing import Any

import numpy as np

from islands.jit import kernel, outer_loop
from islands.problem.compiled import evaluate
from islands.problem.cost import INFEASIBLE, cost_of

# The ledger's entries. BEST_* is the best that the island evaluated itself, and HELD also counts arrivals.
EPOCH, ISLAND, NFEV, NIT, FAILURES, BEST_COST, BEST_VALUE, BEST_VIOLATION, HELD, LOGGED = range(10)
# Entries that only a summary fills in. After the header come the best's genes, and then the members' centre.
SIZE, CURRENT, MEAN, DIVERSITY, SEPARATION, HEADER = range(10, 16)
IMPROVEMENT_COLUMNS = 4  # epoch, island, the count of evaluations on that island, cost
AT_LIMIT, FULL = -1, -2  # Why a compiled loop returned. FULL is for want of room to log improvements.


def opening(island: int, dim: int) -> np.ndarray:
    ledger = np.zeros(HEADER + 2 * dim)
    ledger[EPOCH], ledger[ISLAND], ledger[BEST_COST], ledger[HELD] = -1, island, np.inf, np.inf
    ledger[BEST_VALUE] = ledger[BEST_VIOLATION] = np.nan
    return ledger


@kernel(allocates=False)
def account(
    ledger: np.ndarray,
    improvements: np.ndarray,
    candidates: np.ndarray,
    values: np.ndarray,
    violations: np.ndarray,
    sign: float,
    costs: np.ndarray,
) -> int:
    """Enter a generation, and fill in its `costs`. Returns the row of a new best, or -1."""
    best_row, best_cost, failures = -1, ledger[BEST_COST], 0
    for row in range(len(costs)):
        cost = costs[row] = cost_of(values[row], violations[row], sign)
        failures += cost == math.inf
        if cost < best_cost:
            best_row, best_cost, entry = row, cost, int(ledger[LOGGED])
            improvements[entry, 0], improvements[entry, 1] = ledger[EPOCH], ledger[ISLAND]
            improvements[entry, 2], improvements[entry, 3] = ledger[NFEV] + row + 1, cost
            ledger[LOGGED] += 1
    if best_row >= 0:
        ledger[BEST_COST], ledger[HELD] = best_cost, min(best_cost, ledger[HELD])
        ledger[BEST_VALUE], ledger[BEST_VIOLATION] = values[best_row], violations[best_row]
        for j in range(candidates.shape[1]):
            ledger[HEADER + j] = candidates[best_row, j]
    ledger[NFEV] += len(costs)
    ledger[FAILURES] += failures
    ledger[NIT] += 1
    return best_row


@functools.cache
def compiled_loop(ask: Any, tell: Any) -> Any:
    """A kernel that asks, scores and tells until a limit. It returns how many it left unscored, or else why."""

    def generations(
        state: Any,
        ledger: np.ndarray,
        improvements: np.ndarray,
        scratch: np.ndarray,
        address: int,
        data: np.ndarray,
        sign: float,
        until_generation: float,
        until_evals: float,
        max_evals: float,
        target: float,
    ) -> int:
        values, violations, costs = scratch[0], scratch[1], scratch[2]
        while ledger[NIT] < until_generation and ledger[NFEV] < until_evals and ledger[BEST_COST] > target:
            if ledger[LOGGED] + len(values) > len(improvements):
                return FULL
            n = ask(state)
            if n == 0 or ledger[NFEV] + n > max_evals or not evaluate(address, data, state.candidates, n, values):
                return n
            account(ledger, improvements, state.candidates, values, violations, sign, costs[:n])
            tell(state, costs[:n])
        return AT_LIMIT

    return outer_loop(generations)


@kernel
def summarise(ledger: np.ndarray, positions: np.ndarray, costs: np.ndarray, width: np.ndarray) -> np.ndarray:
    """A copy of the ledger with the members' statistics. Distances are root mean squares, in variables' ranges."""
    summary, (n, dim) = ledger.copy(), positions.shape
    centre, squares = summary[HEADER + dim :], np.zeros(dim)
    current, total, feasible = math.inf, 0.0, 0
    for i in range(n):
        current = min(current, costs[i])
        if costs[i] < INFEASIBLE:
            total, feasible = total + costs[i], feasible + 1
        for j in range(dim):
            offset = positions[i, j] - positions[0, j]  # About a member, so that a tight cluster keeps its digits.
            centre[j] += offset
            squares[j] += offset * offset
    spread = 0.0
    for j in range(dim if n else 0):
        spread += max(squares[j] / n - (centre[j] / n) ** 2, 0.0) / width[j] ** 2
        centre[j] = (centre[j] / n + positions[0, j]) / width[j]
    summary[SIZE], summary[CURRENT], summary[DIVERSITY] = n, current, math.sqrt(spread / dim)
    summary[MEAN] = total / feasible if feasible else math.inf
    return summary


@kernel
def separate(summaries: np.ndarray) -> None:
    """Fill in how far each island's centre lies from the centre of them all."""
    n, dim = len(summaries), (summaries.shape[1] - HEADER) // 2
    middle = np.zeros(dim)
    for i in range(n):
        for j in range(dim):
            middle[j] += summaries[i, HEADER + dim + j] / n
    for i in range(n):
        total = 0.0
        for j in range(dim):
            total += (summaries[i, HEADER + dim + j] - middle[j]) ** 2
        summaries[i, SEPARATION] = math.sqrt(total / dim)
