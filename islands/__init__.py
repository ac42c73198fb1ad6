"""Islands: a distributed island-model optimiser. Each public name loads on first use, so importing is quick."""

import sys
from importlib import import_module
from typing import Any

from islands import namesakes

__version__ = "0.1.0"

_HOMES = {
    "algorithms.adaptive.genetic": ["AdaptiveGA"],
    "algorithms.adaptive.polish": ["Polish"],
    "algorithms.adaptive.swarm": ["AdaptivePSO", "CMAES"],
    "algorithms.ga": ["ClassicalGA", "GA"],
    "algorithms.hgapso": ["HGAPSO"],
    "algorithms.hybrid_mutation": ["HybridMutationGA"],
    "algorithms.pso": ["PSO"],
    "algorithms.recipe": ["Habitat", "Recipe"],
    "api": ["load", "maximize", "minimize", "resume"],
    "archipelago.migration": ["Migration"],
    "asktell": ["Archipelago"],
    "errors": ["InputError", "RunError"],
    "problem.constraints": ["Equality"],
    "problem.objective": ["Outcome"],
    "problem.program": ["Program"],
    "problem.variables": ["Choice", "Integer", "Real"],
    "record.result": ["Result"],
}
_PACKAGES = ["neural", "problems", "study"]
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}

__all__ = sorted(_HOME_OF)

if sys.argv[:1] != ["-m"]:  # `python -m islands` has yet to put its path in order.
    namesakes.check_unshadowed("topologies")


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"islands.{name}")
    if name not in _HOME_OF:
        raise AttributeError(f"module 'islands' has no attribute {name!r}")
    # It is kept, since an objective may name islands.Outcome in each call.
    return globals().setdefault(name, getattr(import_module(f"islands.{_HOME_OF[name]}"), name))


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES]
