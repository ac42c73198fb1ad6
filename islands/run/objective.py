"""The objective of a run, from the function, the bounds and the settings that the user gave."""

from typing import Any

from islands.config import parts
from islands.errors import InputError
from islands.evaluation import constraints
from islands.evaluation.compiled import BuiltIn
from islands.evaluation.goals import goals_for
from islands.evaluation.objective import Objective
from islands.evaluation.program import Program
from islands.settings import Settings
from islands.space.space import Space


def objective_from(fun: Any, bounds: Any, settings: Settings, sign: float = 1.0) -> Objective:
    function = parts.load(fun) if isinstance(fun, str) and ":" in fun else fun
    if not callable(function):
        raise InputError(f"the objective must be a function, or a problem from islands.problems.get, not {fun!r}")
    built_in = isinstance(function, BuiltIn)
    if bounds is None and not built_in:
        raise InputError("bounds are needed: [(low, high), ...], or {name: variable, ...}")
    space = Space(function.bounds if bounds is None else bounds, settings.x0)
    if built_in and (space.names or len(space.variables) != len(function.bounds) or settings.args):
        raise InputError(f"this problem takes a list of {len(function.bounds)} bounds, and no args")
    goals = goals_for(function, settings.objectives, settings.target, sign)
    if isinstance(function, Program):
        function = function.for_run(space, len(goals) if goals else 1, settings.out, settings.timeout)
    return Objective(
        function,
        space,
        settings.args,
        settings.batch or built_in,
        [
            constraints.normalise(parts.load(given) if isinstance(given, str) else given)
            for given in settings.constraints
        ],
        settings.on_error == "skip",
        settings.retries,
        settings.code("setup"),
        goals=goals,
    )
