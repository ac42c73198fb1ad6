"""The CEC 2006 suite (Liang and others, 2006) as pygmo has it, with a record of each run's best feasible value."""

import numpy as np
import pygmo

PROBLEMS = [number for number in range(1, 25) if number not in (20, 22)]  # Hardly any method finds those two feasible.
TOLERANCE = 1e-4  # The suite's own, for equalities.
TARGETS = np.logspace(0, -5, 11)


class Spent(Exception):
    """The budget is used up."""


class Problem:
    """One evaluation gives the value and all constraints at a point. Asking again about a point is free."""

    def __init__(self, number: int, budget: int) -> None:
        source = pygmo.cec2006(prob_id=number)
        problem = pygmo.problem(source)
        self._fitness, self.n_equalities, self.n_inequalities = problem.fitness, problem.get_nec(), problem.get_nic()
        self.low, self.high = problem.get_bounds()
        self.bounds, self.optimum = list(zip(self.low, self.high, strict=True)), problem.fitness(source.best_known())[0]
        self.budget, self.best = budget, np.inf
        self.seen: dict[bytes, np.ndarray] = {}

    def value(self, x: np.ndarray) -> float:
        return self._evaluate(x)[0]

    def equalities(self, x: np.ndarray) -> np.ndarray:
        return self._evaluate(x)[1 : 1 + self.n_equalities]

    def inequalities(self, x: np.ndarray) -> np.ndarray:
        return self._evaluate(x)[1 + self.n_equalities :]

    def score(self) -> float:
        """The share of the targets that the best feasible value has reached, relative to the best known."""
        return float(np.mean((self.best - self.optimum) / abs(self.optimum) <= TARGETS))

    def _evaluate(self, x: np.ndarray) -> np.ndarray:
        x = np.asarray(x, dtype=float).clip(self.low, self.high)
        if (answer := self.seen.get(key := x.tobytes())) is None:
            if len(self.seen) >= self.budget:
                raise Spent
            answer = self.seen[key] = self._fitness(x)
            if answer[0] < self.best and (abs(self.equalities(x)) <= TOLERANCE).all():
                self.best = answer[0] if (self.inequalities(x) <= 0).all() else self.best
        return answer
