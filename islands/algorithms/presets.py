"""Our tuned archipelagos: which islands a problem of this size and budget gets."""

import math
from collections.abc import Callable
from typing import NamedTuple

from islands.algorithms.adaptive.genetic import AdaptiveGA
from islands.algorithms.adaptive.polish import Polish
from islands.algorithms.adaptive.swarm import CMAES, AdaptivePSO
from islands.algorithms.recipe import Recipe

GA, WIDE, LOCAL, POLISH = AdaptiveGA(), AdaptivePSO(), AdaptivePSO(scope="local"), Polish()
PLANNED = 3000  # Evaluations a variable that a run with no known budget is laid out for.
MOST_EPOCHS = 100


class Request(NamedTuple):
    """All that a preset may look at. None is what the user left open, or a budget that is not known."""

    dim: int
    budget: int | None
    n_islands: int | None
    population: int | None


class Layout(NamedTuple):
    """A recipe, a size and a weight an island. The budget is shared out by weight."""

    recipes: list[Recipe]
    sizes: list[int]
    weights: list[float]
    epoch_evals: int | None = None
    """Evaluations an epoch, over all islands. None, or an interval from the user, counts epochs in generations."""
    delay: int = 1
    exchange: bool = False


def _layout(request: Request, shares: list[tuple[Recipe, float]], exchange: bool = False) -> Layout:
    """Islands of these recipes with these shares. The user's `n_islands` cuts the list short, or repeats it."""
    chosen = [shares[island % len(shares)] for island in range(request.n_islands or len(shares))]
    recipes = [recipe for recipe, _ in chosen]
    sizes = [request.population or recipe.default_size(request.dim) for recipe in recipes]
    budget = request.budget or PLANNED * request.dim
    epochs = min(max(math.sqrt(budget / request.dim), 10), MOST_EPOCHS)
    epoch_evals = max(int(budget / epochs), sum(sizes))
    return Layout(recipes, sizes, [share for _, share in chosen], epoch_evals, 1, exchange)


def _hgapso(request: Request) -> Layout:
    evals = (request.budget or PLANNED * request.dim) / request.dim
    if evals < 400:
        return _layout(request, [(GA, 0.1), (WIDE, 0.4), (POLISH, 0.5)], exchange=True)
    if evals < 3000:
        return _layout(request, [(GA, 0.1), (WIDE, 0.5), (POLISH, 0.4)], exchange=True)
    return _layout(request, [(GA, 0.15), (LOCAL, 0.1), (WIDE, 0.5), (POLISH, 0.25)], exchange=True)


def _portfolio(request: Request) -> Layout:
    return _layout(request, [(GA, 0.1), (LOCAL, 0.15), (CMAES(), 0.5), (POLISH, 0.25)], exchange=True)


PRESETS: dict[str, Callable[[Request], Layout]] = {
    "hgapso": _hgapso,
    "ga": lambda request: _layout(request, [(GA, 0.5), (GA, 0.5)]),
    "pso": lambda request: _layout(request, [(LOCAL, 0.5), (WIDE, 0.5)]),
    "portfolio": _portfolio,
}
