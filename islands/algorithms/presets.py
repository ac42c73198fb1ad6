"""Our tuned archipelagos: which islands a problem of this size and budget gets."""

from collections.abc import Callable
from typing import NamedTuple

from islands.algorithms.ga import GA
from islands.algorithms.pso import PSO
from islands.algorithms.recipe import Recipe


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


def _alternate(request: Request, recipes: list[Recipe], exchange: bool) -> Layout:
    n, size = request.n_islands or 4, request.population or 30
    return Layout([recipes[i % len(recipes)] for i in range(n)], [size] * n, [1.0] * n, 20 * size * n, 1, exchange)


PRESETS: dict[str, Callable[[Request], Layout]] = {
    "hgapso": lambda request: _alternate(request, [GA(), PSO()], exchange=True),
    "ga": lambda request: _alternate(request, [GA()], exchange=False),
    "pso": lambda request: _alternate(request, [PSO()], exchange=False),
}
