"""CMA-ES for noisy values. It averages by a growing population and by regression, and keeps no elites."""

import contextlib
import math
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators import covariance
from islands.algorithms.operators.elites import finds_for
from islands.algorithms.operators.noisy_fit import Quadratic
from islands.algorithms.recipe import Habitat, Recipe
from islands.algorithms.sizing import MOST_GENES
from islands.algorithms.threads import one_thread
from islands.evaluation.ranking import INFEASIBLE, costs_of

FIRST_SIGMA = 0.2
GENERATIONS = (80, 14)  # The first population leaves time for this many, and so many more a variable.
GROWTH = 10  # It is then the evaluations so far, over this many a variable.
WINDOW, RESIDUAL = 7, 0.3  # Ranks are smoothed by a quadratic over so many generations, but for this share.
MOST_KEPT = 10_000  # Points in a regression.
VIOLATION_WEIGHT = 1.3
TIGHTER = 0.4  # Each constraint counts as tighter by this share of its spread, which keeps the centre feasible.
ESTIMATE = -1  # In place of a find's origin: it is the island's answer so far, with the generation's median cost.


@dataclass(frozen=True)
class AveragingCMAES(Recipe):
    """CMA-ES whose members are just its last generation. It admits no migrants, since their values are noisy too."""

    def start(self, habitat: Habitat) -> SimpleNamespace:
        dim, least = habitat.dim, max(habitat.size, 4 + int(3 * math.log(habitat.dim)))
        most = max(habitat.size, 4) if habitat.size_is_fixed else max(least, min(200 * dim, MOST_GENES // dim))
        planned = (habitat.budget or 2000 * dim) // (GENERATIONS[0] + GENERATIONS[1] * dim)
        state = SimpleNamespace(low=habitat.low, high=habitat.high, most=most, stream=random.start(habitat.seed))
        state.size = min(max(planned, least), most, 20 * least)
        state.model, state.finds, state.spent = covariance.blank(habitat, most), finds_for(dim), 0
        state.positions, state.costs = np.tile(habitat.low, (state.size, 1)), np.full(state.size, np.inf)
        self._begin(state, habitat.x0[0] if len(habitat.x0) else (habitat.low + habitat.high) / 2)
        return state

    def ask(self, state: SimpleNamespace) -> np.ndarray:
        centre = state.model.vectors[covariance.CENTRE]
        centre.clip(state.low, state.high, out=centre)
        covariance.draw(state.model, state.stream, state.size)
        samples = centre + state.model.steps[:, : state.size].T
        return 2 * samples.clip(state.low, state.high) - samples  # Bounds are mirrors.

    def observe(self, state: SimpleNamespace, batch: Any, costs: np.ndarray, sign: float) -> np.ndarray:
        with one_thread(), np.errstate(all="ignore"):
            excess = _expected(state, batch.genes, batch.constraints) / np.nanstd(batch.constraints, axis=0)
            violations = np.nansum(np.maximum(np.nan_to_num(excess + TIGHTER, posinf=1, neginf=0), 0), axis=1)
            merits = sign * batch.values / batch.values.std() + VIOLATION_WEIGHT * violations / violations.std()
        if np.count_nonzero(violations) < 0.9 * len(costs) or not np.isfinite(merits).all():
            merits = np.where(costs < np.inf, costs_of(batch.values, violations, sign), np.inf)
        state.merits = merits
        return costs

    def tell(self, state: SimpleNamespace, candidates: np.ndarray, costs: np.ndarray) -> None:
        n, centre, dim = len(costs), state.model.vectors[covariance.CENTRE], len(state.low)
        state.positions, state.costs, state.spent = candidates.copy(), costs.copy(), state.spent + n
        state.points = np.concatenate([state.points, candidates])[-min(MOST_KEPT, MOST_GENES // dim) :]
        state.values = np.concatenate([state.values, costs])[-len(state.points) :]
        merits = (
            _smoothed(state.points[-WINDOW * n :], state.values[-WINDOW * n :], costs)
            if state.merits is None
            else state.merits
        )
        is_sound = covariance.learn(state.model, merits.argsort(kind="stable"), n)
        state.age, state.idle = state.age + 1, state.idle + n
        state.size = min(max(n, state.spent // (GROWTH * dim)), state.most)

        lower, median = np.sort(costs)[[n // 4, n // 2]]
        if median < state.bar:  # A clear gain, which makes earlier centres and points out of date.
            state.bar, state.idle = lower, n
        state.mean += (centre - state.mean) * max(n / state.idle, 1 / (1 + state.age / 8))
        answer, recent = state.mean, min(state.idle + 3 * n, state.spent // 2)
        with one_thread(), contextlib.suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            if state.merits is None and (state.values[-recent:] < INFEASIBLE).all():
                answer = Quadratic(state.points[-recent:]).lowest(state.values[-recent:], state.mean)
        answer, state.merits = np.where(np.isfinite(answer), answer, state.mean).clip(state.low, state.high), None
        state.finds.positions[0], state.finds.costs[0], state.finds.origins[0] = answer, median, ESTIMATE

        has_converged = state.model.scalars[0]["reach"] < 1e-12  # Noise that shrinks with the value allows that.
        if has_converged or not is_sound:
            shares = np.array([random.uniform(state.stream) for _ in range(dim)])
            self._begin(state, state.low + (0.1 + 0.8 * shares) * (state.high - state.low))

    def finds(self, state: SimpleNamespace) -> Any:
        return state.finds

    def admission(self, state: SimpleNamespace) -> float:
        return -np.inf

    @staticmethod
    def _begin(state: SimpleNamespace, centre: np.ndarray) -> None:
        state.model.vectors[covariance.CENTRE] = centre
        covariance.begin(state.model, FIRST_SIGMA)
        state.mean, state.bar, state.age, state.idle, state.merits = centre.copy(), np.inf, 0, 0, None
        state.points, state.values, state.limits = np.empty((0, len(centre))), np.empty(0), np.empty((0, 0))


def _expected(state: SimpleNamespace, genes: np.ndarray, constraints: np.ndarray) -> np.ndarray:
    """The constraints by quadratics through the last generations. Lucky values would draw the search past a limit."""
    (n, dim), rows = genes.shape, np.hstack([genes, constraints])
    if not np.isfinite(rows).all():
        return constraints
    earlier = state.limits if state.limits.shape[1] == rows.shape[1] else rows[:0]
    state.limits = np.concatenate([earlier, rows])[-WINDOW * n :]
    try:
        model = Quadratic(state.limits[:, :dim])
        return constraints - np.transpose([model.fit(column)[1][-n:] for column in state.limits[:, dim:].T])
    except np.linalg.LinAlgError:
        return constraints


def _smoothed(points: np.ndarray, values: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The newest points' scores: their ranks among them all, moved most of the way to a quadratic through those."""
    if len(values) < len(costs) or (values == np.inf).any():
        return costs
    shares = (values.argsort(kind="stable").argsort() + 0.5) / len(values)
    scores = shares**0.14 - (1 - shares) ** 0.14  # Tukey's approximation to the normal quantile.
    try:
        with one_thread():
            return (scores - (1 - RESIDUAL) * Quadratic(points).fit(scores)[1])[-len(costs) :]
    except np.linalg.LinAlgError:
        return costs
