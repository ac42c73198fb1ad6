"""What `run.json` says of a run: its problem, its settings and its plan, as plain data."""

import dataclasses
import functools
import platform
import sys
from typing import Any

import numpy as np

import islands
import topologies
from islands.archipelago.plan import Plan
from islands.archipelago.planning import migration_from
from islands.config import parts
from islands.evaluation.compiled import BuiltIn
from islands.record import FORMAT
from islands.record.result import plain
from islands.settings import FIELDS, LIMITS, Settings

SEARCH = ("x0", "algorithm", "n_islands", "population", "topology", "migration", "exchange", "keep_evaluations")
"""The settings that shape the search, and cannot change when it is resumed."""
UNRECORDED = ("args", "known", "callback", "progress", "out", "resume", "allow_changed", "address", "seed")


def describe_run(identity: str, fun: Any, settings: Settings, plan: Plan) -> dict[str, Any]:
    recipes = {key: describe(recipe) for key, recipe in {id(recipe): recipe for recipe in plan.recipes}.items()}
    by_name = isinstance(fun, str)  # Only then are the arguments plain data that was meant for a file.
    return {
        "format": FORMAT,
        "id": identity,
        "seed": plan.seed,
        "problem": {
            "objective": describe(fun),
            "args": describe(settings.args) if by_name else None,
            "direction": "minimize" if plan.sign > 0 else "maximize",
            "bounds": plan.space.describe(),
        },
        "settings": describe_settings(settings, plan),
        "first_limits": {name: getattr(settings, name) for name in LIMITS},
        "plan": plan.schedule()
        | {
            "recipes": [recipes[id(recipe)] for recipe in plan.recipes],
            "exchange": plan.exchange,
            "topology": describe(plan.topology),
        },
        "versions": _versions(),
    }


def describe_settings(settings: Settings, plan: Plan) -> dict[str, Any]:
    given = {name: getattr(settings, name) for name in FIELDS if name not in UNRECORDED}
    if not isinstance(settings.topology, str | dict):
        given["topology"] = plan.topology
    if type(plan.migration) is type(migration_from(None)):
        given["migration"] = plan.migration
    return describe(given)


def describe(value: Any) -> Any:
    """Our own parts become tables that rebuild them. A user's object is only named, under "object"."""
    if value is None or type(value) in (int, bool, str):
        return value
    if isinstance(value, topologies.Topology):
        return {"name": value.name, "n": value.n, "edges": value.edges.tolist()}
    if isinstance(value, BuiltIn) and isinstance(value, islands.problems.Problem):
        return {"problem": dataclasses.asdict(value)}
    if isinstance(value, dict):
        return {str(key): describe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [describe(item) for item in value]
    if isinstance(value, np.ndarray | np.generic | int | float | str | None):
        return plain(value)
    table = describe(parts.describe(value)) if dataclasses.is_dataclass(value) and not isinstance(value, type) else {}
    if table and ":" not in table["name"] and not holds_object(table):
        return table
    options = {key: item for key, item in table.items() if key != "name" and not callable(value)}
    return {"object": getattr(value, "__qualname__", type(value).__qualname__)} | options


def holds_object(described: Any) -> bool:
    """Whether `describe` met something that it could only name."""
    if isinstance(described, dict):
        return "object" in described or holds_object(list(described.values()))
    return isinstance(described, list) and any(holds_object(item) for item in described)


@functools.cache
def _versions() -> dict[str, str]:
    libraries = {name: sys.modules[name].__version__ for name in ("numpy", "numba")}
    return {"islands": islands.__version__, "python": platform.python_version(), **libraries}
