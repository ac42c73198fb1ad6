"""CMA-ES for noisy values. It averages by population, keeps no elites, and answers with its centres' mean."""

import math
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators import covariance
from islands.algorithms.operators.elites import UNFINISHED, finds_for
from islands.algorithms.recipe import Habitat, Recipe
from islands.algorithms.sizing import MOST_GENES
from islands.evaluation.ranking import costs_of

FIRST_SIGMA = 0.2
GENERATIONS = (80, 14)  # The first population leaves time for this many, and so many more a variable.
PATIENCE = (12, 2)  # Likewise, the generations with no clear gain after which the population doubles.
FEWEST_GENERATIONS = 12  # It stops doubling at this share of the evaluations so far.
AVERAGED = 0.1  # A gain restarts the mean of the centres, but for a memory of this share of the generations.
VIOLATION_WEIGHT = 1.3


@dataclass(frozen=True)
class AveragingCMAES(Recipe):
    """Its members are the last generation, whatever their luck. It admits no migrant, whose value may be luck too."""

    def start(self, habitat: Habitat) -> SimpleNamespace:
        dim, least = habitat.dim, max(habitat.size, 4 + int(3 * math.log(habitat.dim)))
        most = max(habitat.size, 4) if habitat.size_is_fixed else max(least, min(200 * dim, MOST_GENES // dim))
        planned = (habitat.budget or 2000 * dim) // (GENERATIONS[0] + GENERATIONS[1] * dim)
        state = SimpleNamespace(low=habitat.low, high=habitat.high, most=most, stream=random.start(habitat.seed))
        state.size = state.first_size = min(max(planned, least), most, 20 * least)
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
        """Rank as if each constraint were tighter by its own spread, so that the centre stays on the feasible side."""
        with np.errstate(all="ignore"):
            excess = batch.constraints / np.nanstd(batch.constraints, axis=0)
            violations = np.nansum(np.maximum(np.nan_to_num(excess + 1, posinf=1, neginf=0), 0), axis=1)
            merits = sign * batch.values / batch.values.std() + VIOLATION_WEIGHT * violations / violations.std()
        if np.count_nonzero(violations) < 0.9 * len(costs) or not np.isfinite(merits).all():
            merits = np.where(costs < np.inf, costs_of(batch.values, violations, sign), np.inf)
        state.merits = merits
        return costs

    def tell(self, state: SimpleNamespace, candidates: np.ndarray, costs: np.ndarray) -> None:
        n, centre, dim = len(costs), state.model.vectors[covariance.CENTRE], len(state.low)
        order = (costs if state.merits is None else state.merits).argsort(kind="stable")
        state.positions, state.costs, state.merits, state.spent = candidates.copy(), costs.copy(), None, state.spent + n
        is_sound = covariance.learn(state.model, order, n)
        state.age, state.idle = state.age + 1, state.idle + 1

        # A clear gain: the generation's median is below the lower quartile of the last one that gained.
        lower, median = np.sort(costs)[[n // 4, n // 2]]
        if median < state.bar:
            state.bar, state.idle, state.weight = lower, 0, min(state.weight, AVERAGED * state.age * n) / 4
        state.weight += n
        state.mean += (centre - state.mean) * max(n / state.weight, 1 / (2 + state.age / 4))
        if state.idle > PATIENCE[0] + PATIENCE[1] * dim:
            state.size, state.idle = min(2 * n, state.most, max(n, state.spent // FEWEST_GENERATIONS)), 0

        finds = state.finds
        finds.positions[0], finds.costs[0], finds.origins[0] = (
            state.mean.clip(state.low, state.high),
            median,
            UNFINISHED,
        )
        if (
            not is_sound or state.model.scalars[0]["reach"] < 1e-12
        ):  # Noise that shrinks with the value lets it converge.
            state.size = state.first_size = min(2 * state.first_size, state.most)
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
        state.mean, state.weight, state.bar, state.age, state.idle, state.merits = centre.copy(), 0, np.inf, 0, 0, None
