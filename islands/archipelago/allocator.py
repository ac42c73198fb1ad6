"""A budget that follows success: each epoch's evaluations go by what each kind of island has lately earned."""

import math
from typing import Any

import numpy as np

from islands.algorithms.layout import prior_at
from islands.archipelago.budget import Budget, Grant
from islands.archipelago.statistics import BEST_COST, HALT, MAX_GENERATIONS, NFEV, NIT, SIZE
from islands.evaluation.ranking import INFEASIBLE

EARNED = 0.75  # The most of the budget that goes by success. The rest goes by the priors.
MEMORY = 0.4  # Success is remembered over this share of the run so far.
FADING = 1.5  # A lead that is not extended fades with this power of the run's growth since.
WORTHWHILE = 0.002  # A gain counts if it is this share of the way from the record to the islands' median best.
GROWTH, SHORTEST, LONGEST = 0.05, 10, 200  # An epoch's share of the run so far, and its evaluations a variable.
LONG_ENOUGH = 4000  # Evaluations. In few variables an epoch may still be this long, since each has a cost of its own.
USUAL_ISLANDS = 8  # With more, epochs are longer in proportion.


class Allocator(Budget):
    """The kind of island that holds the record earns budget for as long as it keeps improving on it.

    It compares only costs and ratios of their differences, so units do not matter. It never looks at how much budget
    is left, but to keep within it, so a run that is stopped early has lost nothing.
    """

    def _start(self, spent: np.ndarray, stored: Any) -> None:
        plan = self.plan
        kinds = {recipe: number for number, recipe in enumerate(dict.fromkeys(plan.recipes))}
        self.kinds, self.priors = np.array([kinds[recipe] for recipe in plan.recipes]), np.array(plan.priors)
        self._alike = np.bincount(self.kinds)[self.kinds]
        self.grants = {epoch: Grant(*grant) for epoch, grant in stored["grants"].items()} if stored else {}
        self.due: np.ndarray = stored["due"] if stored else np.array([min(len(x0), 1.0) for x0 in plan.starts])
        """The evaluations that each island has been allotted so far. Whole generations may take it past them."""
        self.earned: np.ndarray = stored["earned"] if stored else np.zeros(len(kinds))
        lead = (
            stored["lead"] if stored else {"kind": -1, "record": math.inf, "mark": math.inf, "since": 0.0, "spent": 0.0}
        )
        self.lead: dict[str, Any] = lead
        if not stored:
            summaries, starts = np.zeros((plan.n_islands, SIZE + 1)), np.array([len(x0) for x0 in plan.starts])
            summaries[:, SIZE] = plan.sizes
            grant = Grant(self.due, starts * min(1, self.max_evals / max(starts.sum(), 1)) // 1, spent)
            for epoch in range(plan.delay + 1):
                grant = self.grants[epoch] = self._after(grant, summaries)
        elif self.grants[max(self.grants)].most.sum() > self.max_evals:
            most = spent + self._split(self.max_evals - spent.sum(), plan.weights)
            self.grants = {epoch: grant._replace(most=most) for epoch, grant in self.grants.items()}

    def grant(self, epoch: int) -> Grant:
        return self.grants[epoch]

    def review(self, epoch: int, summaries: np.ndarray) -> None:
        self._credit(summaries)
        self.grants[epoch + 1 + self.plan.delay] = self._after(self.grants[epoch + self.plan.delay], summaries)
        del self.grants[epoch]

    def store(self) -> dict[str, Any]:
        grants = {epoch: list(grant) for epoch, grant in self.grants.items()}
        return {"grants": grants, "due": self.due, "earned": self.earned, "lead": self.lead}

    def _credit(self, summaries: np.ndarray) -> None:
        lead, costs, spent = self.lead, summaries[:, BEST_COST].tolist(), float(summaries[:, NFEV].sum())
        if (best := min(costs)) < min(lead["record"], INFEASIBLE):  # Violations depend on the constraints' units.
            kind = int(self.kinds[costs.index(best)])
            alike = sorted(cost for cost in costs if cost < INFEASIBLE)
            before = lead["mark"] if kind == lead["kind"] else lead["record"]
            if before - best > WORTHWHILE * (alike[len(alike) // 2] - best):
                lead |= {"kind": kind, "mark": best, "since": spent}
            lead["record"] = best
        if spent > lead["spent"]:
            rate, lead["spent"] = min(1.0, (1 - lead["spent"] / spent) / MEMORY), spent
            self.earned *= 1 - rate
            self.earned[lead["kind"]] += rate * (lead["since"] / spent) ** FADING

    def _shares(self, working: np.ndarray) -> np.ndarray:
        prior = prior_at(self.priors, self.due.sum() / self.plan.space.dim)
        shares = (
            prior / (prior.sum() or 1) * (1 - EARNED * self.earned.sum())
            + EARNED * self.earned[self.kinds] / self._alike
        )
        shares = (shares if (shares * working).any() else 1.0) * working
        return shares / (shares.sum() or 1)

    def _after(self, last: Grant, summaries: np.ndarray) -> Grant:
        """The next epoch's grant. Epochs up to `last` may have run since `summaries`, or may not."""
        plan, dim, spent = self.plan, self.plan.space.dim, summaries[:, NFEV]
        working = summaries[:, HALT] < MAX_GENERATIONS
        shares = self._shares(working)
        if plan.interval:  # Islands that are owed evaluations run that many generations, and the others wait.
            size = np.where(summaries[:, NIT] > 0, spent / np.maximum(summaries[:, NIT], 1), summaries[:, SIZE])
            self.due = self.due + shares * plan.interval / max((shares / np.maximum(size, 1)).max(), 1e-9)
            booked = spent + np.maximum(last.generations - summaries[:, NIT], 0) * size
            generations = last.generations + plan.interval * (self.due > booked)
            grant = Grant(np.full(len(spent), np.inf), last.most, generations)
            was_idle, is_idle = (summaries[:, NIT] >= each for each in (last.generations, generations))
            wanted = booked + 2 * plan.interval * size
        else:
            length = min(max(GROWTH * self.due.sum(), SHORTEST * dim), max(LONGEST * dim, LONG_ENOUGH))
            self.due = self.due + shares * length * max(1, plan.n_islands / USUAL_ISLANDS)
            grant = Grant(np.floor(self.due), last.most, np.full(len(spent), np.inf))
            was_idle, is_idle, wanted = spent >= last.until, spent >= grant.until, self.due
        if self.max_evals == math.inf:
            return grant._replace(most=np.full(len(spent), np.inf))
        # An island with nothing to do cannot have used the room that it had, so that is taken back.
        most = np.where(was_idle & (summaries[:, HALT] == 0) & (self.grants != {}) | ~working, spent, last.most)
        room = 1.03 * wanted + 2 * (summaries[:, SIZE] + dim)  # For its last generation to end.
        more, left = np.maximum(np.ceil(room) - most, 0) * ~is_idle * working, self.max_evals - most.sum()
        if more.sum() < left:
            return grant._replace(most=most + more)
        return Grant(
            grant.until + np.inf, most + self._split(left, shares.tolist()), grant.generations + (plan.interval or 0)
        )
