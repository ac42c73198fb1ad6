"""Evaluating a point a second time, to see whether its value changes."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from islands.archipelago import mail
from islands.archipelago.statistics import BEST, BEST_VALUE, Statistics, point_of
from islands.evaluation.batch import Batch

# In a repeat's row of mail: the value and the other measures as they were or, coming back, their changes.
VALUE, OTHERS, SIZE = mail.COST, mail.SLOT, mail.ORIGIN


def others_of(details: Any) -> float:
    """The sum of the constraints. Several objectives count too, by their logarithms, so that small units show."""
    sizes = np.abs(details.get("objectives", ())) if details else np.empty(0)
    return float(np.sum(details["constraints"]) + np.log(sizes[sizes > 0]).sum()) if details else 0.0


def changes_in(batch: Batch, value: float, others: float) -> tuple[float, float, float]:
    """The first row's change in value, its relative change in `others_of`, and its size. A failed call shows none."""
    if not math.isfinite(new := batch.values.item(0)):
        return math.nan, math.nan, math.nan
    new_others = others_of(batch.details(0))
    return abs(new - value), abs(new_others - others) / max(abs(new_others), abs(others), 1e-3), abs(new)


@dataclass
class Repeat:
    """An island's repeat of a point. `request` waits for the next batch, and while `is_out` it is the first row."""

    request: np.ndarray | None = None
    is_out: bool = False
    answer: np.ndarray | None = None
    """A row of mail, for this epoch's report."""

    def point(self, own: Statistics, dim: int, evaluations: Any) -> np.ndarray | None:
        """The point as a row, if one is due. With none named, the island repeats its own best, once it has one."""
        if (row := self.request) is None:
            return None
        point = row[None, mail.HEADER : mail.HEADER + dim]
        if math.isnan(row[VALUE]) and math.isfinite(own.row[BEST_VALUE]):
            row[VALUE], row[OTHERS], point[0] = own.row[BEST_VALUE], others_of(own.details), point_of(own.row, BEST)
        if evaluations is not None and evaluations.are_given(point).all():  # A known result may have been rounded.
            row[VALUE] = math.nan
            if paid := evaluations.last_paid():
                row[VALUE], row[OTHERS], point[0] = paid.values[0], others_of(paid.details(0)), paid.genes[0]
        return None if math.isnan(row[VALUE]) else point

    def take_answer(self, batch: Batch, island: int) -> None:
        row = np.array(self.request)
        row[[mail.SOURCE, VALUE, OTHERS, SIZE]] = island, *changes_in(batch, row[VALUE], row[OTHERS])
        self.request, self.is_out, self.answer = None, False, row[None]
