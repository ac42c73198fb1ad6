"""An island's recipe and its state. It turns what the recipe asks into batches, and scored batches into tells."""

import dataclasses
import math
from typing import Any

import numpy as np

from islands.algorithms import state as states
from islands.algorithms.adapting import adapted
from islands.algorithms.recipe import KernelRecipe
from islands.archipelago import mail
from islands.archipelago.migrants import Migrants
from islands.archipelago.plan import Plan
from islands.archipelago.repeat import Repeat
from islands.archipelago.statistics import Statistics
from islands.archipelago.steps import Steps
from islands.archipelago.violations import Violations
from islands.errors import InputError
from islands.evaluation.batch import Batch
from islands.evaluation.evaluations import Evaluations


class Population:
    """It adds starting points and repeats to what the recipe asks, and changes the recipe as the problem calls for."""

    state: Any
    x0: np.ndarray

    def __init__(self, number: int, plan: Plan, evaluations: Evaluations | None, stored: dict[str, Any]) -> None:
        self.number, self.plan, self.evaluations = number, plan, evaluations
        self.facts = stored.get("facts", {"constrained": False, "noisy": False})
        """Whether the problem has proved to be constrained, and whether noisy."""
        self.asked, self.finished = stored.get("asked", 0), stored.get("finished", False)
        """How many rows the recipe last asked for, and whether that was none."""
        self.violations = Violations(plan.linear, plan.objectives == 1, stored.get("violations"))
        self.repeat = Repeat(**stored.get("repeat", {}))
        self._begin(plan.space.x0[plan.starts[number]])

    @property
    def needs_python(self) -> bool:
        """Whether the next generation needs a step that the compiled loop lacks."""
        return self.plan.reports_evaluations or len(self.x0) > 0 or self.repeat.request is not None

    def ask(self, own: Statistics) -> Batch | None:
        candidates = self.steps.ask() if self.steps else self._checked(self.recipe.ask(self.state))
        asked = len(candidates)
        if asked and len(self.x0):
            candidates, self.x0 = np.concatenate([self.x0, candidates[len(self.x0) :]]), self.x0[:0]
        elif asked and (point := self.repeat.point(own, self.plan.space.dim, self.evaluations)) is not None:
            # Where the count of candidates is the user's or fills the workers, it takes the place of the last.
            kept = asked - (self.plan.sizes_are_fixed or self.evaluations is not None)
            candidates, self.repeat.is_out = np.concatenate([point, candidates[:kept]]), True
        return self.batch_of(candidates, asked)

    def batch_of(self, candidates: np.ndarray, asked: int) -> Batch | None:
        self.finished, self.asked = not asked, asked
        return Batch.of(self.plan.linear.repair(candidates) if self.plan.linear else candidates) if asked else None

    def tell(self, batch: Batch, costs: np.ndarray) -> None:
        if self.repeat.is_out:
            self.repeat.take_answer(batch, self.number)
            rows = np.roll(np.arange(len(costs)), -1)[: self.asked]
            batch, costs = batch.take(rows), costs[rows]
        if batch.margins.size:
            costs = self.violations.costs(batch, costs, self.recipe.members(self.state)[1])
            if not self.facts["constrained"] and self._learn("constrained", batch.genes[[costs.argmin()]]):
                return
        if len(costs) > self.asked:  # Of more starting points than it has room for, the recipe gets the best.
            rows = costs.argsort(kind="stable")[: self.asked]
            batch, costs = batch.take(rows), costs[rows]
        if batch.margins.size or self.plan.objectives > 1:
            costs = self.recipe.observe(self.state, batch, costs, self.plan.sign)
        if self.steps:
            self.steps.tell(batch.genes, costs)
        else:
            self.recipe.tell(self.state, batch.genes, costs)

    def hear(self, row: np.ndarray) -> bool:
        """Take in a row of the coordinator's own mail. True if the recipe starts afresh, and forgets its last ask."""
        if row[mail.KIND] == mail.REPEAT:
            self.repeat.request = row
            return False
        if self.evaluations is not None:
            self.evaluations.caches = False
        best = row[None, mail.HEADER : mail.HEADER + self.plan.space.dim].copy()
        return self._learn("noisy", self.x0 if math.isnan(row[mail.COST]) else best)

    def arrive(self, arrivals: np.ndarray, row: np.ndarray, epoch: int, is_open: bool) -> np.ndarray:
        """`Migrants.arrive`, with violations converted to this island's units."""
        offered, self.repeat.answer = self.violations.arriving(arrivals), None
        arrived = self.migrants.arrive(offered, row, epoch, is_open)
        if offered is not arrivals:
            arrived[:, mail.COST] = arrivals[:, mail.COST]
        return arrived

    def depart(self, row: np.ndarray, epoch: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`Migrants.depart`, with violations in the user's units, and with the result of any repeat."""
        summary, emigrants, sent = self.migrants.depart(row, epoch)
        emigrants, sent = self.violations.leaving(emigrants), self.violations.leaving(sent)
        return summary, emigrants, sent if self.repeat.answer is None else np.concatenate([sent, self.repeat.answer])

    def store(self) -> dict[str, Any]:
        exchange = self.migrants.exchange
        return {
            "facts": self.facts,
            "asked": self.asked,
            "finished": self.finished,
            "violations": self.violations.store(),
            "repeat": vars(self.repeat),
            "x0": self.x0,
            "exchange": exchange and exchange.hosted,
            "members": self.recipe.members(self.state),
            "state": states.store(self.state),
        }

    def restore(self, stored: dict[str, Any]) -> bool:
        """False if the state is another release's, and does not fit. The recipe then restarts from its members."""
        self.x0 = stored.get("x0", self.x0)
        if not isinstance(self.recipe, KernelRecipe) or states.fits(self.state, stored["state"]):
            states.restore(self.state, stored["state"])
            if self.migrants.exchange:
                self.migrants.exchange.hosted = stored["exchange"]
            return True
        (positions, costs), self.repeat.is_out = stored["members"], False
        if len(known := costs.argsort(kind="stable")[: np.count_nonzero(costs < np.inf)]):
            self._begin(positions[known])
            self.x0, rows = self.x0[:0], np.resize(known, len(self.recipe.ask(self.state)))
            self.recipe.tell(self.state, positions[rows], costs[rows])
        return False

    def _begin(self, x0: np.ndarray) -> None:
        """Start the recipe that suits the facts. The first batch will hold `x0`."""
        plan = self.plan
        self.recipe, self.x0 = adapted(plan.recipes[self.number], **self.facts), x0
        habitat = dataclasses.replace(
            plan.habitat(self.number), x0=x0, evaluations=self.evaluations, linear=plan.linear
        )
        self.state = self.recipe.start(habitat)
        self.migrants = Migrants(self.number, self.recipe, plan, self.state)
        self.steps: Steps | None = None
        """None where Python takes the recipe's steps."""
        if isinstance(self.recipe, KernelRecipe) and self.recipe.steps_are_kernels:
            self.steps = Steps(self.recipe, self.state)

    def _learn(self, fact: str, x0: np.ndarray) -> bool:
        """Note a fact. If it calls for another recipe, that one starts from `x0`, and this returns True."""
        self.facts = self.facts | {fact: True}
        if changes := adapted(self.plan.recipes[self.number], **self.facts) != self.recipe:
            self._begin(x0)
            self.finished = self.repeat.is_out = False
        return changes

    def _checked(self, asked: Any) -> np.ndarray:
        candidates, space, name = np.array(asked, dtype=float, order="C"), self.plan.space, type(self.recipe).__name__
        if candidates.size and (candidates.ndim != 2 or candidates.shape[1] != space.dim):
            raise InputError(f"{name}.ask must return shape (n, {space.dim}), not {candidates.shape}")
        if np.isnan(candidates).any():
            raise InputError(f"{name}.ask returned NaN")
        return candidates.reshape(-1, space.dim).clip(space.low, space.high)
