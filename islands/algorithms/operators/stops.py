"""A population's own stopping rules, and the options that set them."""

import math
from dataclasses import dataclass

import numpy as np

from islands.algorithms.state import numbers
from islands.compiling.jit import kernel
from islands.errors import check_count, check_number
from islands.evaluation.ranking import INFEASIBLE


@kernel(allocates=False)
def judge(costs: np.ndarray, verdict: np.ndarray) -> None:
    """Take in a new generation's members. Their mean counts only when all are feasible."""
    scalars, best, mean = verdict[0], math.inf, 0.0
    for cost in costs:
        best = min(best, cost)
        mean += cost / len(costs) if cost < INFEASIBLE else math.nan
    scalars.idle = 0 if best < scalars.best else scalars.idle + 1
    scalars.halted = (
        scalars.idle >= scalars.stall or mean <= scalars.mean_target or abs(mean - scalars.mean) < scalars.mean_change
    )
    scalars.best, scalars.mean = min(best, scalars.best), mean


@dataclass(frozen=True, kw_only=True)
class Stopping:
    stall: int | None = None
    """Stop after this many generations with no better best."""
    mean_target: float | None = None
    """Stop once the members' mean value is this good."""
    mean_change: float | None = None
    """Stop once that mean changes by less than this in a generation."""

    def check_stops(self) -> None:
        if self.stall is not None:
            check_count("stall", self.stall)
        if self.mean_target is not None:
            check_number("mean_target", self.mean_target)
        if self.mean_change is not None:
            check_number("mean_change", self.mean_change, 0)

    @property
    def can_stop(self) -> bool:
        return (self.stall, self.mean_target, self.mean_change) != (None, None, None)

    def verdict(self, sign: float) -> np.ndarray:
        return numbers(
            stall=float(self.stall or math.inf),
            mean_target=math.nan if self.mean_target is None else float(sign * self.mean_target),
            mean_change=float(self.mean_change or 0),
            best=math.inf,
            mean=math.nan,
            idle=0,
            halted=0,
        )
