"""What a recipe becomes once its problem proves to be constrained or noisy."""

from islands.algorithms.recipe import Recipe


def adapted(recipe: Recipe, constrained: bool, noisy: bool) -> Recipe:
    return recipe
