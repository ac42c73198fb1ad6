"""The plan of a search: all that is fixed before it starts. It never depends on the machine."""

import functools
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from islands.algorithms.linear_constraints import LinearConstraints
from islands.algorithms.recipe import Habitat, Recipe
from islands.algorithms.stream import derive
from islands.archipelago.migration import Migration
from islands.archipelago.statistics import MAX_EVALS
from islands.evaluation.goals import Goals
from islands.settings import Settings
from islands.space.space import Space

EVALS_A_VARIABLE = 10_000
SCHEDULE: tuple[str, ...] = ("sizes", "weights", "budgets", "priors", "interval", "strides", "delay")
SCHEDULE += ("shares_evaluations", "remembers", "parallel")


@dataclass(frozen=True)
class Plan:
    """An epoch lasts `interval` generations or, where that is None, `strides[island]` evaluations."""

    space: Space
    sign: float
    seed: int
    recipes: list[Recipe]
    sizes: list[int]
    weights: list[float]
    budgets: list[int | None]
    interval: int | None
    strides: list[float] | None
    delay: int
    exchange: bool
    sizes_are_fixed: bool
    topology: Any
    migration: Migration
    keep_evaluations: bool
    priors: list[list[float]] | None
    """With these, the budget follows success, and `budgets` are only the most that islands could get."""
    goals: Goals | None
    shares_evaluations: bool
    """The islands step in one process, and every candidate goes by their `Evaluations`,"""
    remembers: bool
    """which keep the answers."""
    parallel: int | None
    """In a pooled run, the evaluations that are planned to be out at once."""
    linear: LinearConstraints | None = None

    @property
    def passing_halts(self) -> tuple[int, ...]:
        """The halts after which an island opens later epochs: none, or a wait for its next grant."""
        return (0, MAX_EVALS) if self.priors else (0,)

    @functools.cached_property
    def n_islands(self) -> int:
        return len(self.recipes)

    @functools.cached_property
    def objectives(self) -> int:
        return len(self.goals) if self.goals else 1

    @functools.cached_property
    def reports_evaluations(self) -> bool:
        """Whether reports carry every evaluation, for the table or for the front."""
        return self.keep_evaluations or self.objectives > 1

    @functools.cached_property
    def only_breeds(self) -> np.ndarray:
        """Which islands have no share of the budget, and so are never asked for candidates."""
        return np.array([not any(prior) for prior in self.priors or [[1]] * self.n_islands])

    @functools.cached_property
    def roles(self) -> np.ndarray:
        return np.array([recipe.role or "" for recipe in self.recipes])

    @functools.cached_property
    def exchanging(self) -> set[str]:
        """The roles that take part in the exchange."""
        return partnered(self.recipes) if self.exchange else set()

    @functools.cached_property
    def breeders(self) -> np.ndarray:
        """For each island that enhances children, the island that breeds them, and -1 for the others."""
        breeders, swarms = np.full(self.n_islands, -1), self.roles == "enhances"
        if "breeds" in self.exchanging:
            breeders[swarms] = np.resize(np.flatnonzero(self.roles == "breeds"), swarms.sum())
        return breeders

    @functools.cached_property
    def traits(self) -> int:
        """How many numbers travel with an individual's genes."""
        return max(self.space.dim * ("breeds" in self.exchanging), self.objectives * (self.objectives > 1))

    @functools.cached_property
    def _parallel_shares(self) -> list[int]:
        shares = np.array(self.weights) / sum(self.weights)
        return np.ceil(shares * (self.parallel or 0)).clip(1).astype(int).tolist()

    def habitat(self, island: int) -> Habitat:
        space, seed = self.space, derive(self.seed, "island", island)
        size, budget, x0 = self.sizes[island], self.budgets[island], space.x0[self.starts[island]]
        known = space.low, space.high, space.discrete, size, self.sizes_are_fixed, budget, seed, x0, self.sign
        return Habitat(
            *known,
            budget_varies=bool(self.priors),
            parallel=self._parallel_shares[island],
            space=space,
            objectives=self.objectives,
            goals=self.goals,
        )

    @functools.cached_property
    def starts(self) -> list[list[int]]:
        """The starting points are dealt in turn, to the islands that work from the start and have budget for them."""
        dealt: list[list[int]] = [[] for _ in self.budgets]
        rounds = range(len(self.space.x0))
        first = [i for i, prior in enumerate(self.priors or ()) if prior[0] >= 0.1 * max(self.priors or ())[0]]
        takers = [(i, self.budgets[i] or np.inf) for i in first or range(self.n_islands) if self.budgets[i] != 0]
        turns = (i for done in rounds for i, budget in takers if done < budget)
        for point, island in enumerate(itertools.islice(turns, len(rounds))):
            dealt[island].append(point)
        return dealt

    def schedule(self) -> dict[str, Any]:
        """What was derived from the first budget, and must stay as it is when the run is resumed."""
        return {name: getattr(self, name) for name in SCHEDULE}


def max_evals_of(settings: Settings, space: Space) -> int | None:
    unlimited = (settings.max_evals, settings.max_generations, settings.max_time) == (None, None, None)
    return EVALS_A_VARIABLE * len(space.variables) if unlimited else settings.max_evals


def split(total: int, weights: list[float]) -> list[int]:
    """Whole shares by weight that sum to `total`."""
    whole, takers = sum(weights), [island for island, weight in enumerate(weights) if weight]
    shares = [int(total * weight // whole) for weight in weights]
    extra, rest = divmod(total - sum(shares), len(takers))
    for turn, island in enumerate(takers):
        shares[island] += extra + (turn < rest)
    return shares


def partnered(recipes: list[Recipe]) -> set[str]:
    """The roles whose partner in the exchange is there too."""
    roles = {recipe.role for recipe in recipes}
    return {role for pair in (("ga", "pso"), ("breeds", "enhances")) if roles.issuperset(pair) for role in pair}
