"""What is expected of the default's islands once its problem proves to be constrained."""

from collections.abc import Sequence

import numpy as np

from islands.algorithms.polish import Polish
from islands.algorithms.recipe import Recipe

DESCENTS = np.array([0.95, 0.5, 0.2, 0.1])  # Their share at each stage, since no population follows a boundary as well.


def priors_for(recipes: Sequence[Recipe], priors: list[list[float]]) -> list[list[float]]:
    """The descents get more, and the other islands divide the rest as before."""
    shares, descends = np.array(priors), np.array([type(recipe) is Polish for recipe in recipes])
    if descends.all() or not descends.any():
        return priors
    shares[descends] = DESCENTS / descends.sum()
    shares[~descends] *= (1 - DESCENTS) / np.maximum(shares[~descends].sum(axis=0), 1e-9)
    return shares.tolist()
