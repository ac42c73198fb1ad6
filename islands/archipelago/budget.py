"""The budget of evaluations, and what each island is granted of it in each epoch."""

import math
from typing import Any, NamedTuple

import numpy as np

from islands.archipelago.plan import Plan, split
from islands.archipelago.statistics import HALT, MAX_EVALS, MAX_GENERATIONS, NFEV
from islands.errors import InputError

EVEN_EPOCHS = 200  # Later ones that count evaluations lengthen, so that a run with no budget keeps its tables short.


class Grant(NamedTuple):
    """Counts from the start of the run, one an island."""

    until: np.ndarray  # The epoch ends with the generation that reaches this many evaluations,
    most: np.ndarray  # never goes past this many,
    generations: np.ndarray  # and ends with this generation.
    outlook: list[float] | None = None  # Where shares vary, the further evaluations that each may expect.


class Budget:
    """Each island has a share by the plan's weights. What one leaves unused goes to the others.

    A change takes effect `delay` epochs late, as migrants do, so it is the same whether or not islands run ahead.
    """

    def __init__(self, plan: Plan, max_evals: int | None, spent: np.ndarray, stored: Any = None) -> None:
        self.plan, self.max_evals = plan, math.inf if max_evals is None else max_evals
        if self.max_evals < spent.sum():
            raise InputError(f"max_evals is {max_evals:,}, but the run has already made {spent.sum():,.0f}")
        self._start(spent, stored)

    def _start(self, spent: np.ndarray, stored: Any) -> None:
        plan = self.plan
        self.intervals = np.full(plan.n_islands, float(plan.interval or math.inf))
        self.strides = np.array(plan.strides or [math.inf] * plan.n_islands, dtype=float)
        self.shares: dict[int, np.ndarray] = dict(stored["shares"]) if stored else {}
        """The islands' limits, by the first epoch in which they hold."""
        if not self.shares or self._latest.sum() != self.max_evals:
            shares = self._split(self.max_evals, plan.weights)
            enough = (shares >= spent).all()
            self.shares = {0: shares if enough else spent + self._split(self.max_evals - spent.sum(), plan.weights)}

    def grant(self, epoch: int) -> Grant:
        most = self.shares[max(first for first in self.shares if first <= epoch)]
        until = (epoch + 1) * max(1, (epoch + 1) / EVEN_EPOCHS) * self.strides if self.plan.strides else self.strides
        return Grant(until, most, (epoch + 1.0) * self.intervals)

    def has_more(self, summaries: np.ndarray) -> bool:
        """Whether an island that has used its grant will get another."""
        return summaries[:, NFEV].sum() < self.max_evals and MAX_EVALS in summaries[:, HALT]

    def review(self, epoch: int, summaries: np.ndarray) -> None:
        """After an epoch, pass the unused shares of islands that have stopped for good to the others."""
        if self.max_evals == math.inf or max(summaries[:, HALT].tolist()) < MAX_GENERATIONS:
            return
        stopped = summaries[:, HALT] >= MAX_GENERATIONS
        unused = (self._latest - summaries[:, NFEV]) * stopped
        if unused.any() and not stopped.all():
            shares = self._latest - unused
            shares[~stopped] += self._split(unused.sum(), np.array(self.plan.weights)[~stopped].tolist())
            self.shares[epoch + 1 + self.plan.delay] = shares

    def store(self) -> dict[str, Any]:
        return {"shares": self.shares}

    @property
    def _latest(self) -> np.ndarray:
        return self.shares[max(self.shares)]

    @staticmethod
    def _split(total: float, weights: list[float]) -> np.ndarray:
        return np.array(split(int(total), weights) if total < math.inf else [total] * len(weights), dtype=float)
