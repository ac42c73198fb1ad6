"""An island: one population that carries out orders. Its course follows from its state, arrivals and values alone."""

import dataclasses
import math
from collections import deque
from time import monotonic
from typing import Any

import numpy as np

from islands.algorithms import state as states
from islands.algorithms.recipe import KernelRecipe
from islands.archipelago import travellers
from islands.archipelago.accounts import Accounts
from islands.archipelago.harbour import Harbour
from islands.archipelago.ledger import BEST_COST, EPOCH, FULL, HELD, NFEV, NIT, compiled_loop, opening
from islands.archipelago.messages import Order, Report
from islands.archipelago.plan import Plan
from islands.errors import InputError
from islands.jit import Direct
from islands.problem.objective import Objective
from islands.problem.scores import Scores

NO_ROWS = np.empty(0, dtype=np.int64)
NO_SCORES = Scores.blank(0)
GLANCE = 0.01  # Seconds. A compiled loop that returns sooner is given more to do next time.


class Island:
    """It can be stored at any moment, even with a generation half scored: `asked` and `scores` are its journal."""

    def __init__(self, number: int, plan: Plan, stored: dict[str, Any] | None = None) -> None:
        self.number, self.plan, self.recipe = number, plan, plan.recipes[number]
        habitat = plan.habitat(number)
        self.state, self.x0 = self.recipe.start(habitat), habitat.x0
        self.accounts, self.harbour = Accounts(opening(number, habitat.dim)), Harbour(number, plan, self.state)
        self.orders: deque[Order] = deque()
        self.asked: np.ndarray | None = None
        self.scores = NO_SCORES
        self.finished = False
        self.arrived = np.empty((0, travellers.HEADER))
        if stored:
            self._restore(stored)
        self.ledger = self.accounts.ledger
        self._count = self.ledger.item  # Python's floats are quicker to compare than NumPy's.
        self._loop = None
        if isinstance(self.recipe, KernelRecipe):
            self._ask_kernel, self._tell_kernel = map(Direct, self.recipe.kernels)
            self._loop = Direct(compiled_loop(*self.recipe.kernels))
            self._scratch = np.zeros((3, len(self.state.candidates)))

    def advance(self, objective: Objective | None = None, deadline: float = math.inf) -> Report | None:
        """Work on the first order, and report if it is done. With no objective, stop where values are `wanted`."""
        order, count = self.orders[0], self._count
        halt = self._halt(order)
        if order.epoch > count(EPOCH) and not halt:
            self.accounts.open(order.epoch)
            self.arrived = self.harbour.arrive(order.arrivals, self.ledger, order.epoch, is_open=self.asked is None)
        while True:
            if (asked := self.asked) is None:
                if halt or count(NIT) >= order.until_generation or count(NFEV) >= order.until_evals:
                    break
                if objective and monotonic() > deadline:
                    return None
                if self._loop and objective and objective.compiled and not self._needs_python():
                    self._run_compiled(self._loop.call, order, objective)
                else:
                    self._ask()
            else:
                if objective and monotonic() <= deadline:
                    self._score(asked, objective, deadline)
                if np.count_nonzero(self.scores.known) == len(asked) <= order.max_evals - count(NFEV):
                    self._tell(asked)
                elif len(self.wanted()):
                    return None
                else:  # The budget ends within this generation.
                    halt = self._halt(order)
                    break
            if self.asked is None:
                halt = self._halt(order)
        self.orders.popleft()
        return self.report(order.epoch, halt)

    def wanted(self) -> np.ndarray:
        """The rows of `asked` that still need a value, as far as the budget goes."""
        if self.asked is None or not self.orders:
            return NO_ROWS
        room = min(len(self.asked), self.orders[0].max_evals - self._count(NFEV))
        return (~self.scores.known[: int(room)]).nonzero()[0]

    def report(self, epoch: int | None = None, halt: str | None = None) -> Report:
        """How things stand, a half-scored generation included. It changes nothing."""
        accounts, current = self.accounts, int(self._count(EPOCH))
        if self.asked is not None and len(rows := self.scores.known.nonzero()[0]):
            accounts = accounts.draft()
            accounts.enter(self.asked[rows], self.scores.take(rows), self.plan)
        epoch, arrived = current if epoch is None else epoch, self.arrived
        if epoch != current:  # It halted in an earlier epoch, and reported that one's rows then.
            accounts, arrived = accounts.draft(), arrived[:0]
            accounts.open(epoch)
        summary, emigrants, exchanged = self.harbour.depart(accounts.ledger, epoch)
        return Report(
            self.number,
            epoch,
            halt,
            summary,
            emigrants,
            exchanged,
            arrived,
            accounts.logged().copy(),
            accounts.details,
            accounts.failures,
            accounts.evaluations,
        )

    def pulse(self) -> tuple[float, float]:
        """The evaluations so far, and the best cost of the finished generations."""
        return self._count(NFEV) + np.count_nonzero(self.scores.known), self._count(HELD)

    def store(self) -> dict[str, Any]:
        """All that changes, as plain data. It shares arrays with the island, so pack it or drop the island."""
        return vars(self.accounts) | {
            "improvements": self.accounts.logged(),
            "state": states.store(self.state),
            "guests": self.harbour.envoy.guests if self.harbour.envoy else None,
            "scores": vars(self.scores),
            "asked": self.asked,
            "finished": self.finished,
            "arrived": self.arrived,
        }

    def _restore(self, stored: dict[str, Any]) -> None:
        states.restore(self.state, stored["state"])
        if self.harbour.envoy:
            self.harbour.envoy.guests = stored["guests"]
        self.accounts = Accounts(*(stored[field.name] for field in dataclasses.fields(Accounts)))
        self.scores = Scores(**stored["scores"])
        self.asked, self.finished, self.arrived = stored["asked"], stored["finished"], stored["arrived"]

    def _halt(self, order: Order) -> str | None:
        count = self._count
        if count(BEST_COST) <= order.target:
            return "target"
        if self.finished:
            return "rule"
        if count(NIT) >= order.max_generations:
            return "max_generations"
        spent = count(NFEV) if self.asked is None else self.pulse()[0]
        return "max_evals" if spent >= order.max_evals else None

    def _needs_python(self) -> bool:
        return self.plan.keep_evaluations or (len(self.x0) > 0 and not self._count(NIT))

    def _run_compiled(self, loop: Any, order: Order, objective: Any) -> None:
        (address, data), began, stop = objective.compiled, monotonic(), self._count(NFEV) + objective.stride
        left = loop(
            self.state,
            self.ledger,
            self.accounts.improvements,
            self._scratch,
            address,
            data,
            self.plan.sign,
            min(order.until_generation, order.max_generations),
            min(order.until_evals, order.max_evals, stop),
            order.max_evals,
            order.target,
        )
        if left >= 0:
            self._await(self.state.candidates[:left])
        elif left == FULL:
            self.accounts.make_room(len(self.state.candidates))
        elif self._count(NFEV) >= stop and monotonic() - began < GLANCE:
            objective.stride *= 4

    def _ask(self) -> None:
        if self._loop:
            candidates = self.state.candidates[: self._ask_kernel.call(self.state)]
        else:
            candidates = self._checked(self.recipe.ask(self.state))
        if len(self.x0) and not self._count(NIT):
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

    def _score(self, asked: np.ndarray, objective: Objective, deadline: float) -> None:
        """Score the rows that are wanted, until the deadline."""
        if self._count(NFEV) + len(asked) <= self.orders[0].max_evals and not np.count_nonzero(self.scores.known):
            objective.score(asked, self.scores, self.number, deadline)
        elif len(rows := self.wanted()):
            scores = Scores.blank(len(rows))
            try:
                objective.score(asked[rows], scores, self.number, deadline)
            finally:
                self.scores.merge(rows, scores)

    def _tell(self, asked: np.ndarray) -> None:
        costs = self.accounts.enter(asked, self.scores, self.plan)
        if np.count_nonzero(self.scores.violations):
            self.recipe.weigh(self.state, self.plan.sign * self.scores.values, self.scores.violations)
        self.asked, self.scores = None, NO_SCORES
        if self._loop:
            self._tell_kernel.call(self.state, costs)
        else:
            self.recipe.tell(self.state, asked, costs)
