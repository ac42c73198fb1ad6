"""What a recipe becomes once its problem proves to be constrained or noisy."""

from islands.algorithms.averaging_cmaes import AveragingCMAES
from islands.algorithms.cmaes import CMAES
from islands.algorithms.polish import Polish
from islands.algorithms.recipe import Recipe

AVERAGING = AveragingCMAES()


def adapted(recipe: Recipe, constrained: bool, noisy: bool) -> Recipe:
    """A user's subclass stays as it is."""
    if noisy and isinstance(recipe, CMAES | Polish) and type(recipe).__module__.startswith("islands."):
        return AVERAGING
    return recipe
