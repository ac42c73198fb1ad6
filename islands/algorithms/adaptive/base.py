"""What the adaptive recipes share: their plan for the budget, and how they take in migrants."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from islands.algorithms.recipe import Habitat, KernelRecipe
from islands.errors import check_count
from islands.jit import kernel

FIRST_HORIZON = 500  # Evaluations a variable that are planned for where the budget is not known.
MOST_ROTATED = 100  # Variables. Beyond, a full covariance costs more than 10 microseconds an evaluation.


@dataclass(frozen=True)
class AdaptiveRecipe(KernelRecipe):
    """Its members are the first `now.size` rows of the state's arrays."""

    population: int | None = None

    def __post_init__(self) -> None:
        if self.population is not None:
            object.__setattr__(self, "population", check_count("population", self.population, 1))

    def members(self, state: Any) -> tuple[np.ndarray, np.ndarray]:
        size = state.now.item(0)[0]
        return state.positions[:size], state.costs[:size]

    def receive(self, state: Any, slots: np.ndarray, positions: np.ndarray, costs: np.ndarray) -> None:
        state.positions[slots], state.costs[slots] = positions, costs

    def admission(self, state: Any) -> float:
        """Only news gets in. Copies of one migrant, epoch after epoch, would crowd everyone else out."""
        return self.members(state)[1].min()


def horizon_of(habitat: Habitat) -> int:
    """The count of evaluations by which the search should have converged."""
    return habitat.budget or FIRST_HORIZON * habitat.dim


@kernel(allocates=False)
def spend(now: Any, evaluations: int) -> bool:
    """Count evaluations. A run that goes past its horizon gets one three times as far, and this returns True."""
    now.spent += evaluations
    if now.spent < now.horizon:
        return False
    now.horizon = 3 * now.spent
    return True


def triangle(habitat: Habitat) -> np.ndarray:
    """Room for a covariance: a full one where there is time to learn it, and otherwise its diagonal."""
    dim = habitat.dim
    rotates = dim <= MOST_ROTATED and (habitat.budget or np.inf) >= 2 * dim * dim
    return np.zeros((dim, dim if rotates else 1))
