"""The default preset's shares of the budget once its problem proves to be constrained."""

from collections.abc import Sequence

import numpy as np

from islands.algorithms.layout import Request
from islands.algorithms.polish import Polish
from islands.algorithms.recipe import Recipe

DESCENTS = np.array([0.95, 0.5, 0.2, 0.1])  # Their share at each stage, since no population follows a boundary as well.
AMONG_MODELS = 0.85
DESCENT = 20  # Gradients, each with its line search.


def priors_for(recipes: Sequence[Recipe], priors: list[list[float]]) -> list[list[float]]:
    """The descents get more, and the other islands divide the rest as before."""
    shares, descends = np.array(priors), np.array([type(recipe) is Polish for recipe in recipes])
    if descends.all() or not descends.any():
        return priors
    shares[descends] = DESCENTS / descends.sum()
    shares[~descends] *= (1 - DESCENTS) / np.maximum(shares[~descends].sum(axis=0), 1e-9)
    return shares.tolist()


def weights_for(recipes: Sequence[Recipe], weights: list[float]) -> list[float]:
    """Fixed shares, as among model-based islands, in which the one that descends gets most."""
    descends = [getattr(recipe, "descends", False) for recipe in recipes]
    rest = sum(weight for weight, chosen in zip(weights, descends, strict=True) if not chosen)
    share = AMONG_MODELS / (1 - AMONG_MODELS) * rest
    return [share or weight if chosen else weight for weight, chosen in zip(weights, descends, strict=True)]


def has_room_to_descend(request: Request) -> bool:
    """Whether a few descents fit the budget, in a run that is free to make one evaluation at a time."""
    is_free = not (request.parallel or request.population or request.generations)
    return is_free and request.space.discrete.mean() <= 0.5 and (request.budget or 0) >= DESCENT * (request.dim + 3)
