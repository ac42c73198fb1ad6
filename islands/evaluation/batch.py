"""Candidates in columns, with what is known of them. Islands ask, workers evaluate and tables are made in this form."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

NO_CONSTRAINTS, NO_OBJECTIVES = np.empty((0, 0, 2)), np.empty((0, 0))
COLUMNS = ("values", "violations", "scored", "free")
SPARSE_COLUMNS = ("info", "failures", "unchecked")


@dataclass(eq=False)
class Batch:
    """A row a candidate. Rows are filled in as their answers come, so a batch can be stored when half scored."""

    genes: np.ndarray
    values: np.ndarray
    violations: np.ndarray
    scored: np.ndarray
    free: np.ndarray
    """Rows that add nothing to the count of evaluations."""
    margins: np.ndarray = field(default_factory=lambda: NO_CONSTRAINTS)
    """Shape (n, constraints, 2): how far each lies below its lower limit and above its upper. NaN where unknown."""
    info: dict[int, Any] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)
    unchecked: dict[int, bool] = field(default_factory=dict)
    """Rows that the objective has answered, and whose constraint functions have yet to be called."""
    objectives: np.ndarray = field(default_factory=lambda: NO_OBJECTIVES)
    """With several, shape (n, objectives), in the user's terms. NaN where unknown, and empty until one is known."""

    @classmethod
    def of(cls, genes: np.ndarray) -> "Batch":
        n = len(genes)
        return cls(genes, np.zeros(n), np.zeros(n), np.zeros(n, bool), np.zeros(n, bool), NO_CONSTRAINTS)

    @classmethod
    def joined(cls, parts: Sequence["Batch"]) -> "Batch":
        """A copy of all their rows, in order."""
        columns: list[Any] = [np.concatenate([getattr(part, name) for part in parts]) for name in ("genes", *COLUMNS)]
        whole, start = cls(*columns), 0
        for part in parts:
            rows = slice(start, start + len(part))
            whole.set_margins(rows, part.margins)
            whole.set_objectives(rows, part.objectives)
            for name in SPARSE_COLUMNS:
                if column := getattr(part, name):
                    getattr(whole, name).update({start + row: item for row, item in column.items()})
            start = rows.stop
        return whole

    def __len__(self) -> int:
        return len(self.genes)

    @property
    def constraints(self) -> np.ndarray:
        """Shape (n, constraints): how far each lies outside its limits, which is at most 0 where it holds."""
        return np.fmax.reduce(self.margins, axis=2) if self.margins.size else np.empty((len(self), 0))

    def set_margins(self, rows: Any, margins: np.ndarray) -> None:
        """A simulation may give more constraints for some candidates than for others."""
        if (width := margins.shape[1]) > (held := self.margins.shape[1]):
            wider = np.full((len(self), width, 2), np.nan)
            wider[: len(self.margins), :held] = self.margins
            self.margins = wider
        if width:
            self.margins[rows, :width] = margins

    def set_objectives(self, rows: Any, values: np.ndarray) -> None:
        if values.size:
            if not self.objectives.size:
                self.objectives = np.full((len(self), values.shape[1]), np.nan)
            self.objectives[rows] = values

    def details(self, row: int) -> dict[str, Any]:
        """One row's constraint values and info, as a result gives them."""
        excess = np.fmax.reduce(self.margins[row], axis=1) if self.margins.size else np.empty(0)
        several = {"objectives": self.objectives[row].copy()} if self.objectives.size else {}
        return {"constraints": excess[~np.isnan(excess)], "info": self.info.get(row, {})} | several

    def take(self, rows: np.ndarray) -> "Batch":
        """A copy of those rows."""
        part = Batch(self.genes[rows], self.values[rows], self.violations[rows], self.scored[rows], self.free[rows])
        if self.margins.size:
            part.margins = self.margins[rows]
        if self.objectives.size:
            part.objectives = self.objectives[rows]
        for name in SPARSE_COLUMNS:
            if column := getattr(self, name):
                setattr(part, name, {place: column[row] for place, row in enumerate(rows.tolist()) if row in column})
        return part

    def put(self, rows: np.ndarray, part: "Batch") -> None:
        """Take over the answers in `part`, whose rows are our `rows`."""
        for name in COLUMNS:
            getattr(self, name)[rows] = getattr(part, name)
        self.set_margins(rows, part.margins)
        self.set_objectives(rows, part.objectives)
        for row in rows.tolist() if self.unchecked else ():
            self.unchecked.pop(row, None)
        for name in SPARSE_COLUMNS:
            if column := getattr(part, name):
                getattr(self, name).update({int(rows[place]): item for place, item in column.items()})
