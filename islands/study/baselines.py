"""One run of an outside optimiser, whose calls are counted, logged, and stopped at the budget."""

import contextlib
import math
import threading
from collections.abc import Callable
from time import monotonic
from typing import Any

import numpy as np

from islands.archipelago.front import Front
from islands.errors import InputError
from islands.evaluation import answers, ranking
from islands.evaluation.batch import Batch
from islands.evaluation.objective import Objective
from islands.study.fronts import Snapshots

FRESH = 30  # Evaluations of the answer to a noisy problem.
SHRINK = 1e-180  # Brings the costs of the infeasible down to where an optimiser can square them.


class BudgetSpent(BaseException):
    """Ends an outside optimiser's run. It is no Exception, so that the optimiser's own handlers let it pass."""


class Meter:
    """The objective as an outside optimiser sees it: a function of a vector within the bounds, to be minimised."""

    def __init__(self, objective: Objective, sign: float, budget: int, seconds: float = math.inf) -> None:
        self.objective, self.sign, self.budget, self.end = objective, sign, budget, monotonic() + seconds
        self.calls, self.least = 0, math.inf
        self.best: Batch | None = None
        self.steps: list[tuple[float, ...]] = []
        self.front = objective.goals and Front(objective.goals, objective.space.dim)
        self.snapshots, self._unmerged = Snapshots(budget), list[Batch]()
        self._ending: BaseException | None = None
        self._lock = threading.Lock()

    def run(self, optimiser: Callable[..., Any], seed: int) -> Any:
        """What the optimiser returns, or None if it was stopped. The objective's own error is raised in any case."""
        space, answer = self.objective.space, None
        self.objective.prepare()

        def fun(x: Any) -> Any:  # Some libraries copy their objective, and a function's copy is itself.
            with self._lock:
                if not self._ending and (self.calls >= self.budget or (self.calls and monotonic() > self.end)):
                    self._ending = BudgetSpent(f"the budget of {self.budget:,} evaluations is spent")
                if self._ending:
                    raise self._ending.with_traceback(None)
                try:
                    return self._count(self._scored(x))
                except Exception as error:
                    self._ending = error
                    raise

        try:
            answer = optimiser(fun, list(zip(space.low.tolist(), space.high.tolist(), strict=True)), self.budget, seed)
        except (Exception, BudgetSpent):  # A compiled library may turn our exception into one of its own.
            if not self._ending:
                raise
        if isinstance(self._ending, Exception):
            raise self._ending
        if not self.calls:
            raise InputError("the optimiser never called fun: it must do so in this process, where calls are counted")
        return answer

    def record(self, answer: Any, noisy: bool) -> dict[str, Any]:
        if self.best is None:
            return {"summary": {"failure": "no evaluation gave a finite value"}}
        summary = {"value": float(self.best.values[0]), "violation": float(self.best.violations[0])}
        summary |= {"nfev": self.calls, "dim": len(self.objective.space.variables)}
        if self.front:
            self._merge()
            return {"summary": summary, "fronts": self.snapshots.ending_with(self.calls, self._costs())}
        fresh = self._tested(answer, self.best.genes[0]) if noisy else {}
        return {"summary": summary | fresh, "improvements": np.array(self.steps).T}

    def _scored(self, x: Any) -> Batch:
        space, genes = self.objective.space, answers.numbers(x)
        if genes is None or genes.shape != (space.dim,) or np.isnan(genes).any():
            raise InputError(f"an optimiser must call fun with one vector of {space.dim} numbers, not {x!r:.100}")
        self.objective.score(batch := Batch.of(space.canonical(genes.clip(space.low, space.high)[None])), island=0)
        return batch

    def _count(self, batch: Batch) -> Any:
        self.calls += 1
        cost = float(ranking.costs_of(batch.values, batch.violations, self.sign)[0])
        if cost < self.least:
            self.least, self.best = cost, batch
            self.steps.append((self.calls, 0, 0, ranking.values_of(np.array([cost]), self.sign)[0], *batch.violations))
        if not self.front:
            return cost if cost < ranking.INFEASIBLE else cost * SHRINK
        self._unmerged.append(batch)
        if self.snapshots.is_due(self.calls):
            self._merge()
            self.snapshots.add(self.calls, self._costs())
        goals = self.front.goals
        return (
            goals.values_in(batch)[0] * goals.signs if cost < ranking.INFEASIBLE else np.full(len(goals), cost * SHRINK)
        )

    def _merge(self) -> None:
        assert self.front
        self.front.add(*self._unmerged)
        self._unmerged = []

    def _costs(self) -> np.ndarray:
        assert self.front
        return self.front.costs[self.front.batch.violations == 0]

    def _tested(self, answer: Any, luckiest: np.ndarray) -> dict[str, float]:
        """Fresh evaluations, outside the budget, of the point that the optimiser returned or else of its luckiest."""
        fresh = []
        with contextlib.suppress(InputError):
            fresh = [self._scored(getattr(answer, "x", answer))]
        point = fresh[0].genes[0] if fresh else luckiest
        batch = Batch.joined([*fresh, *(self._scored(point) for _ in range(FRESH - len(fresh)))])
        values = batch.values[np.isfinite(batch.values)]
        violation = np.maximum(batch.constraints.mean(axis=0), 0).sum()
        error = values.std(ddof=1) / math.sqrt(len(values))
        return {"value": float(values.mean()), "value_error": float(error), "violation": float(violation)}
