"""A budget that follows success: each epoch's evaluations go by what each kind of island has lately earned."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from islands.algorithms.layout import prior_at
from islands.archipelago.budget import Budget, Grant
from islands.archipelago.statistics import BEST_COST, HALT, MAX_GENERATIONS, NFEV, NIT, SIZE
from islands.evaluation.ranking import INFEASIBLE

EARNED = 0.75  # The most of the budget that goes by success. The rest goes by the priors.
MEMORY = 0.4  # Success is remembered over this share of the run so far.
FADING = 1, 4  # An idle lead fades with the run's growth since: to the higher power if the recipe only `refines`.
WORTHWHILE = 0.003  # A gain counts if it is this share of the way from the record to the worst island's best,
TRIED = 0.3  # of those that have had this much of an even share.
GROWTH, SHORTEST, LONGEST = 0.1, 10, 400  # An epoch's share of the run so far, and its evaluations a variable.
LONG_ENOUGH = 4000  # Evaluations. In few variables an epoch may still be this long, since each has a cost of its own.
USUAL_ISLANDS = 8  # With more, the shortest and the longest epoch grow in proportion.
FEWEST_EPOCHS = 10


@dataclass
class Success:
    """Which kind of island leads, and how much of the recent run each kind has led, from 0 to 1.

    It compares only costs and ratios of their differences, so units do not matter.
    """

    earned: np.ndarray
    leader: int = 0
    record: float = math.inf
    mark: float = math.inf  # The leader's cost at its last worthwhile gain,
    since: float = 0.0  # and the run's evaluations then.
    spent: float = 0.0

    def credit(self, costs: np.ndarray, evaluations: np.ndarray, kinds: np.ndarray, fading: list[int]) -> None:
        """Take in each island's best cost and count. Refining another kind's last digits earns nothing."""
        best, spent = costs.item(finder := costs.argmin()), float(evaluations.sum())
        if best < min(self.record, INFEASIBLE):  # Violations depend on the constraints' units.
            kind, tried = int(kinds[finder]), (evaluations >= TRIED * spent / len(costs)) & (costs < INFEASIBLE)
            gain = (self.mark if kind == self.leader else self.record) - best
            if gain > WORTHWHILE * (float(costs.max(initial=best, where=tried)) - best):
                self.leader, self.mark, self.since = kind, best, spent
            self.record = best
        if spent > self.spent:
            rate, self.spent = min(1.0, (1 - self.spent / spent) / MEMORY), spent
            self.earned = self.earned * (1 - rate)
            self.earned[self.leader] += rate * (self.since / spent) ** fading[self.leader]


class Allocator(Budget):
    """Shares follow the priors and success, and not the budget that is left, so a run that is stopped loses little.

    A grant is made before the epochs ahead of it have reported. So `most` never falls, and its sum keeps to the limit.
    """

    def _start(self, spent: np.ndarray, stored: Any) -> None:
        plan = self.plan
        numbers = {recipe: number for number, recipe in enumerate(dict.fromkeys(plan.recipes))}
        self.kinds, self.priors = np.array([numbers[recipe] for recipe in plan.recipes]), np.array(plan.priors)
        self.alike, self.sizes = np.bincount(self.kinds)[self.kinds], np.array(plan.sizes, dtype=float)
        self.fading = [FADING[getattr(recipe, "refines", False)] for recipe in numbers]
        self.never = np.full(plan.n_islands, np.inf)
        if stored:
            self.grants = {epoch: Grant(*grant) for epoch, grant in stored["grants"].items()}
            self.due, self.success = stored["due"], Success(**stored["success"])
            if self.grants[max(self.grants)].most.sum() > self.max_evals:  # The limit has been lowered.
                most = spent + self._split(self.max_evals - spent.sum(), plan.weights)
                self.grants = {epoch: grant._replace(most=most) for epoch, grant in self.grants.items()}
            return
        starts = np.array([len(x0) for x0 in plan.starts], dtype=float)
        self.grants, self.success = {}, Success(np.zeros(len(numbers)))
        self.due = np.minimum(starts, 1)
        """The evaluations that each island has been allotted so far. Whole generations may take it past them."""
        summaries = np.zeros((plan.n_islands, SIZE + 1))
        grant = Grant(self.due, starts * min(1, self.max_evals / max(starts.sum(), 1)) // 1, spent)
        for epoch in range(plan.delay + 1):
            grant = self.grants[epoch] = self._after(grant, summaries)

    def grant(self, epoch: int) -> Grant:
        return self.grants[epoch]

    def review(self, epoch: int, summaries: np.ndarray) -> None:
        self.success.credit(summaries[:, BEST_COST], summaries[:, NFEV], self.kinds, self.fading)
        self.grants[epoch + 1 + self.plan.delay] = self._after(self.grants[epoch + self.plan.delay], summaries)
        del self.grants[epoch]

    def store(self) -> dict[str, Any]:
        grants = {epoch: list(grant) for epoch, grant in self.grants.items()}
        return {"grants": grants, "due": self.due, "success": dataclasses.asdict(self.success)}

    def _after(self, last: Grant, summaries: np.ndarray) -> Grant:
        """The grant that follows `last`. Once the budget cannot cover an epoch, all the rest goes out."""
        working = summaries[:, HALT] < MAX_GENERATIONS
        shares, most = self._shares(working), np.where(working, last.most, summaries[:, NFEV])
        if self.plan.interval:
            generations, needed = self._next_generations(shares, last.generations, summaries, self.plan.interval)
            until, longest = self.never, last.generations + self.plan.interval
        else:
            self.due = self.due + shares * self._length()
            until = needed = np.floor(self.due)
            generations = longest = self.never
        more = np.maximum(np.ceil(needed + self._room(needed)) - most, 0) * (working & (needed > 0))
        left = self.max_evals - most.sum()
        if more.sum() >= left:
            until, generations, more = self.never, longest, self._split(left, shares.tolist())
        to_come = max(self.max_evals - needed.sum(), 0) + self._length()
        return Grant(until, most + more, generations, (to_come * np.maximum(self._outlook(shares), 1e-9)).tolist())

    def _outlook(self, shares: np.ndarray) -> np.ndarray:
        """The shares to expect of what is left. Leads fade, so the present ones count only as the end nears."""
        due = self.due.sum()
        prior = prior_at(self.priors, (due + self.max_evals) / 2 / self.plan.space.dim)
        done = min(due / self.max_evals, 1)
        return done * shares + (1 - done) * prior / (prior.sum() or 1)

    def _shares(self, working: np.ndarray) -> np.ndarray:
        prior, earned = prior_at(self.priors, self.due.sum() / self.plan.space.dim), EARNED * self.success.earned
        shares = (prior / (prior.sum() or 1) * (1 - earned.sum()) + earned[self.kinds] / self.alike) * working
        return shares / total if (total := shares.sum()) else (working + 1e-9) / (working.sum() or 1)

    def _length(self) -> float:
        """The evaluations in an epoch."""
        dim, crowd = self.plan.space.dim, max(1, self.plan.n_islands / USUAL_ISLANDS)
        shortest = min(crowd * SHORTEST * dim, max(self.max_evals / FEWEST_EPOCHS, 1))
        return min(max(GROWTH * self.due.sum(), shortest), crowd * max(LONGEST * dim, LONG_ENOUGH))

    def _next_generations(
        self, shares: np.ndarray, granted: np.ndarray, summaries: np.ndarray, interval: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Islands that are owed evaluations run `interval` generations, and the others wait.

        Returns each one's count of generations by then, and about how many evaluations they come to.
        """
        spent, done = summaries[:, NFEV], summaries[:, NIT]
        size = np.where(done > 0, np.maximum(spent / np.maximum(done, 1), 1), self.sizes)
        self.due = self.due + shares * interval / (shares / size).max()
        generations = granted + interval * (self.due > spent + (granted - done) * size)
        return generations, spent + (generations - done) * np.maximum(size, summaries[:, SIZE] * (done > 0))

    def _room(self, needed: np.ndarray) -> np.ndarray:
        """For an epoch's last generation to end. One that needs more is finished in a later epoch."""
        ample = 0.03 * needed + 2 * (self.sizes + self.plan.space.dim)
        return np.maximum(np.minimum(ample, self.max_evals / FEWEST_EPOCHS / len(needed)), self.sizes - 1)
