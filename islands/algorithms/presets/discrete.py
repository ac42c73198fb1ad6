"""The presets for one objective over bits, categories and orders, alone or among numbers."""

import numpy as np

from islands.algorithms.annealing import Annealing
from islands.algorithms.crowding_ga import CrowdingGA
from islands.algorithms.layout import STAGES, Kind, Layout, Request, layout_of
from islands.algorithms.presets import continuous
from islands.space.variables import WHOLE

BRED_SHARE = 0.04  # Of the budget, for the GA's own children.
ISLANDS_A_GA = 8
LEAST_ANNEALED, MOST_ANNEALED = 0.2, 0.8  # Annealing's expected share among numbers follows the other genes' share.


def suits(request: Request) -> bool:
    space = request.space
    return space is not None and bool((space.kinds > WHOLE).any() or space.discrete.all())


def layout(request: Request) -> Layout:
    """Annealing plans its cooling by its budget, so shares are fixed unless there are numbers for others to search."""
    share = float(np.mean(request.space.kinds > WHOLE))
    if share < 1 and (request.n_islands or 3) > 2:
        return _among_numbers(request, min(max(share, LEAST_ANNEALED), MOST_ANNEALED))
    enhancing, breeding = (
        _kind(Annealing(request.population or request.parallel), 1 - BRED_SHARE),
        _kind(CrowdingGA(), BRED_SHARE),
    )
    kinds = [breeding if island % ISLANDS_A_GA == 1 else enhancing for island in range(request.n_islands or 2)]
    return layout_of(kinds, request, exchange=True)._replace(priors=None)


def ga(request: Request) -> Layout:
    if request.space is None or (request.space.kinds <= WHOLE).any():
        return continuous.ga(request)
    return layout_of([_kind(CrowdingGA(), 1.0)] * (request.n_islands or 2), request)


def _among_numbers(request: Request, share: float) -> Layout:
    """The islands for reals, and one that anneals."""
    rest = continuous.hgapso(request._replace(n_islands=request.n_islands and request.n_islands - 1))
    priors = np.array(rest.priors or np.ones((len(rest.recipes), len(STAGES))))
    priors *= (1 - share) / priors.sum(axis=0)
    kinds = [Kind(r, tuple((rest.recipes.count(r) * p).tolist())) for r, p in zip(rest.recipes, priors, strict=True)]
    return layout_of([*kinds, _kind(Annealing(), share)], request, exchange=True)


def _kind(recipe: Annealing | CrowdingGA, share: float) -> Kind:
    return Kind(recipe, (share,) * len(STAGES))
