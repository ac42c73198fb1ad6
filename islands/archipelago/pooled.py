"""Islands that fill one pool of workers. Each free worker gets a candidate of the island furthest behind its share."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from islands.archipelago import mail, statistics
from islands.archipelago.asynchronous import Asynchronous
from islands.archipelago.island import Island
from islands.archipelago.messages import Order, Orders
from islands.archipelago.plan import Plan
from islands.archipelago.statistics import BEST_COST, HALT, HALTS, NFEV, NIT
from islands.archipelago.widening import FULL
from islands.evaluation.batch import Batch
from islands.evaluation.ranking import costs_of
from islands.settings import Settings

REMAINDER = 0.3  # The most of a generation that may be left out.


@dataclass(eq=False)
class Call:
    """Candidates that are out. Whoever evaluates them fills in `batch`, a copy of those `rows` of the island's."""

    island: int
    rows: np.ndarray
    batch: Batch
    taken: np.ndarray
    """Which answers the island has been given."""
    is_late: bool = False
    """The island has gone on without them."""


class Pooled(Asynchronous):
    """The coordinator of a run with `parallel` or `repeatable=False`. It holds the islands, and issues their calls.

    A repeatable run makes its calls in rounds, and learns only when a round is in, so the clock plays no part.
    Otherwise answers are learnt as they come, and an island goes on without its slowest if a worker would be idle.
    Islands have no budgets of their own, and are asked at the last moment.
    """

    def __init__(self, plan: Plan, settings: Settings, stored: dict[str, Any] | None = None) -> None:
        fresh = {"calls": [], "ends": {}, "reviews": 0, "begun": np.zeros(plan.n_islands)}
        held: Any = stored["pool"] if stored else fresh
        self.calls = [Call(**call | {"batch": Batch(**call["batch"])}) for call in held["calls"]]
        self.begun: np.ndarray = held["begun"]
        """Each island's evaluations, with those that are out."""
        self._ends: dict[int, list[float]] = held["ends"]
        """The generation and the evaluation with which each island's epoch ends."""
        self._reviews: int = held["reviews"]
        self._lowest = math.inf
        super().__init__(plan, settings, stored)

    def attach(self, islands: list[Island]) -> None:
        assert islands[0].evaluations is not None
        self.islands, self.evaluations = islands, islands[0].evaluations
        for number in self.working:
            self._order(number)
        for call in self.calls:
            if call.is_late:
                self.evaluations.expect(call.batch.genes[~call.taken])

    @property
    def out(self) -> int:
        """How many candidates await their answers."""
        return sum(int(np.count_nonzero(~call.taken)) for call in self.calls)

    @property
    def committed(self) -> np.ndarray:
        return self.begun

    @property
    def is_cut_off(self) -> bool:
        return True

    def orders(self, run_ahead: bool = False) -> list[Orders]:
        """None go to the host: `_order` gives them to the islands."""
        return []

    def issue(self, count: float, may_hurry: bool = True) -> Iterator[Call]:
        """New calls for up to `count` candidates or, in a repeatable run, for the next round if the last is in."""
        if self.settings.repeatable:
            count, may_hurry = 0 if self.calls else self.plan.parallel or 1, False
        count = 0 if self.stop else min(count, self._left())
        if count and self.settings.repeatable:
            self._cut_remainders(count)
        while count > 0:
            if call := self._next_call(count):
                count -= len(call.rows)
                yield call
            elif not (may_hurry and self._skip_slow_calls()):
                return

    def take_answers(self) -> None:
        """Put the answers that have come into the islands' batches and counts."""
        for call in self.calls:
            if len(rows := np.flatnonzero(call.batch.scored & ~call.taken)):
                call.taken[rows], part, island = True, call.batch.take(rows), self.islands[call.island]
                if call.is_late:
                    self._enter_late(island, part)
                elif island.batch is not None:
                    island.batch.put(call.rows[rows], part)

    def learn(self) -> None:
        """Take in the answers, and let the islands go on as far as they can without new candidates."""
        self.take_answers()
        if self.settings.repeatable and self.out:
            return
        answered = [call for call in self.calls if call.taken.any()]
        self.calls = [call for call in self.calls if not call.taken.all()]
        for call in answered:
            costs = costs_of(call.batch.values, call.batch.violations, self.plan.sign)
            self._lowest = min(self._lowest, costs[call.taken].min())
        numbers = sorted({call.island for call in answered})
        for number in numbers:
            self.islands[number].share_evaluations()
        for number in numbers:
            self._advance(number, may_ask=False)

    def settle(self) -> bool:
        if self.stop or (self.settings.repeatable and self.calls):
            return False
        if self._meets_target():
            stop: str | None = "target"
        elif not self.calls and self._left() <= 0:
            stop = "max_evals"
        elif not self.calls and self.plan.only_breeds.sum() + len(self._halts) >= self.plan.n_islands:
            stop = HALTS[min(self._halts.values())]
        elif self._is_epoch_over():
            stop = None
        else:
            return False
        self._update_summaries()
        self.stop = stop
        if not stop:
            self._end_epoch()
        return True

    def store(self, peeks: Any) -> dict[str, Any]:
        calls = [vars(call) | {"batch": vars(call.batch)} for call in self.calls]
        pool = {"calls": calls, "ends": self._ends, "reviews": self._reviews, "begun": self.begun}
        return super().store(peeks) | {"pool": pool}

    def _share_budget(self, spent: np.ndarray, stored: Any) -> None:
        """The limit is kept here. `budget` only says what each island is due, as if there were none."""
        super()._share_budget(spent, stored)
        self._limit = self.budget.max_evals
        self.budget = type(self.budget)(self.budget.plan, None, spent, stored)

    def _left(self) -> float:
        return self._limit - self.begun.sum()

    @property
    def _due(self) -> np.ndarray:
        """The evaluations that each island should have made by the end of the run's epoch, or their proportions."""
        return np.array(self.plan.weights) if self.plan.interval else self.budget.grant(self._reviews).until

    def _meets_target(self) -> bool:
        lowest = min(self._lowest, *(island.statistics.row.item(BEST_COST) for island in self.islands))
        for number in self.working if lowest <= self.target else ():  # A repeat may already have shown it to be luck.
            self._hear(self.islands[number].report())
        return lowest <= self.target

    def _is_epoch_over(self) -> bool:
        if self.plan.interval:
            return sum(self.epochs) >= (self.epoch + 1) * self.plan.n_islands
        return bool(self.begun.sum() - self.out >= self._due.sum())

    def _end_epoch(self) -> None:
        while not self.plan.interval and self._is_epoch_over():  # A round may be longer than an epoch.
            self.budget.review(self._reviews, self.summaries)
            self._reviews += 1
        for number in np.flatnonzero(self.plan.only_breeds).tolist():
            self._order(number)
            self._report(number, may_ask=False)
        self._close_epoch()

    def _update_summaries(self) -> None:
        """Bring the summaries up to date with the islands that are in the middle of an epoch."""
        for number in self.working:
            peek = self.islands[number].report()
            self.summaries[number], self.details[number] = peek.summaries[0], peek.details.get(number)
        statistics.separate(self.summaries)

    def _order(self, number: int) -> None:
        """Give the island its next epoch, or again the one that it was in."""
        island, interval = self.islands[number], self.plan.interval
        if number not in self.working:
            self.working[number], row = self._collect(number), island.statistics.row
            ends = (row[NIT] + interval, math.inf) if interval else (math.inf, max(self._due[number], row[NFEV] + 1))
            self._ends[number] = [0.0, 0.0] if self.plan.only_breeds[number] else [float(end) for end in ends]
        generations, evaluations = self._ends[number]
        most, epoch = self.max_generations, self.epochs[number]
        order = Order(number, epoch, self.working[number], generations, evaluations, most, math.inf, -math.inf)
        island.orders.append(order)

    def _report(self, number: int, may_ask: bool) -> bool:
        """Advance the island, and say whether that ended its epoch. It does not halt while it has calls out."""
        island = self.islands[number]
        order = island.orders[0]
        if not (report := island.advance(may_ask=may_ask)):
            return False
        if report.summaries[0, HALT] and any(call.island == number for call in self.calls):
            island.orders.appendleft(order)
            return False
        self.receive([report])
        return True

    def _advance(self, number: int, may_ask: bool) -> None:
        while number not in self._halts:
            if number not in self.working:
                self._order(number)
            if not self._report(number, may_ask):
                return

    def _next_call(self, count: float) -> Call | None:
        behind = (self.begun + 1) / np.maximum(self._due, 1e-3)
        behind[[len(island.population.x0) > 0 for island in self.islands]] = 0
        for number in behind.argsort(kind="stable").tolist():
            island = self.islands[number]
            if not (self.plan.only_breeds[number] or len(island.claimed)):
                self._advance(number, may_ask=True)
            out = {row for call in self._awaited(number) for row in call.rows.tolist()} if len(island.claimed) else ()
            if island.batch is not None and (rows := [row for row in island.wanted().tolist() if row not in out]):
                part = island.batch.take(chosen := np.array(rows[: int(min(count, len(rows)))]))
                self.calls.append(Call(number, chosen, part, np.zeros(len(part), dtype=bool)))
                self.begun[number] += len(part)
                return self.calls[-1]
        return None

    def _awaited(self, number: int) -> list[Call]:
        return [call for call in self.calls if call.island == number and not call.is_late]

    def _skip_slow_calls(self) -> bool:
        """Let the island with the most of its batch in go on without the rest. False if none can."""
        waiting = [self.islands[number] for number in sorted({c.island for c in self.calls if not c.is_late})]
        able: list[Any] = [
            each for each in waiting if not (each.population.recipe.waits or each.population.repeat.is_out)
        ]
        if not able:
            return False
        island = max(able, key=lambda each: each.batch.scored.mean())
        for call in self._awaited(island.number):
            call.is_late = True
        self._fail_unanswered(island)
        return True

    def _cut_remainders(self, count: float) -> None:
        """The last few candidates of a generation are left out, if waiting for them would leave the round short."""
        working: list[Any] = [self.islands[number] for number in sorted(self.working)]
        ready = sum(
            len(each.claimed) if each.batch else each.population.asked or self.plan.sizes[each.number]
            for each in working
        )
        for island in working if ready < FULL * count else ():
            if 0 < len(island.claimed) <= REMAINDER * len(island.batch or ()) and not island.population.recipe.waits:
                self.evaluations.withdraw(island.batch.genes[island.claimed])
                self._fail_unanswered(island)

    def _fail_unanswered(self, island: Any) -> None:
        """Tell the island that the rows with no answer have failed."""
        island.share_evaluations()
        batch, missing = island.batch, ~island.batch.scored
        batch.values[missing], batch.free[missing], batch.scored[missing] = np.nan, True, True
        island.claimed = island.claimed[:0]
        self._advance(island.number, may_ask=False)

    def _enter_late(self, island: Island, part: Batch) -> None:
        """Late answers count, and are shared. A new best joins its island as a migrant would."""
        plan, counts, number = self.plan, island.statistics, island.number
        before = counts.row[BEST_COST]
        costs = counts.enter(part, plan.sign, plan.reports_evaluations)
        counts.row[NIT] -= 1
        self.evaluations.add(part)
        if costs.min() < before and plan.objectives == 1:
            row = mail.rows_for(part.genes, costs, costs.argsort()[:1], number, mail.MIGRANT, plan.traits)
            row[:, mail.TARGET] = number
            self.waiting[number][number] = row
