"""One run's problem: it counts evaluations, keeps the best, and ends the run at the budget or the final target."""

from typing import Any, NamedTuple

import ioh
import numpy as np

import islands

TARGETS = np.logspace(2, -8, 51)


class Over(BaseException):
    """The run has used its budget, or has reached the final target. No optimiser may take it for a failed call."""


class Task(NamedTuple):
    """`function` is a BBOB number, "cec7", "ackley" or "rotated ackley"."""

    function: int | str
    instance: int
    dim: int
    budget: int

    @property
    def seed(self) -> int:
        return 100 * self.instance + (self.function if isinstance(self.function, int) else 0)


class Trial:
    """`gap` is how far the best value within the budget lies above the optimum. A gap of `enough` ends the run."""

    def __init__(self, task: Task) -> None:
        self.task, self.spent, self.gap, self.enough = task, 0, np.inf, float(TARGETS[-1])
        if isinstance(task.function, int):
            self.problem: Any = ioh.get_problem(task.function, task.instance, task.dim)
            self.optimum, self.bounds = self.problem.optimum.y, [(-5.0, 5.0)] * task.dim
        elif task.function.startswith("cec"):
            from minionpy import CEC2017Functions

            number = int(task.function.removeprefix("cec"))
            function = CEC2017Functions(number, task.dim)
            self.problem = lambda rows: function(rows.tolist())
            self.optimum, self.bounds = 100.0 * number, [(-100.0, 100.0)] * task.dim
        else:
            *rotated, name = task.function.split()
            moves = {"shift": task.instance, "rotate": task.instance if rotated else None}
            self.problem, self.enough = islands.problems.get(name, task.dim, **moves), 0.0
            self.optimum, self.bounds = self.problem.optimum, list(self.problem.bounds)
        self.low, self.high = np.array(self.bounds).T

    @property
    def is_over(self) -> bool:
        return self.spent >= self.task.budget or self.gap <= self.enough

    def one(self, x: Any) -> float:
        """It is kept lean, since peers are timed through it."""
        value = self.problem(x)
        self.spent += 1
        if value - self.optimum < self.gap or self.spent >= self.task.budget:
            self._enter(value)
        return value

    def many(self, rows: Any) -> np.ndarray:
        values = np.asarray(self.problem(np.asarray(rows)[: self.task.budget - self.spent]))
        self.spent += len(values)
        self._enter(values.min())
        return values

    def _enter(self, value: float) -> None:
        self.gap = min(self.gap, value - self.optimum)
        if self.is_over:
            raise Over


def share(gaps: Any) -> np.ndarray:
    """The share of the 51 targets that each gap reaches."""
    return (np.asarray(gaps)[..., None] <= TARGETS).mean(axis=-1)
