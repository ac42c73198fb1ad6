"""The presets for several objectives."""

from islands.algorithms.front_hgapso import FrontHGAPSO
from islands.algorithms.layout import STEADY_SIZE, UNKNOWN_BUDGET, Layout, Request
from islands.algorithms.mopso import MOPSO
from islands.algorithms.nsga import NSGA2, NSGA3
from islands.algorithms.recipe import Recipe

EPOCHS = 150
MIGRANTS = 12
"""An island's emigrants in each epoch, unless the user gives a policy. One point could not stand for a front."""


def hgapso(request: Request) -> Layout:
    """Generations are small, so that each child builds on the last. They grow with the budget, to keep overhead low."""
    budget = request.budget or UNKNOWN_BUDGET * request.dim
    count = request.n_islands or (2 if budget < 100_000 else 4)
    size = request.population or (STEADY_SIZE if request.generations else min(max(int(budget**0.5 / 8), 4), 64))
    generations = request.generations or budget // (count * size)
    recipes: list[Recipe] = [FrontHGAPSO(request.population)] * count
    return Layout(recipes, [size] * count, [1.0] * count, delay=0, interval=min(max(generations // EPOCHS, 1), 10))


def ga(request: Request) -> Layout:
    return _textbook(NSGA2() if request.objectives < 4 else NSGA3(), request)


def pso(request: Request) -> Layout:
    return _textbook(MOPSO(), request)


def _textbook(recipe: Recipe, request: Request) -> Layout:
    count = request.n_islands or 2
    return Layout([recipe] * count, [request.population or 50] * count, [1.0] * count)
