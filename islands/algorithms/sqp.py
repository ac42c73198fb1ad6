"""An island of local search under constraints: SQP from random starts, and from and around the best known point."""

import math
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from islands.algorithms.operators.elites import UNBRED, Finds, finds_for, note_find
from islands.algorithms.recipe import Habitat, Recipe
from islands.errors import check_count
from islands.evaluation.ranking import INFEASIBLE
from islands.space.variables import WHOLE

MOST_VARIABLES = 300  # In one descent, whose steps cost their cube. Of more, each descent takes a random choice.
FRESH, NEARBY, BEST = range(3)  # Where a descent starts.
REACH = (1.0, 0.3, 0.01)  # Its first step.


@dataclass(frozen=True)
class SQP(Recipe):
    """Sequential quadratic programming with restarts. Whole numbers are relaxed, then rounded and held.

    With a `population`, every batch has at least that many candidates: mutants of the best fill it.
    """

    population: int | None = None

    waits = True

    def __post_init__(self) -> None:
        if self.population is not None:
            object.__setattr__(self, "population", check_count("population", self.population, 1))

    def default_size(self, dim: int) -> int:
        return 10

    def memory(self, size: int, dim: int) -> int:
        return super().memory(size + min(dim, MOST_VARIABLES), dim) + 100 * min(dim, MOST_VARIABLES) ** 2

    def start(self, habitat: Habitat) -> SimpleNamespace:
        from islands.algorithms.operators.sqp_descent import Descent

        size = max(habitat.size, 2)
        return SimpleNamespace(
            positions=np.tile(habitat.low, (size, 1)),  # The best point of each descent, and migrants.
            costs=np.full(size, np.inf),
            descent=Descent(habitat.low + habitat.discrete / 2, habitat.high - habitat.discrete / 2, habitat.linear),
            low=habitat.low,
            high=habitat.high,
            discrete=habitat.discrete,
            wholes=np.flatnonzero((habitat.space.kinds == WHOLE) & (habitat.linear is None)),
            is_rounding=False,  # A descent with whole numbers relaxed has ended, and one with them held is to follow.
            reals=np.flatnonzero(~habitat.discrete),
            least=habitat.size if habitat.size_is_fixed else 1,
            generator=np.random.default_rng(habitat.seed),
            finds=finds_for(habitat.dim),
            origin=FRESH,
            tried=np.zeros(2),  # Descents from FRESH and NEARBY starts since the last that set a record.
            slot=0,
            lead=0,  # The rows of a batch that are not there only to fill it.
            polished=math.inf,  # The lowest cost from which a descent has nothing more to gain.
            before=math.inf,  # The lowest cost as the descent began,
            record=habitat.low,  # and its point.
            outputs=None,
            linear=None,  # Which of the constraints are linear.
        )

    def ask(self, state: SimpleNamespace) -> np.ndarray:
        rows = self._starts(state) if state.descent.is_over else state.descent.ask()
        state.lead = len(rows)
        return rows if len(rows) >= state.least else np.vstack([rows, _mutants(state, state.least - len(rows))])

    def observe(self, state: SimpleNamespace, batch: Any, costs: np.ndarray, sign: float) -> np.ndarray:
        margins = batch.margins
        if (linear := state.descent.linear) and margins.size:  # Those are known exactly.
            if state.linear is None:
                state.linear = np.flatnonzero(linear.columns(batch.genes, margins) >= 0)
            margins = margins.copy()
            margins[:, state.linear[state.linear < margins.shape[1]]] = -np.inf
        values = np.where(np.isfinite(batch.values), sign * batch.values, np.nan)
        state.outputs = np.column_stack([values, margins.reshape(len(costs), -1)])
        return costs

    def tell(self, state: SimpleNamespace, candidates: np.ndarray, costs: np.ndarray) -> None:
        outputs = np.where(costs < INFEASIBLE, costs, np.nan)[:, None] if state.outputs is None else state.outputs
        descent, best, state.outputs = state.descent, costs.argmin(), None
        if is_new := descent.is_over and not state.is_rounding:
            state.before, state.record = state.costs.min(), state.positions[state.costs.argmin()].copy()
            state.slot = state.costs.argmin() if state.origin == BEST else state.costs.argmax()
        if is_new or costs[best] < state.costs[state.slot]:
            state.positions[state.slot], state.costs[state.slot] = candidates[best], costs[best]
        if descent.is_over:
            first = costs[: state.lead].argmin()
            if costs[first] < math.inf and len(free := _free_genes(state, candidates[first])):
                start = candidates[first].clip(descent.low, descent.high)
                descent.begin(start, outputs[first], free, state.discrete[free], REACH[state.origin])
            state.is_rounding = False
        else:
            record = state.costs.min()
            descent.tell(candidates[: state.lead], outputs[: state.lead], record if record < INFEASIBLE else math.inf)
            state.is_rounding = descent.is_over and bool(descent.whole.any())
        if descent.is_over and not state.is_rounding:
            self._review(state)

    def finds(self, state: SimpleNamespace) -> Finds:
        return state.finds

    def admission(self, state: SimpleNamespace) -> float:
        return state.costs.min()

    def _starts(self, state: SimpleNamespace) -> np.ndarray:
        """Candidates, of which the best starts the next descent."""
        low, high, size = state.low, state.high, len(state.costs)
        if state.is_rounding:
            noise = state.generator.uniform(-0.5, 0.5, (2 + len(state.wholes), len(low)))
            return np.where(
                state.discrete,
                np.rint(state.descent.point + noise * np.isin(np.arange(len(low)), state.wholes)),
                state.descent.point,
            )
        if state.origin == FRESH:
            return state.generator.uniform(low, high, (size if state.costs.min() == math.inf else 1, len(low)))
        if state.origin == BEST:
            return state.positions[[state.costs.argmin()]]
        return _mutants(state, 1 if len(state.reals) else size)

    def _review(self, state: SimpleNamespace) -> None:
        """A descent has ended. Choose the next."""
        cost, record = state.costs[state.slot], state.costs.min()
        if len(state.reals) and state.descent.has_converged:
            note_find(state.finds, state.positions[state.slot], cost, UNBRED)
        has_gained = cost < INFEASIBLE and cost < state.before - 1e-5 * abs(cost)
        is_stationary = (
            len(state.reals) <= MOST_VARIABLES and state.descent.has_converged and not state.descent.is_fenced
        )
        if cost == record and (is_stationary or (state.origin == BEST and not has_gained)):
            state.polished = record
        if state.origin != BEST:
            state.tried[state.origin] = state.tried[state.origin] / 4 if has_gained else state.tried[state.origin] + 1
        if record < INFEASIBLE and record < state.polished - 1e-7 * abs(record) and len(state.reals):
            state.origin = BEST
        else:
            state.origin = NEARBY if record < math.inf and state.tried[NEARBY] < state.tried[FRESH] else FRESH


def _free_genes(state: SimpleNamespace, start: np.ndarray) -> np.ndarray:
    """The reals and, in a first descent, the whole numbers. One that was mutated is held, or it would slide back."""
    wholes = state.wholes[:0] if state.is_rounding or state.origin == BEST else state.wholes
    if state.origin == NEARBY:
        wholes = wholes[(np.rint(start) == np.rint(state.record))[wholes] & (state.generator.random() < 0.5)]
    return np.sort(state.generator.permutation(np.append(state.reals, wholes))[:MOST_VARIABLES])


def _mutants(state: SimpleNamespace, count: int) -> np.ndarray:
    """Copies of the best member with a few genes changed. Whole numbers and choices go first."""
    low, high, generator = state.low, state.high, state.generator
    shape, odds = (count, len(low)), np.where(state.discrete, 4.0, 1.0)
    draws = generator.exponential(size=shape) / odds
    changed = draws <= draws.min(axis=1, keepdims=True) + generator.exponential(2 / odds.sum(), (count, 1))
    shares, signs = generator.random(shape), generator.choice([-1, 1], shape)
    steps = np.where(state.discrete, np.floor((high - low) ** shares**3), (high - low) * 0.1**shares)
    best = state.positions[state.costs.argmin()]
    moved = best + signs * steps
    moved = np.where((low <= moved) & (moved <= high), moved, best - signs * steps)
    return np.where(
        changed, np.where((low <= moved) & (moved <= high), moved, generator.uniform(low, high, shape)), best
    )
