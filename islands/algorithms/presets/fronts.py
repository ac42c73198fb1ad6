"""The presets for several objectives."""

from islands.algorithms.front_hgapso import FrontHGAPSO
from islands.algorithms.layout import STEADY_SIZE, UNKNOWN_BUDGET, Layout, Request
from islands.algorithms.mopso import MOPSO
from islands.algorithms.nsga import NSGA2, NSGA3
from islands.algorithms.pareto_recipe import ParetoRecipe
from islands.algorithms.recipe import Recipe
from islands.errors import InputError

EPOCHS = 300  # Divided by the number of objectives, since each epoch measures the hypervolume.
MIGRANTS = 12


def hgapso(request: Request) -> Layout:
    """Generations are small, so that each child builds on the last. They grow with the budget, to keep overhead low."""
    budget = request.budget or UNKNOWN_BUDGET * request.dim
    count = request.n_islands or (2 if budget < 100_000 else 4)
    size = request.population or (STEADY_SIZE if request.generations else min(max(int(budget**0.5 / 8), 4), 64))
    generations = request.generations or budget // (count * size)
    recipes: list[Recipe] = [FrontHGAPSO(request.population)] * count
    interval = min(max(generations * request.objectives // EPOCHS, 1), 10)
    return Layout(recipes, [size] * count, [1.0] * count, interval * size * count, delay=0, interval=interval)


def ga(request: Request) -> Layout:
    return _textbook(NSGA2() if request.objectives < 4 else NSGA3(), request)


def pso(request: Request) -> Layout:
    return _textbook(MOPSO(), request)


def migrants(layout: Layout, population: int | None) -> int:
    """An island's emigrants in an epoch, unless the user gives a policy. One point could not stand for a front."""
    return MIGRANTS if layout.epoch_evals and not population else min(max(min(layout.sizes) // 4, 1), MIGRANTS)


def check(recipes: list[Recipe]) -> None:
    """Recipes for one objective follow the objectives' sum. Ours may help others, but alone would find no front."""
    if all(type(each).__module__.startswith("islands.") and not isinstance(each, ParetoRecipe) for each in recipes):
        raise InputError(
            f"{type(recipes[0]).__name__} is for one objective: leave algorithm out, or use NSGA2, NSGA3, MOEAD, MOPSO"
        )


def _textbook(recipe: Recipe, request: Request) -> Layout:
    count = request.n_islands or 2
    return Layout([recipe] * count, [request.population or 50] * count, [1.0] * count)
