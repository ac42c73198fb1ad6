"""Differential evolution that adapts its rates, and shrinks as its budget runs out."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators import linear, lshade, lsrtde
from islands.algorithms.operators.courses import (
    MEMORY,
    Population,
)
from islands.algorithms.operators.leniency import select_leniently
from islands.algorithms.recipe import Habitat
from islands.algorithms.sizing import RestartingRecipe, horizon_of, is_open_ended, sizes_of, triangle
from islands.algorithms.state import numbers
from islands.errors import check_name
from islands.evaluation.batch import Batch

BREADTHS = {"parent": 0.45, "oldest": 1.0}  # A new population's size, over the square root of its course's evaluations.
SHIELDED = 0.8  # The share of its course in which it admits no migrant.


@dataclass(frozen=True)
class DifferentialEvolution(RestartingRecipe):
    """Each child moves from its parent towards an elite and along the difference of two others."""

    replace: str = "parent"
    """Whose place a child takes if it is as good as its parent. "oldest" suits long runs on rugged problems."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_name("replace", self.replace, BREADTHS)

    def compose(self) -> tuple[Any, Any]:
        return (lshade.ask, lshade.tell) if self.replace == "parent" else (lsrtde.ask, lsrtde.tell)

    def default_size(self, dim: int) -> int:
        return 6

    def start(self, habitat: Habitat) -> Population:
        horizon, breadth = horizon_of(habitat), BREADTHS[self.replace]
        least, most = sizes_of(habitat, breadth * math.sqrt(horizon))
        scalars = numbers(
            size=least, least=least, first=least, spent=0, began=0, horizon=horizon, over=True,
            generation=0, idle=0, archived=0, turning=0.5, open_ended=is_open_ended(habitat), end=math.inf,
            has_axes=False, breadth=breadth, longest=0.0, left=1.0, success=0.5, newest=0,
        )  # fmt: skip
        positions = np.tile(habitat.low, (most, 1))
        return Population(
            candidates=positions.copy(),
            positions=positions,
            costs=np.full(most, np.inf),
            values=np.full(most, np.inf),
            archive=positions.copy(),
            traits=np.zeros((most, 3)),
            memory=np.zeros((2, MEMORY, 2)),
            covariance=triangle(habitat),
            factor=triangle(habitat),
            block=linear.block_for(habitat.dim, most),
            order=np.zeros(most, dtype=np.int64),
            low=habitat.low,
            high=habitat.high,
            discrete=habitat.discrete,
            stream=random.start(habitat.seed),
            scalars=scalars,
        )

    def observe(self, state: Population, batch: Batch, costs: np.ndarray, sign: float) -> np.ndarray:
        scalars, n, costs = state.scalars[0], len(costs), super().observe(state, batch, costs, sign)
        if scalars["over"]:
            state.values[:n] = sign * batch.values
            return costs
        return select_leniently(state.costs[:n], state.values[:n], costs, sign * batch.values, 1 - scalars["left"])

    def admission(self, state: Population) -> float:
        """Migrants are kept out until late in its course, so that it can find what the others missed."""
        return -np.inf if 1 - state.scalars["left"].item() < SHIELDED else super().admission(state)


@dataclass(frozen=True)
class AdaptiveGA(DifferentialEvolution):
    """Differential evolution that takes a GA's part in the exchange, and lends its elites to swarms."""

    role = "ga"
