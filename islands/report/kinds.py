"""The kinds of island in a run, under the names of their methods, and what each kind spent."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from islands.algorithms.adapting import adapted
from islands.algorithms.catalogue import RECIPES
from islands.report.text import printable

METHODS = {
    "AdaptiveGA": "DE",
    "DifferentialEvolution": "DE",
    "AdaptivePSO": "CMA-ES",
    "CMAES": "CMA-ES",
    "AveragingCMAES": "averaging CMA-ES",
    "Polish": "BFGS",
    "NSGA2": "NSGA-II",
    "NSGA3": "NSGA-III",
    "MOEAD": "MOEA/D",
}
"""Where the field knows a recipe by another name than its class's."""


def kinds_of(run: dict[str, Any], constrained: bool, noisy: bool) -> list[str]:
    """Each island's method, as it is once the run has met constraints or noise. No code of the user's is loaded."""
    names = [str(recipe.get("name") or recipe.get("object")) for recipe in run["plan"]["recipes"]]
    now = {name: type(adapted(RECIPES[name](), constrained, noisy)).__name__ for name in RECIPES.keys() & names}
    methods = {name: printable(METHODS.get(now.get(name, ""), now.get(name, name))) for name in set(names)}
    return [methods[name] for name in names]


def kinds_in(result: Any) -> list[str]:
    return kinds_of(result.run, bool(np.size(result.constraints)), is_noisy(result))


def is_noisy(result: Any) -> bool:
    return bool(np.any(result.fun_error != 0))


def by_kind(kinds: Sequence[str], counts: np.ndarray) -> dict[str, Any]:
    """The sums of `counts`, whose last axis is the islands, for each kind in order of appearance."""
    of_island = np.array(kinds[: counts.shape[-1]])
    return {kind: counts[..., of_island == kind].sum(axis=-1) for kind in dict.fromkeys(of_island.tolist())}


def shares(kinds: Sequence[str], counts: np.ndarray) -> dict[str, str]:
    """The kinds that have spent anything, the busiest first, each with its share in words."""
    spent = sorted(by_kind(kinds, counts).items(), key=lambda pair: -pair[1])
    return {kind: percent(count / counts.sum()) for kind, count in spent if count}


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"
