"""The presets for one objective over mostly real variables."""

from collections.abc import Callable

from islands.algorithms.cmaes import CMAES, AdaptivePSO
from islands.algorithms.differential_evolution import AdaptiveGA, DifferentialEvolution
from islands.algorithms.elite_ga import EliteGA
from islands.algorithms.enhancing_pso import EnhancingPSO
from islands.algorithms.layout import Kind, Layout, Request, layout_of
from islands.algorithms.polish import Polish

POLISH = Kind(Polish(), (0.72, 0.2, 0.1, 0.02))
WIDE = Kind(CMAES(pull=0.2), (0.25, 0.66, 0.2, 0.1))
LOCAL = Kind(CMAES(scope="local"), (0, 0.06, 0.05, 0.05))
DE = Kind(DifferentialEvolution(replace="oldest"), (0.02, 0.06, 0.6, 0.05))
ALONE = Kind(DifferentialEvolution(), (1, 1, 1, 1))
BREEDING = Kind(EliteGA(), (0, 0, 0, 0))
FLIGHTS = Kind(EnhancingPSO(), (0.01, 0.02, 0.05, 0.78))
WITH_NO_END = {WIDE: WIDE._replace(prior=(0.25, 0.66, 0.6, 0.1)), DE: DE._replace(prior=(0.02, 0.06, 0.2, 0.05))}
"""Differential evolution earns its share by one long course, which it cannot plan without a budget."""
AROUND_A_RING = (POLISH, BREEDING, LOCAL, FLIGHTS, DE, WIDE)
FIRST = (BREEDING, FLIGHTS, WIDE, POLISH, DE, LOCAL, FLIGHTS, BREEDING)
FURTHER = (FLIGHTS, FLIGHTS, FLIGHTS, BREEDING)


def hgapso(request: Request) -> Layout:
    """Past the first eight islands, there is a GA to every three swarms. A lone island is differential evolution."""
    count = request.n_islands or len(FIRST)
    kinds = sorted((FIRST + FURTHER * count)[:count], key=AROUND_A_RING.index) if count > 1 else [ALONE]
    kinds = kinds if request.budget else [WITH_NO_END.get(kind, kind) for kind in kinds]
    return layout_of(kinds, request, exchange=True)


def _in_turn(*kinds: Kind) -> Callable[[Request], Layout]:
    return lambda request: layout_of([kinds[i % len(kinds)] for i in range(request.n_islands or 2)], request)


ga = _in_turn(Kind(AdaptiveGA(), (0.9, 0.9, 0.5, 0.5)), Kind(AdaptiveGA(replace="oldest"), (0.1, 0.1, 0.5, 0.5)))
pso = _in_turn(Kind(AdaptivePSO(), (0.9, 0.9, 0.9, 0.9)), Kind(AdaptivePSO(scope="local"), (0.1, 0.1, 0.1, 0.1)))
