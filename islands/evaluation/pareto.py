"""Sets of points with several costs each, all minimised: dominance, scaling, hypervolume and subset selection."""

import math

import numpy as np

from islands.compiling.jit import kernel

EXACT_UP_TO = 4  # Objectives. With more, an exact hypervolume would take longer than the search.
SAMPLES = 1024
MARGIN = 0.1  # A reference point lies this share of each range beyond the worst.


def nondominated(costs: np.ndarray) -> np.ndarray:
    """The rows that no other row dominates. Of equal rows, one stays."""
    import moocore

    return np.flatnonzero(moocore.is_nondominated(costs)) if len(costs) > 1 else np.arange(len(costs))


def widths(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Ranges to divide by. An objective that has none takes its own size."""
    return np.where(high > low, high - low, np.where(low == 0, 1, np.abs(low)))


def normalised(costs: np.ndarray) -> np.ndarray:
    """Each objective runs from 0 at its best to 1 at its worst."""
    low = costs.min(axis=0)
    return (costs - low) / widths(low, costs.max(axis=0))


def hypervolume(costs: np.ndarray, reference: np.ndarray) -> float:
    """The volume that the rows dominate, up to `reference`. Past four objectives it is a repeatable estimate."""
    import moocore

    if not len(inside := costs[(costs < reference).all(axis=1)]):
        return 0.0
    if len(reference) <= EXACT_UP_TO:
        return float(moocore.hypervolume(inside, ref=reference))
    sides = reference - inside.min(axis=0)
    share = moocore.hv_approx((inside - reference) / sides, ref=0, nsamples=SAMPLES, method="DZ2019-HW")
    return float(share) * math.prod(sides.tolist())


@kernel
def representatives(costs: np.ndarray, count: int) -> np.ndarray:
    """`count` rows of normalised costs: the best in each objective, then each time the row that is least well covered.

    A row is covered by a chosen one as in IGD+: the distance counts only the objectives in which the row is better.
    """
    n, m = costs.shape
    columns, gaps, distances = np.empty((m, n)), np.full(n, np.inf), np.empty(n)
    for i in range(n):
        for k in range(m):
            columns[k, i] = costs[i, k]
    chosen = np.empty(min(count, n), dtype=np.int64)
    for place in range(len(chosen)):
        pick, best = 0, -math.inf
        for i in range(n):
            merit = gaps[i] if place >= m or gaps[i] < 0 else 2 - columns[place, i]
            if merit > best:
                pick, best = i, merit
        chosen[place] = pick
        for k in range(m):
            for i in range(n):
                lead = max(columns[k, pick] - columns[k, i], 0.0)
                distances[i] = (distances[i] if k else 0.0) + lead * lead
        for i in range(n):
            gaps[i] = min(gaps[i], distances[i])
        gaps[pick] = -1.0
    return chosen
