"""Descents from a member of a front, by models of the latest evaluations near it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from islands.algorithms.operators import local_model
from islands.algorithms.operators.front_members import Members

ROWS_A_TERM = 1.5  # Evaluations that a model is fitted to.
FEWEST_KEPT, KEPT_A_TERM = 300, 4


@dataclass(eq=False)
class Recent:
    """The latest evaluations that gave values, oldest first. Each constraint has a margin for each of its limits."""

    genes: np.ndarray
    values: np.ndarray
    margins: np.ndarray

    def add(self, genes: np.ndarray, values: np.ndarray, margins: np.ndarray, terms: int) -> None:
        if margins.shape[1] != self.margins.shape[1]:
            self.margins = np.full((len(self.genes), margins.shape[1]), np.nan)
        for name, rows in (("genes", genes), ("values", values), ("margins", margins)):
            setattr(self, name, np.concatenate([getattr(self, name), rows])[-max(FEWEST_KEPT, KEPT_A_TERM * terms) :])


def descend(
    members: Members, parent: int, count: int, recent: Recent, genome: Any, numeric: np.ndarray, stream: np.ndarray
) -> np.ndarray:
    """`count` children of one parent. Each variable is measured by its spread among the evaluations that are used."""
    x, width = members.positions[parent], genome.high - genome.low
    children, offsets = np.tile(x, (count, 1)), (recent.genes - x) / width
    if len(offsets) < 4:
        return children
    near = (offsets**2).sum(axis=1).argsort(kind="stable")[: int(ROWS_A_TERM * local_model.terms(len(numeric))) + 4]
    z = offsets[near][:, numeric].T.copy()
    spread = np.sqrt((z**2).mean(axis=1))
    spread = np.maximum(spread, 1e-3 * spread.max() + 1e-100)
    z /= spread[:, None]
    y = ((recent.values[near] - members.values[parent]) / members.spans).T
    if recent.margins.size:
        margins = recent.margins[near].T
        margins = margins[np.isfinite(margins).all(axis=1)]
        y = np.vstack([y, margins / (margins.std(axis=1, keepdims=True) + 1e-100)])
    model = local_model.fit(z, y.copy(), 1 / (0.3 + (z**2).mean(axis=0)))
    unit, here = spread * width[numeric], members.scaled(members.values[parent])
    box = np.array([(genome.low - x)[numeric], (genome.high - x)[numeric]]) / unit
    front = np.vstack([members.front(), np.empty((count, len(here)))])
    children[:, numeric] += unit * local_model.descents(model, here, front, box, count, stream)
    return np.fmin(np.fmax(children, genome.low), genome.high)
