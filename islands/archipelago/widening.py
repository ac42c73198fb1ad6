"""Enlarging populations, or adding islands, until they can supply `parallel` evaluations at once."""

import math
from collections.abc import Callable

import numpy as np

from islands.algorithms.layout import Layout, Request

SLACK = 2  # Where calls are uneven, the islands hold this many candidates a worker.
FULL = 0.9  # The share of a round that must be filled.


def widened(layout_for: Callable[[Request], Layout], request: Request, may_add_islands: bool) -> Layout:
    """Populations grow, each by its share of the budget. Where the user has set them, there are more islands."""
    layout = layout_for(request)
    if not request.parallel or layout.shares_evaluations:  # Such a layout has sized itself.
        return layout
    wanted = request.parallel * (1 if request.repeatable else SLACK)
    sizes, shares = np.array(layout.sizes), np.array(layout.weights) * [not each.waits for each in layout.recipes]
    is_open = np.array([not (request.population or recipe.population) for recipe in layout.recipes])
    if not (shares * is_open).any():
        width = sizes[[any(prior) for prior in layout.priors or [[1]] * len(sizes)] & (shares > 0)].sum()
        if 0 < width < wanted and may_add_islands:
            return widened(layout_for, request._replace(n_islands=math.ceil(wanted / width * len(sizes))), True)
        return layout
    if not layout.priors and sizes.sum() - sizes.max() < FULL * wanted:  # A generation's remainder would be a round.
        wanted *= math.ceil(sizes.sum() / wanted)
    shares = shares * is_open / (shares * is_open).sum()
    wider = np.maximum(sizes, np.ceil(shares * (wanted - sizes[~is_open].sum()) - 1e-9)).astype(int).tolist()
    follows_sizes = layout.weights == layout.sizes
    return layout._replace(sizes=wider, weights=[*map(float, wider)] if follows_sizes else layout.weights)
