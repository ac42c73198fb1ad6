"""Cheap constraints, checked before the objective: all with `check_first`, or those with SciPy's `keep_feasible`."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from islands.config import parts
from islands.errors import InputError
from islands.evaluation.batch import NO_CONSTRAINTS, Batch
from islands.evaluation.objective import Objective


def first_constraints(given: Sequence[Any], check_first: bool, linear: bool) -> list[int]:
    """The indices of the constraints that are checked first. As in SciPy, an equality ignores `keep_feasible`.

    With `linear`, every `LinearConstraint` is among them, which stops the few candidates that could not be repaired.
    """
    if check_first and not given:
        raise InputError("check_first needs constraints=: those in an Outcome are known only after the call")
    loaded = [parts.load(each) if isinstance(each, str) else each for each in given]
    return [
        number
        for number, each in enumerate(loaded)
        if check_first
        or (linear and hasattr(each, "A"))
        or (hasattr(each, "keep_feasible") and np.any(np.less(each.lb, each.ub) & each.keep_feasible))
    ]


def checked(objective: Objective, genes: np.ndarray, island: int = 0) -> Batch:
    """Those candidates with their constraints' values, and NaN for the objective's."""
    batch = Batch.of(genes)
    batch.values[:], batch.free[:], batch.unchecked = np.nan, True, dict.fromkeys(range(len(genes)), True)
    if objective.constraints:
        objective.check(batch, island)
    return batch


class Screen:
    def __init__(self, objective: Objective, first: list[int]) -> None:
        self._objective = dataclasses.replace(objective, constraints=[objective.constraints[i] for i in first])
        self._is_aligned = first == list(range(len(first)))

    def refused(self, genes: np.ndarray, island: int = 0) -> tuple[np.ndarray, Batch]:
        """The rows that the objective must not get, and their answers. A constraint that fails or is NaN refuses."""
        batch = checked(self._objective, genes, island)
        is_refused = batch.violations != 0
        is_refused[[*batch.failures]] = True
        if not self._is_aligned:  # Their columns would be taken for other constraints'.
            batch.margins = NO_CONSTRAINTS
        return (rows := np.flatnonzero(is_refused)), batch.take(rows)
