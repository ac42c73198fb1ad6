"""The preset for few evaluations: islands that share every evaluation, and model them."""

import math

from islands.algorithms.layout import Layout, Request
from islands.algorithms.model_based import ModelBased
from islands.algorithms.presets.constrained import has_room_to_descend
from islands.algorithms.recipe import Recipe

EVALS_A_VARIABLE, MOST_EVALS, MOST_VARIABLES = 200, 2000, 40
FEW_ROUNDS, WIDE_FACTOR = 40, 3  # Populations get nowhere in so few rounds, so models serve budgets this much larger.
MOST_UNORDERED, MOST_UNORDERED_EVALS = 20, 400  # Where most variables have no order.
USUAL_ISLANDS = 4


def suits(request: Request) -> bool:
    budget, space = request.budget, request.space
    if not budget or request.objectives > 1 or request.dim > MOST_VARIABLES or space.has_order:
        return False
    most = min(EVALS_A_VARIABLE * request.dim, MOST_EVALS)
    if space.unordered.mean() > 0.5:
        most = min(most, MOST_UNORDERED_EVALS) * (request.dim <= MOST_UNORDERED)
    return budget <= max(most, min(FEW_ROUNDS * (request.parallel or 0), WIDE_FACTOR * most))


def layout(request: Request) -> Layout:
    """A round wants `parallel` evaluations, unless `population` or `n_islands` rules that out."""
    width = request.parallel or _width(request)
    if request.population:
        sizes = [request.population] * (request.n_islands or max(width // request.population, 1))
    else:
        count = request.n_islands or (min(width, USUAL_ISLANDS) if request.repeatable else width)
        sizes = [max(width // count + (island < width % count), 1) for island in range(count)]
    weights = [float(size) for size in sizes]
    first = ModelBased(descends=len(sizes) > 1 and has_room_to_descend(request))
    recipes: list[Recipe] = [first, *[ModelBased()] * (len(sizes) - 1)]
    return Layout(recipes, sizes, weights, sum(sizes), delay=0, interval=1, shares_evaluations=True)


def _width(request: Request) -> int:
    """Evaluations a round: few enough for 50 rounds, and at most half the samples that a gradient needs."""
    budget = request.budget or 1
    width = max(min(budget // 50, (request.dim + 1) // 2), 1)
    return max(width, math.ceil(budget / request.generations)) if request.generations else width
