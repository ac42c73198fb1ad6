"""Our tuned archipelagos: which islands a problem gets, and what is expected of each."""

from collections.abc import Callable

from islands.algorithms.layout import Layout, Request
from islands.algorithms.presets import continuous


def _default(request: Request) -> Layout:
    return continuous.hgapso(request)


PRESETS: dict[str, Callable[[Request], Layout]] = {
    "hgapso": _default,
    "ga": continuous.ga,
    "pso": continuous.pso,
    "portfolio": _default,
}
