"""The one place where candidates are compared: each gets a cost, and the lower cost wins.

Feasible candidates come first, by value. Infeasible ones follow, by violation. Failed ones cost infinity.
"""

import math

import numpy as np

from islands.jit import kernel

HUGE = 1e250  # Values above this are squeezed, in order, to leave room for the infeasible.
INFEASIBLE = 1e254  # Costs from here up are violations.
VIOLATION_UNIT = 1e280


@kernel(allocates=False, inline=True)
def cost_of(value: float, violation: float, sign: float) -> float:
    """`sign` is 1 to minimise and -1 to maximise."""
    if not (math.isfinite(value) and violation >= 0):
        return math.inf
    if violation > 0:
        return VIOLATION_UNIT * min(max(violation, 1e-25), 1e27)
    cost = sign * value
    return cost if cost <= HUGE else HUGE * (1 + math.log(cost / HUGE))


def values_of(costs: np.ndarray, sign: float) -> np.ndarray:
    """The objective's values behind `costs`: NaN for the infeasible and the failed."""
    squeezed = HUGE * np.exp(np.clip(costs, HUGE, 134 * HUGE) / HUGE - 1)
    return np.where(costs < INFEASIBLE, sign * np.where(costs <= HUGE, costs, squeezed), np.nan)


def violations_of(costs: np.ndarray) -> np.ndarray:
    """The violations behind `costs`: 0 for the feasible, NaN for the failed."""
    return np.where(costs < INFEASIBLE, 0.0, np.where(costs < np.inf, costs / VIOLATION_UNIT, np.nan))
