"""An island: one population that carries out orders. Its course follows from its state, arrivals and values alone."""

import dataclasses
import math
from collections import deque
from time import monotonic
from typing import Any

import numpy as np

from islands.algorithms import state as states
from islands.algorithms.adapting import adapted
from islands.algorithms.recipe import KernelRecipe
from islands.archipelago import mail, noise
from islands.archipelago.compiled_loop import FULL, compiled_loop, note_pause, scratch_for
from islands.archipelago.messages import Order, Report
from islands.archipelago.migrants import Migrants
from islands.archipelago.plan import Plan
from islands.archipelago.statistics import (
    BEST,
    BEST_VALUE,
    EPOCH,
    HALT,
    HELD,
    MAX_EVALS,
    NFEV,
    NIT,
    RULE,
    TARGET,
    Statistics,
    first_rows,
    halt_of,
    point_of,
)
from islands.archipelago.violations import Violations
from islands.compiling.jit import Direct
from islands.errors import InputError
from islands.evaluation.batch import Batch
from islands.evaluation.evaluations import Evaluations
from islands.evaluation.objective import Objective

NO_ROWS = np.empty(0, dtype=np.int64)
NO_ARRIVALS = mail.empty(0)
NO_FACTS = {"constrained": False, "noisy": False}


class Island:
    """It can be stored at any moment, even with a generation half scored: `batch` holds the answers so far."""

    def __init__(self, number: int, plan: Plan, stored: Any = None, evaluations: Evaluations | None = None) -> None:
        self.number, self.plan, self.evaluations = number, plan, evaluations
        self.statistics = Statistics(first_rows([number], plan.space.dim)[0])
        self.orders: deque[Order] = deque()
        self.batch: Batch | None = None
        self.asked = 0
        """How many of the batch's rows the recipe asked for. Starting points may add more."""
        self.claimed = NO_ROWS
        """Where evaluations are shared, the rows of the batch that this island pays for in this round."""
        self.repeat: np.ndarray | None = None
        """A row of mail with a point to evaluate again, which waits for the next batch and is then its first row."""
        self.is_repeating = False
        self.repeated = NO_ARRIVALS
        """How that came out, for this epoch's report."""
        self._set_aside: tuple[Batch | None, np.ndarray] | None = None
        """The batch and its claimed rows, while the island tests finalists."""
        self.finished = False
        self.arrived = NO_ARRIVALS
        self.violations = Violations(plan.linear, plan.objectives == 1, stored and stored.get("violations"))
        self.facts = stored.get("facts", NO_FACTS) if stored else NO_FACTS
        """What has been learnt of the problem, which may call for another recipe."""
        self._begin(plan.space.x0[plan.starts[number]])
        if stored:
            self._restore(stored)

    def advance(
        self, objective: Objective | None = None, deadline: float = math.inf, may_ask: bool = True
    ) -> Report | None:
        """Work on the first order, and report if it is done. With no objective, stop where values are `wanted`."""
        order, count = self.orders[0], self.statistics.row.item  # Python's floats are quicker than NumPy's.
        if order.epoch < 0:
            return self._test(order, objective, deadline)
        halt = self._halt(order)
        is_waiting = halt == MAX_EVALS and self.plan.priors  # For its next grant.
        if order.epoch > count(EPOCH) and (not halt or is_waiting):
            self._open(order)
        while True:
            if (batch := self.batch) is None:
                if halt or count(NIT) >= order.until_generation or count(NFEV) >= order.until_evals:
                    break
                if not may_ask or (objective and monotonic() > deadline):
                    return None
                if self.loop and objective and objective.compiled and not self.needs_python:
                    self._run_compiled(self.loop.call, order, objective)
                else:
                    self._ask()
            else:
                if objective and monotonic() <= deadline:
                    self.score(objective, deadline)
                if self.evaluations is not None and not len(self.claimed):
                    self._claim(batch, self.evaluations, order.max_evals - self.progress()[0])
                if np.count_nonzero(batch.scored) == len(batch.scored):
                    self._tell(batch)
                elif len(self.wanted()) or self.progress()[0] < order.max_evals:  # Or another island has its rows.
                    return None
                else:  # The budget ends within this generation.
                    halt = self._halt(order)
                    break
            if self.batch is None:
                halt = self._halt(order)
        self.orders.popleft()
        return self.report(order.epoch, halt)

    @property
    def needs_python(self) -> bool:
        return self.plan.keep_evaluations or len(self.x0) > 0 or self.plan.objectives > 1 or self.repeat is not None

    def wanted(self) -> np.ndarray:
        """The rows of `batch` that still need a value, as far as the budget goes."""
        if self.batch is None or not self.orders:
            return NO_ROWS
        room = min(len(self.batch), max(self.orders[0].max_evals - self.progress()[0], 0))
        rows = (
            (~self.batch.scored).nonzero()[0]
            if self.evaluations is None
            else self.claimed[~self.batch.scored[self.claimed]]
        )
        return rows[: int(room)]

    def share_evaluations(self) -> None:
        """Hand over the rows that it has paid for in this round."""
        if self.evaluations is not None and self.batch is not None and len(self.claimed) and not self._set_aside:
            self.evaluations.add(self.batch.take(self.claimed[self.batch.scored[self.claimed]]))
            self.claimed = self.claimed[~self.batch.scored[self.claimed]]

    def progress(self) -> tuple[float, float]:
        """The evaluations so far, and the best cost of the finished generations."""
        row, batch = self.statistics.row, self._own[0]
        uncounted = 0 if batch is None else np.count_nonzero(batch.scored & ~batch.free)
        return row.item(NFEV) + uncounted, row.item(HELD)

    def report(self, epoch: int | None = None, halt: int = 0) -> Report:
        """How things stand, a half-scored generation included. It changes nothing."""
        statistics, arrived, number = self.statistics, self.arrived, self.number
        if (batch := self._own[0]) is not None:
            self._enter_scored(statistics := statistics.copy(), batch)
        if epoch is None:
            epoch = int(statistics.row[EPOCH])
        elif epoch != statistics.row.item(EPOCH):  # It halted in an earlier epoch, and reported that one's rows then.
            statistics, arrived = statistics.copy(), NO_ARRIVALS
            statistics.open(epoch)
        summary, emigrants, exchanged = self.migrants.depart(statistics.row, epoch)
        summary[HALT] = halt
        emigrants, exchanged = self.violations.leaving(emigrants), self.violations.leaving(exchanged)
        if len(self.repeated):
            exchanged = np.concatenate([exchanged, self.repeated])
        evaluations = [(epoch, number, batch) for batch in statistics.evaluations]
        details = {number: self.violations.described(statistics.details)} if statistics.details else {}
        return Report(summary[None], emigrants, exchanged, arrived, statistics.logged().copy(), evaluations, details)

    def take_unscored(self, count: int) -> None:
        """Go on from where a compiled loop left that many candidates."""
        self._await(self.state.candidates[:count], count)

    def store(self) -> dict[str, Any]:
        """All that changes, as plain data. It shares arrays with the island, so pack it or drop the island."""
        statistics, exchange, (batch, claimed) = self.statistics, self.migrants.exchange, self._own
        return {
            "statistics": statistics.row,
            "improvements": statistics.logged(),
            "details": statistics.details,
            "evaluations": [vars(batch) for batch in statistics.evaluations],
            "arrived": self.arrived,
            "batch": None if batch is None else vars(batch),
            "asked": self.asked,
            "claimed": claimed,
            "repeat": [self.repeat, self.is_repeating, self.repeated],
            "x0": self.x0,
            "facts": self.facts,
            "violations": self.violations.store(),
            "finished": self.finished,
            "exchange": exchange and exchange.hosted,
            "members": self.recipe.members(self.state),
            "state": states.store(self.state),
        }

    @property
    def _own(self) -> tuple[Batch | None, np.ndarray]:
        return self._set_aside or (self.batch, self.claimed)

    def _test(self, order: Order, objective: Objective | None, deadline: float) -> Report | None:
        """Evaluate the order's points outside the search. It leaves the island as it was."""
        if not self._set_aside:
            self._set_aside, genes = self._own, order.arrivals[:, mail.HEADER :].copy()
            self.batch, self.claimed = Batch.of(genes), np.arange(len(genes))
        if objective and monotonic() <= deadline:
            self.score(objective, deadline)
        if len(self.wanted()):
            return None
        tested: Any = self.batch
        (self.batch, self.claimed), self._set_aside = self._own, None
        self.orders.popleft()
        return self.report(order.epoch)._replace(evaluations=[(order.epoch, self.number, tested)])

    def _claim(self, batch: Batch, evaluations: Evaluations, room: float) -> None:
        """A repeat is paid for, though it is known."""
        if self.is_repeating and not batch.scored[0] and room:
            batch.scored[0] = True
            self.claimed, batch.scored[0] = np.append(0, evaluations.claim(batch, room - 1, self.number)), False
        else:
            self.claimed = evaluations.claim(batch, room, self.number)

    def _begin(self, x0: np.ndarray) -> None:
        """Start the recipe that suits the facts. The first batch will hold `x0`."""
        self.recipe, self.x0 = adapted(self.plan.recipes[self.number], **self.facts), x0
        habitat = dataclasses.replace(
            self.plan.habitat(self.number), x0=x0, evaluations=self.evaluations, linear=self.plan.linear
        )
        self.state = self.recipe.start(habitat)
        self.loop: Direct | None = None
        self.migrants = Migrants(self.number, self.recipe, self.plan, self.state)
        if isinstance(self.recipe, KernelRecipe) and self.recipe.steps_are_kernels:
            self._ask_kernel, self._tell_kernel = map(Direct, self.recipe.kernels)
            self.loop = Direct(compiled_loop(*self.recipe.kernels))
            self._scratch = scratch_for(len(self.state.candidates))

    def _learn(self, fact: str, x0: np.ndarray) -> bool:
        """Note a fact. If it calls for another recipe, that one starts from `x0`, and this returns True."""
        self.facts = self.facts | {fact: True}
        if changes := adapted(self.plan.recipes[self.number], **self.facts) != self.recipe:
            self._begin(x0)
        return changes

    def _restore(self, stored: dict[str, Any]) -> None:
        evaluations = [Batch(**batch) for batch in stored["evaluations"]]
        self.statistics = Statistics(stored["statistics"], stored["improvements"], stored["details"], evaluations)
        self.batch = stored["batch"] and Batch(**stored["batch"])
        self.asked, self.finished, self.arrived = stored["asked"], stored["finished"], stored["arrived"]
        self.claimed = stored.get("claimed", NO_ROWS)
        self.repeat, self.is_repeating, self.repeated = stored.get("repeat", (None, False, NO_ARRIVALS))
        if self.evaluations is not None and self.batch is not None:
            self.evaluations.expect(self.batch.genes[self.claimed])
        self.x0 = stored.get("x0", self.x0[:0] if self.statistics.row[NIT] or self.batch else self.x0)
        if isinstance(self.recipe, KernelRecipe) and not states.fits(self.state, stored["state"]):
            return self._start_from(*stored["members"])
        states.restore(self.state, stored["state"])
        if self.migrants.exchange:
            self.migrants.exchange.hosted = stored["exchange"]

    def _start_from(self, positions: np.ndarray, costs: np.ndarray) -> None:
        """Another release's recipe had another state. Its members become this one's first generation, at no cost."""
        if self.batch is not None:
            self._enter_scored(self.statistics, self.batch)
        self.batch, self.claimed, self.is_repeating = None, NO_ROWS, False
        known = costs.argsort(kind="stable")[: np.count_nonzero(costs < np.inf)]
        if len(known):
            self._begin(positions[known])
            self.x0 = self.x0[:0]
            rows = np.resize(known, len(self.recipe.ask(self.state)))
            self.recipe.tell(self.state, positions[rows], costs[rows])

    def _open(self, order: Order) -> None:
        if (batch := self.batch) is not None and self._enter_scored(self.statistics, batch):
            self.statistics.row[NIT] -= 1  # The last epoch's report had these rows, but the generation goes on.
            batch.free |= batch.scored
        self.statistics.open(order.epoch)
        if order.outlook is not None:
            self.recipe.expect(self.state, order.outlook)
        arrivals, self.repeated = order.arrivals, NO_ARRIVALS
        if len(arrivals) and arrivals.item(-1, mail.KIND) >= mail.REPEAT:  # The coordinator's own rows come last.
            for row in arrivals[(own := arrivals[:, mail.KIND] >= mail.REPEAT)]:
                self._hear(row.copy())
            arrivals = arrivals[~own]
        offered = self.violations.arriving(arrivals)
        self.arrived = self.migrants.arrive(offered, self.statistics.row, order.epoch, is_open=self.batch is None)
        if offered is not arrivals:
            self.arrived[:, mail.COST] = arrivals[:, mail.COST]

    def _hear(self, row: np.ndarray) -> None:
        if row[mail.KIND] == mail.REPEAT:
            self.repeat = row
            return
        if self.evaluations is not None:
            self.evaluations.caches = False
        best = self.x0 if math.isnan(row[mail.COST]) else row[None, mail.HEADER :][:, : self.plan.space.dim].copy()
        if self._learn("noisy", best):
            self.batch, self.claimed, self.finished, self.is_repeating = None, NO_ROWS, False, False

    def _enter_scored(self, statistics: Statistics, batch: Batch) -> bool:
        if len(rows := batch.scored.nonzero()[0]):
            statistics.enter(batch.take(rows), self.plan.sign, self.plan.keep_evaluations or self.plan.objectives > 1)
        return len(rows) > 0

    def _halt(self, order: Order) -> int:
        row = self.statistics.row
        uncounted = 0 if self.batch is None else self.progress()[0] - row[NFEV]
        halt = halt_of(row, order.max_generations, order.max_evals - uncounted, order.target)
        return RULE if self.finished and halt != TARGET else halt

    def _run_compiled(self, loop: Any, order: Order, objective: Any) -> None:
        statistics, began = self.statistics, monotonic()
        pause = statistics.row.item(NFEV) + objective.stride
        left = loop(
            self.state,
            statistics.row,
            statistics.improvements,
            self._scratch,
            *objective.compiled,
            self.plan.sign,
            min(order.until_generation, order.max_generations),
            min(order.until_evals, order.max_evals, pause),
            order.max_evals,
            order.target,
        )
        if left >= 0:
            self.take_unscored(left)
        elif left == FULL:
            statistics.make_room(len(self.state.candidates))
        elif statistics.row.item(NFEV) >= pause:
            note_pause(objective, began)

    def _ask(self) -> None:
        if self.loop:
            candidates = self.state.candidates[: self._ask_kernel.call(self.state)]
        else:
            candidates = self._checked(self.recipe.ask(self.state))
        asked = len(candidates)
        if asked and len(self.x0):
            candidates, self.x0 = np.concatenate([self.x0, candidates[len(self.x0) :]]), self.x0[:0]
        elif asked and self.repeat is not None and self._aim_repeat(self.repeat):
            # Where the count of candidates is the user's or fills the workers, it takes the place of the last.
            kept = asked - (self.plan.sizes_are_fixed or self.evaluations is not None)
            point = self.repeat[None, mail.HEADER :][:, : self.plan.space.dim]
            candidates, self.is_repeating = np.concatenate([point, candidates[:kept]]), True
        self._await(candidates, asked)

    def _aim_repeat(self, row: np.ndarray) -> bool:
        """With no point named, the island repeats its own best, once it has one."""
        own = self.statistics
        if math.isnan(row[noise.VALUE]) and math.isfinite(own.row[BEST_VALUE]):
            row[[noise.VALUE, noise.CONSTRAINTS]] = own.row[BEST_VALUE], noise.constraints_sum(own.details)
            row[mail.HEADER :][: self.plan.space.dim] = point_of(own.row, BEST)
        point = row[None, mail.HEADER :][:, : self.plan.space.dim]
        if self.evaluations is not None and self.evaluations.are_given(point).all():  # Its value may be rounded.
            row[noise.VALUE] = math.nan
        return not math.isnan(row[noise.VALUE])

    def _checked(self, asked: Any) -> np.ndarray:
        candidates, space, name = np.array(asked, dtype=float, order="C"), self.plan.space, type(self.recipe).__name__
        if candidates.size and (candidates.ndim != 2 or candidates.shape[1] != space.dim):
            raise InputError(f"{name}.ask must return shape (n, {space.dim}), not {candidates.shape}")
        if np.isnan(candidates).any():
            raise InputError(f"{name}.ask returned NaN")
        return candidates.reshape(-1, space.dim).clip(space.low, space.high)

    def _await(self, candidates: np.ndarray, asked: int) -> None:
        self.finished, self.asked = not asked, asked
        candidates = self.plan.linear.repair(candidates) if self.plan.linear else candidates
        self.batch = Batch.of(candidates) if asked else None

    def score(self, objective: Objective, deadline: float) -> None:
        """Score the rows that are wanted, until the deadline."""
        batch = self.batch
        assert batch is not None
        affordable = self.statistics.row.item(NFEV) + len(batch.scored) <= self.orders[0].max_evals
        if affordable and self.evaluations is None and not np.count_nonzero(batch.scored):
            objective.score(batch, self.number, deadline)
        elif len(rows := self.wanted()):
            part = batch.take(rows)
            try:
                objective.score(part, self.number, deadline)
            finally:
                batch.put(rows, part)

    def _tell(self, batch: Batch) -> None:
        costs = self.statistics.enter(batch, self.plan.sign, self.plan.keep_evaluations or self.plan.objectives > 1)
        self.batch = None
        if self.is_repeating and self.repeat is not None:
            self.repeated = noise.repeat_answered(self.repeat, batch.values[0], batch.details(0), self.number)[None]
            self.repeat, self.is_repeating, rows = None, False, np.roll(np.arange(len(costs)), -1)[: self.asked]
            batch, costs = batch.take(rows), costs[rows]
        if batch.margins.size:
            costs = self.violations.costs(batch, costs, self.recipe.members(self.state)[1])
        if (
            batch.margins.size
            and not self.facts["constrained"]
            and self._learn("constrained", batch.genes[[costs.argmin()]])
        ):
            return
        if len(costs) > self.asked:  # Of more starting points than it has room for, the recipe gets the best.
            rows = costs.argsort(kind="stable")[: self.asked]
            batch, costs = batch.take(rows), costs[rows]
        if batch.margins.size or self.plan.objectives > 1:
            costs = self.recipe.observe(self.state, batch, costs, self.plan.sign)
        if self.loop:
            self.state.candidates[: len(costs)] = batch.genes
            self._tell_kernel.call(self.state, costs)
        else:
            self.recipe.tell(self.state, batch.genes, costs)
