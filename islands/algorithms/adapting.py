"""What a recipe becomes once its problem proves to be constrained or noisy."""

import dataclasses

from islands.algorithms.averaging_cmaes import AveragingCMAES
from islands.algorithms.cmaes import CMAES
from islands.algorithms.differential_evolution import AdaptiveGA, DifferentialEvolution
from islands.algorithms.front_hgapso import FrontHGAPSO
from islands.algorithms.model_based import ModelBased
from islands.algorithms.polish import Polish
from islands.algorithms.recipe import Recipe
from islands.algorithms.sqp import SQP

AVERAGING = AveragingCMAES()


def adapted(recipe: Recipe, constrained: bool, noisy: bool) -> Recipe:
    """The recipe that takes the place of `recipe` on such a problem. A user's subclass stays as it is."""
    if noisy and type(recipe) is ModelBased:
        return ModelBased(recipe.population, smooth=True)
    if noisy and type(recipe) is FrontHGAPSO:
        return FrontHGAPSO(recipe.population, resamples=True)
    if noisy and isinstance(recipe, CMAES | Polish | SQP) and type(recipe).__module__.startswith("islands."):
        return AVERAGING
    if constrained and (type(recipe) is DifferentialEvolution or type(recipe) is AdaptiveGA):
        return dataclasses.replace(recipe, replace="parent")  # Lenient selection is between a parent and its child.
    descends = type(recipe) is Polish or (type(recipe) is ModelBased and recipe.descends)
    return SQP(recipe.population) if constrained and descends else recipe
