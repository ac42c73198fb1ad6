"""What the adaptive recipes share: their plan for the budget, their sizes, and how they take in migrants."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from islands.algorithms.recipe import Habitat, KernelRecipe
from islands.compiling.jit import kernel
from islands.errors import check_count

FIRST_HORIZON = 500  # Evaluations a variable that are planned for where the budget is not known.
MOST_ROTATED = 100  # Variables. A full covariance costs their square in each evaluation, and takes as many to learn.
MOST_GENES = 200_000  # A population that sizes itself holds no more than this.
SPARE_SIZE = 100  # There is room to grow to this, in case the budget is raised.


@dataclass(frozen=True)
class SizedRecipe(KernelRecipe):
    population: int | None = None

    def __post_init__(self) -> None:
        if self.population is not None:
            object.__setattr__(self, "population", check_count("population", self.population, 1))


@dataclass(frozen=True)
class AdaptiveRecipe(SizedRecipe):
    """Its members are the first `scalars.size` rows of the state's arrays. `size` is the first of the scalars."""

    def memory(self, size: int, dim: int) -> int:
        return super().memory(max(size, SPARE_SIZE), dim)

    def members(self, state: Any) -> tuple[np.ndarray, np.ndarray]:
        size = state.scalars.item(0)[0]
        return state.positions[:size], state.costs[:size]

    def receive(self, state: Any, slots: np.ndarray, positions: np.ndarray, costs: np.ndarray) -> None:
        state.positions[slots], state.costs[slots] = positions, costs

    def admission(self, state: Any) -> float:
        """Only news gets in. Copies of one migrant, epoch after epoch, would crowd everyone else out."""
        costs = self.members(state)[1]
        return costs[costs.argmin()]


@dataclass(frozen=True)
class RestartingRecipe(AdaptiveRecipe):
    """It sizes each run to converge in time. `scalars.end` is the count of evaluations at which it expects to stop."""

    def expect(self, state: Any, evaluations: float) -> None:
        state.scalars["end"] = state.scalars["spent"].item() + evaluations


def is_open_ended(habitat: Habitat) -> bool:
    """Whether it must be good at any moment, since it cannot know when its budget will end."""
    return habitat.budget_varies or habitat.budget is None


def horizon_of(habitat: Habitat) -> int:
    """The count of evaluations by which the search should have converged."""
    return habitat.budget or FIRST_HORIZON * habitat.dim


@kernel(allocates=False)
def spend(scalars: Any, evaluations: int) -> bool:
    """Count evaluations. A run that goes past its horizon gets one three times as far, and this returns True."""
    scalars.spent += evaluations
    if scalars.spent < scalars.horizon:
        return False
    scalars.horizon = 3 * scalars.spent
    return True


def sizes_of(habitat: Habitat, planned: float = 0) -> tuple[int, int]:
    """The fewest and the most members. `planned` is what the first horizon calls for, if the size may follow it."""
    least = max(habitat.size, 4)
    if habitat.size_is_fixed or not planned:
        return least, least
    wanted = max(planned, SPARE_SIZE) if habitat.budget else np.inf
    return least, max(least, int(min(wanted, 100 * habitat.dim, MOST_GENES / habitat.dim)))


def triangle(habitat: Habitat) -> np.ndarray:
    """Room for a covariance: a full one where there is time to learn it, and otherwise its diagonal."""
    dim = habitat.dim
    rotates = dim <= MOST_ROTATED and (habitat.budget or np.inf) >= 2 * dim * dim
    return np.zeros((dim, dim if rotates else 1))
