"""An island: one population that carries out orders. Its course follows from its state, arrivals and values alone."""

import math
from collections import deque
from time import monotonic
from typing import Any

import numpy as np

from islands.algorithms import state as states
from islands.algorithms.recipe import KernelRecipe
from islands.algorithms.stream import derive
from islands.archipelago import ledger as books
from islands.archipelago import travellers
from islands.archipelago.exchange import Envoy
from islands.archipelago.ledger import BEST_COST, EPOCH, HELD, LOGGED, NFEV, NIT
from islands.archipelago.messages import Order, Report
from islands.archipelago.plan import Plan
from islands.errors import InputError
from islands.problem.objective import Objective
from islands.problem.scores import Scores

NO_ROWS = np.empty(0, dtype=np.int64)
GLANCE = 0.01  # Seconds. A compiled loop that returns sooner is given more to do next time.


class Island:
    """It can be stored at any moment, even with a generation half scored: `asked` and `scores` are its journal."""

    def __init__(self, number: int, plan: Plan, stored: dict[str, Any] | None = None) -> None:
        self.number, self.plan, self.recipe = number, plan, plan.recipes[number]
        habitat = plan.habitat(number)
        self.state = self.recipe.start(habitat)
        self.x0, self.width = habitat.x0, habitat.high - habitat.low
        self.seed = derive(plan.seed, "migration", number) >> 1
        self.envoy = Envoy(self.recipe, self.state, number) if plan.exchange and self.recipe.role else None
        self.orders: deque[Order] = deque()
        self.ledger = books.opening(number, habitat.dim)
        self.improvements = np.empty((0, books.IMPROVEMENT_COLUMNS))
        self.asked: np.ndarray | None = None
        self.scores = Scores.blank(0)
        self.finished = False
        self.details: Any = None
        self.arrived = np.empty((0, travellers.HEADER))
        self.failures: list[tuple[np.ndarray, str]] = []
        self.evaluations: list[np.ndarray] = []
        self._scratch: np.ndarray | None = None
        if stored:
            self._restore(stored)

    def advance(self, objective: Objective | None = None, deadline: float = math.inf) -> Report | None:
        """Work on the first order, and report if it is done. With no objective, stop where values are `wanted`."""
        order = self.orders[0]
        if order.epoch > self.ledger[EPOCH] and not self._halt(order):
            self._begin(order)
        while True:
            if self.asked is None:
                if self._is_over(order):
                    break
                if objective and monotonic() > deadline:
                    return None
                if objective and self._compiles(objective):
                    self._run_compiled(order, objective)
                else:
                    self._ask()
            elif not len(rows := self.wanted()):
                if len(self.asked) > order.max_evals - self.ledger[NFEV]:
                    break
                self._tell(self.asked)
            elif objective is None or monotonic() > deadline:
                return None
            else:
                self._score(self.asked, rows, objective, deadline)
        self.orders.popleft()
        return self.report(order.epoch, self._halt(order))

    def wanted(self) -> np.ndarray:
        """The rows of `asked` that still need a value, as far as the budget goes."""
        if self.asked is None or not self.orders:
            return NO_ROWS
        room = min(len(self.asked), self.orders[0].max_evals - self.ledger[NFEV])
        return (~self.scores.known[: int(room)]).nonzero()[0]

    def report(self, epoch: int | None = None, halt: str | None = None) -> Report:
        """How things stand, a half-scored generation included. It changes nothing."""
        epoch = int(self.ledger[EPOCH]) if epoch is None else epoch
        ledger, details, failures, evaluations = self.ledger, self.details, self.failures, self.evaluations
        if self.asked is not None and self.scores.known.any():
            ledger, failures, evaluations = ledger.copy(), failures.copy(), evaluations.copy()
            rows = self.scores.known.nonzero()[0]
            _, details = self._account(self.asked[rows], self.scores.take(rows), ledger, failures, evaluations)
        positions, costs = self.recipe.members(self.state)
        summary = books.summarise(ledger, positions, costs, self.width)
        leaving = NO_ROWS
        if self.plan.n_islands > 1:
            leaving = np.asarray(self.plan.migration.choose(positions, costs, self.seed + 2 * epoch), dtype=np.int64)
            self._check_slots("choose", leaving, 0, len(costs))
        emigrants = travellers.embark(positions, costs, leaving, self.number, travellers.MIGRANT)
        exchanged = self.envoy.dispatch() if self.envoy else None
        arrived, improvements = self.arrived, self.improvements[: int(ledger[LOGGED])].copy()
        if epoch != ledger[EPOCH]:  # It halted in an earlier epoch, and reported these then.
            summary[EPOCH], arrived, improvements, failures, evaluations = epoch, arrived[:0], improvements[:0], [], []
        return Report(
            self.number,
            epoch,
            halt,
            summary,
            emigrants,
            exchanged,
            arrived,
            improvements,
            details,
            failures,
            evaluations,
        )

    def pulse(self) -> tuple[float, float]:
        """The evaluations so far, and the best cost of the finished generations."""
        return self.ledger[NFEV] + np.count_nonzero(self.scores.known), self.ledger[HELD]

    def store(self) -> dict[str, Any]:
        """All that changes, as plain data. It shares arrays with the island, so pack it or drop the island."""
        return {
            "state": states.store(self.state),
            "guests": self.envoy.guests if self.envoy else None,
            "scores": vars(self.scores),
            "improvements": self.improvements[: int(self.ledger[LOGGED])],
        } | {name: getattr(self, name) for name in _KEPT}

    def _restore(self, stored: dict[str, Any]) -> None:
        states.restore(self.state, stored["state"])
        if self.envoy:
            self.envoy.guests = stored["guests"]
        self.scores = Scores(**stored["scores"])
        vars(self).update({name: stored[name] for name in (*_KEPT, "improvements")})

    def _halt(self, order: Order) -> str | None:
        if self.ledger[BEST_COST] <= order.target:
            return "target"
        if self.finished:
            return "rule"
        if self.ledger[NIT] >= order.max_generations:
            return "max_generations"
        spent = self.ledger[NFEV] if self.asked is None else self.pulse()[0]
        return "max_evals" if spent >= order.max_evals else None

    def _is_over(self, order: Order) -> bool:
        ledger = self.ledger
        return ledger[NIT] >= order.until_generation or ledger[NFEV] >= order.until_evals or bool(self._halt(order))

    def _begin(self, order: Order) -> None:
        self.ledger[EPOCH], self.ledger[LOGGED], self.failures, self.evaluations = order.epoch, 0, [], []
        arrivals = order.arrivals.copy()
        arrivals[:, travellers.EPOCH] = order.epoch
        if self.asked is None:
            migrants = arrivals
            if self.envoy:  # Migrants come first in the mail.
                count = np.count_nonzero(arrivals[:, travellers.KIND] == travellers.MIGRANT)
                migrants, exchanged = arrivals[:count], arrivals[count:]
            if len(migrants):
                positions, costs = self.recipe.members(self.state)
                arriving = migrants[:, travellers.COST].copy()
                slots = self.plan.migration.place(positions, costs, arriving, self.seed + 2 * order.epoch + 1)
                self._check_slots("place", slots, -1, len(costs), len(migrants))
                slots = np.array(slots, dtype=np.int64)
                if (limit := self.recipe.admission(self.state)) < math.inf:
                    slots[migrants[:, travellers.COST] >= limit] = -1
                self._receive(migrants, slots)
            if self.envoy:
                self._receive(exchanged, self.envoy.place(exchanged))
        self.arrived = arrivals[:, : travellers.HEADER].copy()

    def _receive(self, arrivals: np.ndarray, slots: np.ndarray) -> None:
        slots, positions, costs = travellers.land(arrivals, slots)
        if len(slots):
            self.recipe.receive(self.state, slots, positions, costs)
            self.ledger[HELD] = min(self.ledger[HELD], *costs.tolist())

    def _check_slots(self, method: str, slots: Any, least: int, size: int, count: int | None = None) -> None:
        """Kernels do not check indices, so those from a user's policy are checked here."""
        if type(self.plan.migration).__module__.startswith("islands."):
            return
        if np.ndim(slots) != 1 or count not in (None, len(slots)) or not all(least <= slot < size for slot in slots):
            amount = "" if count is None else f"{count} "
            raise InputError(f"the policy's {method} must return {amount}indices from {least} to {size - 1}: {slots}")

    def _compiles(self, objective: Objective) -> bool:
        needs_python = self.plan.keep_evaluations or (len(self.x0) and not self.ledger[NIT])
        return not needs_python and isinstance(self.recipe, KernelRecipe) and objective.compiled is not None

    def _run_compiled(self, order: Order, objective: Any) -> None:
        recipe: Any = self.recipe
        if self._scratch is None:
            self._scratch = np.zeros((3, len(self.state.candidates)))
        self._make_room(self.ledger, self._scratch.shape[1])
        began, stop = monotonic(), self.ledger[NFEV] + objective.stride
        left = books.compiled_loop(*recipe.kernels)(
            self.state,
            self.ledger,
            self.improvements,
            self._scratch,
            *objective.compiled,
            self.plan.sign,
            min(order.until_generation, order.max_generations),
            min(order.until_evals, order.max_evals, stop),
            order.max_evals,
            order.target,
        )
        if self.ledger[NFEV] >= stop and monotonic() - began < GLANCE:
            objective.stride *= 4
        if left >= 0:
            self._await(self.state.candidates[:left])

    def _ask(self) -> None:
        candidates = self.recipe.ask(self.state)
        if not isinstance(self.recipe, KernelRecipe):
            candidates = self._checked(candidates)
        if len(self.x0) and not self.ledger[NIT]:
            if len(self.x0) > len(candidates):
                raise InputError(f"x0 gives island {self.number} {len(self.x0)} points, but it has {len(candidates)}")
            candidates[: len(self.x0)] = self.x0
        self._await(candidates)

    def _checked(self, asked: Any) -> np.ndarray:
        candidates, space, name = np.array(asked, dtype=float, order="C"), self.plan.space, type(self.recipe).__name__
        if candidates.size and (candidates.ndim != 2 or candidates.shape[1] != space.dim):
            raise InputError(f"{name}.ask must return shape (n, {space.dim}), not {candidates.shape}")
        if np.isnan(candidates).any():
            raise InputError(f"{name}.ask returned NaN")
        return candidates.reshape(-1, space.dim).clip(space.low, space.high)

    def _await(self, candidates: np.ndarray) -> None:
        self.finished = not len(candidates)
        self.asked, self.scores = None if self.finished else candidates, Scores.blank(len(candidates))

    def _score(self, asked: np.ndarray, rows: np.ndarray, objective: Objective, deadline: float) -> None:
        if len(rows) == len(asked):
            return objective.score(asked, self.scores, self.number, deadline)
        scores = Scores.blank(len(rows))
        try:
            objective.score(asked[rows], scores, self.number, deadline)
        finally:
            self.scores.merge(rows, scores)

    def _tell(self, asked: np.ndarray) -> None:
        costs, self.details = self._account(asked, self.scores, self.ledger, self.failures, self.evaluations)
        self.asked, self.scores = None, _NO_SCORES
        self.recipe.tell(self.state, asked, costs)

    def _account(
        self, genes: np.ndarray, scores: Scores, ledger: np.ndarray, failures: list[Any], evaluations: list[Any]
    ) -> tuple[np.ndarray, Any]:
        """Enter scored candidates in the given books. Returns their costs, and the details of the best so far."""
        costs = np.empty(len(genes))
        self._make_room(ledger, len(genes))
        best = books.account(ledger, self.improvements, genes, scores.values, scores.violations, self.plan.sign, costs)
        if scores.failures:
            failures.extend((genes[row].copy(), cause) for row, cause in sorted(scores.failures.items()))
        if self.plan.keep_evaluations:
            evaluations.append(np.column_stack([scores.values, scores.violations, genes]))
        return costs, self.details if best < 0 else scores.details.get(best)

    def _make_room(self, ledger: np.ndarray, more: int) -> None:
        logged = int(ledger[LOGGED])
        if logged + more > len(self.improvements):
            spare = np.empty((logged + 2 * more + 64, books.IMPROVEMENT_COLUMNS))
            self.improvements = np.concatenate([self.improvements[:logged], spare])


_KEPT = ("ledger", "asked", "finished", "details", "arrived", "failures", "evaluations")
_NO_SCORES = Scores.blank(0)
