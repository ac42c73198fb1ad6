"""What a preset is asked, and what it answers: a recipe, a size and an expected share of the budget for each island."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from islands.algorithms.recipe import Recipe

STAGES = (100, 1000, 10_000, 20_000)
"""Evaluations a variable at which a prior is given. Between them it follows their logarithm."""
UNKNOWN_BUDGET = 10_000  # Evaluations a variable that a run with no budget is laid out for.
STEADY_SIZE = 30  # Members an island where the limit is in generations, which sizes that change would make meaningless.
FEWEST_EPOCHS, MOST_EPOCHS = 10, 100


class Request(NamedTuple):
    """All that a preset may look at. None is what the user left open, or a budget that is not known."""

    dim: int
    budget: int | None
    n_islands: int | None
    population: int | None
    generations: int | None = None
    space: Any = None
    objectives: int = 1
    parallel: int | None = None
    """How many evaluations should be wanted at once."""
    repeatable: bool = True


class Kind(NamedTuple):
    """A recipe, and the share of the budget that its islands get together, at each stage, until success says more."""

    recipe: Recipe
    prior: tuple[float, ...]


class Layout(NamedTuple):
    """A recipe, a size and a weight an island. With `priors` the budget follows success, and otherwise the weights."""

    recipes: list[Recipe]
    sizes: list[int]
    weights: list[float]
    epoch_evals: int | None = None
    """Evaluations an epoch, over all islands. None, or an interval from the user, counts epochs in generations."""
    delay: int = 1
    exchange: bool = False
    priors: list[list[float]] | None = None
    interval: int | None = None
    """Generations an epoch, in place of `epoch_evals`, unless the user says otherwise."""
    shares_evaluations: bool = False
    """The islands need `Habitat.evaluations`."""


def prior_at(priors: np.ndarray, evals_a_variable: float) -> np.ndarray:
    place = float(np.interp(math.log(max(evals_a_variable, 1)), np.log(STAGES), range(len(STAGES))))
    stage = min(int(place), len(STAGES) - 2)
    return priors[:, stage] + (place - stage) * (priors[:, stage + 1] - priors[:, stage])


def layout_of(kinds: Sequence[Kind], request: Request, exchange: bool = False) -> Layout:
    """An island for each of `kinds`. Islands of one kind divide its share."""
    recipes, counts = [kind.recipe for kind in kinds], Counter(kinds)
    population = request.population or (request.generations and STEADY_SIZE)
    sizes = [population or recipe.default_size(request.dim) for recipe in recipes]
    if request.generations:
        return Layout(recipes, sizes, [1.0] * len(recipes), exchange=exchange)
    priors = [[share / counts[kind] for share in kind.prior] for kind in kinds]
    evals = request.budget / request.dim if request.budget else UNKNOWN_BUDGET
    weights = (prior_at(np.array(priors), evals / 2) + 0.01 / len(kinds)).tolist()
    epochs = min(max(math.sqrt(evals), FEWEST_EPOCHS), MOST_EPOCHS)
    epoch_evals = max(int(evals * request.dim / epochs), sum(sizes))
    return Layout(recipes, sizes, weights, epoch_evals, exchange=exchange, priors=priors)
