"""An island for costly objectives. Models of every island's evaluations choose what it evaluates."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from islands.algorithms.recipe import Habitat, Recipe
from islands.algorithms.threads import one_thread
from islands.errors import InputError, check_count, check_switch

MOST_VARIABLES = 200


@dataclass(frozen=True)
class ModelBased(Recipe):
    """A quadratic trust region, and a Gaussian process that ranks a GA's and a swarm's candidates.

    It asks for `population` candidates a generation. With `smooth` it expects noise, and leaves out the trust region.
    """

    population: int | None = None
    smooth: bool = False
    descends: bool = False
    """If the problem proves to be constrained, its island turns to `SQP`."""

    needs_evaluations = True

    def __post_init__(self) -> None:
        check_switch("smooth", self.smooth)
        check_switch("descends", self.descends)
        if self.population is not None:
            check_count("population", self.population, 1)

    def default_size(self, dim: int) -> int:
        return 1

    def check(self, habitat: Habitat) -> None:
        if habitat.dim > MOST_VARIABLES:
            raise InputError(f"ModelBased takes up to {MOST_VARIABLES} variables, not {habitat.dim:,}")
        if habitat.objectives > 1:
            raise InputError("ModelBased takes one objective")

    def start(self, habitat: Habitat) -> SimpleNamespace:
        from islands.algorithms.models.search import ModelSearch

        evaluations, rng = habitat.evaluations, np.random.default_rng(habitat.seed)
        evaluations.models = evaluations.models or ModelSearch(habitat)
        positions, costs = (
            rng.uniform(habitat.low, habitat.high, (habitat.size, habitat.dim)),
            np.full(habitat.size, np.inf),
        )
        return SimpleNamespace(
            positions=positions, costs=costs, rng=rng, evaluations=evaluations, memory=evaluations.models.memory
        )

    def ask(self, state: Any) -> np.ndarray:
        members = state.positions[state.costs < np.inf]
        with one_thread(), np.errstate(all="ignore"):
            return state.evaluations.models.propose(len(state.costs), members, self.smooth, state.rng)

    def tell(self, state: Any, candidates: np.ndarray, costs: np.ndarray) -> None:
        positions, costs = np.concatenate([candidates, state.positions]), np.concatenate([costs, state.costs])
        kept = costs.argsort(kind="stable")[: len(state.costs)]
        state.positions, state.costs = positions[kept], costs[kept]
