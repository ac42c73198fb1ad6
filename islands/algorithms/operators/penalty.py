"""A ranking for CMA-ES under constraints, in which infeasible candidates count too."""

import numpy as np

from islands.evaluation.batch import Batch

WEIGHT = 0.5


def penalised(batch: Batch, size: int, sign: float, merits: np.ndarray) -> bool:
    """Fill in the `merits` of the first `size` rows, and return True, unless their costs rank them as well.

    The value and each constraint count in units of their spread in this generation. The penalty thus tightens as
    the population converges, which lets it slide along a constraint where ranking by violation would pin it.
    """
    values, excess = sign * batch.values[:size], batch.constraints[:size]
    if not (batch.violations[:size].any() and np.isfinite(values).all() and excess.size):
        return False
    with np.errstate(all="ignore"):
        excess = excess[:, (excess > 0).any(axis=0)]
        outside = np.maximum(excess / excess.std(axis=0), 0)
        merits[:size] = (values - values[0]) / (values.std() or 1) + WEIGHT * (outside + outside**2).sum(axis=1)
    return bool(np.isfinite(merits[:size]).all())
