"""Our tuned archipelagos: which islands a problem gets, and their shares of the budget."""

from collections.abc import Callable

from islands.algorithms.layout import Layout, Request
from islands.algorithms.presets import continuous, costly, discrete, fronts


def _default(request: Request) -> Layout:
    if request.objectives > 1:
        return fronts.hgapso(request)
    if costly.suits(request):
        return costly.layout(request)
    return discrete.layout(request) if discrete.suits(request) else continuous.hgapso(request)


PRESETS: dict[str, Callable[[Request], Layout]] = {
    "hgapso": _default,
    "ga": lambda request: (fronts if request.objectives > 1 else discrete).ga(request),
    "pso": lambda request: (fronts if request.objectives > 1 else continuous).pso(request),
    "portfolio": _default,
}


def is_preset(algorithm: object) -> bool:
    return isinstance(algorithm, str) and algorithm in PRESETS
