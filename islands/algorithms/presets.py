"""Our tuned archipelagos: which islands a problem of this size and budget gets."""

import math
from collections.abc import Callable
from typing import NamedTuple

from islands.algorithms.cmaes import CMAES, AdaptivePSO
from islands.algorithms.differential_evolution import AdaptiveGA
from islands.algorithms.polish import Polish
from islands.algorithms.recipe import Recipe

GA, POLISH = AdaptiveGA(), Polish()
WIDE, LOCAL, LOCAL_CMAES = AdaptivePSO(), AdaptivePSO(scope="local"), CMAES(scope="local")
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


class Layout(NamedTuple):
    """A recipe, a size and a weight an island. The budget is shared out by weight."""

    recipes: list[Recipe]
    sizes: list[int]
    weights: list[float]
    epoch_evals: int | None = None
    """Evaluations an epoch, over all islands. None, or an interval from the user, counts epochs in generations."""
    delay: int = 1
    exchange: bool = False


def _layout(request: Request, shares: dict[Recipe, float], exchange: bool = False) -> Layout:
    """An island of each recipe, with that share of the budget. The user's `n_islands` take them in turn, equally."""
    listed = list(shares)
    recipes = [listed[island % len(listed)] for island in range(request.n_islands or len(listed))]
    if POLISH in recipes:  # The first island gets x0.
        recipes = recipes[recipes.index(POLISH) :] + recipes[: recipes.index(POLISH)]
    population = request.population or (request.generations and STEADY_SIZE)
    sizes = [population or recipe.default_size(request.dim) for recipe in recipes]
    if request.generations:
        return Layout(recipes, sizes, [1.0] * len(recipes), exchange=exchange)
    weights = [1.0 if request.n_islands else shares[recipe] for recipe in recipes]
    evals = _evals_a_variable(request)
    epochs = min(max(math.sqrt(evals), FEWEST_EPOCHS), MOST_EPOCHS)
    return Layout(recipes, sizes, weights, max(int(evals * request.dim / epochs), sum(sizes)), exchange=exchange)


def _evals_a_variable(request: Request) -> float:
    return request.budget / request.dim if request.budget else UNKNOWN_BUDGET


def _hgapso(request: Request) -> Layout:
    """One island has half of the budget at each size, so that two workers can share the work evenly."""
    evals = _evals_a_variable(request)
    if evals < 400:
        return _layout(request, {GA: 2, WIDE: 8, POLISH: 10}, exchange=True)
    if evals < 5000:
        return _layout(request, {GA: 2, WIDE: 10, POLISH: 8}, exchange=True)
    return _layout(request, {GA: 3, WIDE: 10, POLISH: 5, LOCAL: 2}, exchange=True)


def _portfolio(request: Request) -> Layout:
    evals = _evals_a_variable(request)
    if evals < 400:
        return _layout(request, {GA: 1, WIDE: 1, POLISH: 15, LOCAL_CMAES: 3}, exchange=True)
    if evals < 5000:
        return _layout(request, {GA: 1, WIDE: 10, POLISH: 7, LOCAL_CMAES: 2}, exchange=True)
    return _layout(request, {GA: 2, WIDE: 11, POLISH: 4, LOCAL_CMAES: 3}, exchange=True)


PRESETS: dict[str, Callable[[Request], Layout]] = {
    "hgapso": _hgapso,
    "ga": lambda request: _layout(request._replace(n_islands=request.n_islands or 2), {GA: 1}),
    "pso": lambda request: _layout(request, {WIDE: 9, LOCAL: 1}),
    "portfolio": _portfolio,
}
