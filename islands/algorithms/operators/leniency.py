"""Selection between parents and children under constraints, in which a slightly infeasible point may win."""

import numpy as np

from islands.evaluation.ranking import INFEASIBLE

FIRST_SHARE, STRICT_FROM = 0.7, 0.8


def select_leniently(
    held_costs: np.ndarray, held_values: np.ndarray, costs: np.ndarray, values: np.ndarray, progress: float
) -> np.ndarray:
    """The epsilon-constrained rule (Takahama and Sakai, 2006): of two that violate little, the lower value wins.

    Little is what a share of the members manage, which falls to none as `progress` nears 1. Selection goes by
    cost, so a loser's cost becomes infinite: in `held_costs` itself, or in the children's that are returned.
    """
    share = FIRST_SHARE * (1 - progress / STRICT_FROM)
    level = np.sort(held_costs)[int(share * len(held_costs))] if share > 0 else 0.0
    parents = np.where(held_costs < INFEASIBLE, held_costs, held_values)
    lenient = (
        (np.maximum(costs, held_costs) <= level)
        & np.isfinite(values)
        & np.isfinite(parents)
        & (INFEASIBLE <= level < np.inf)
    )
    wins = np.where(lenient, values < parents, costs <= held_costs)
    held_costs[wins & (costs > held_costs)], held_values[wins] = np.inf, values[wins]
    return np.where(~wins & (costs <= held_costs), np.inf, costs)
