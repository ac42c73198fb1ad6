"""`islands run`: search a built-in problem, the user's function, or what a TOML file states."""

import argparse
from pathlib import Path
from typing import Any

import islands
from islands import parts, specification
from islands.cli import bounds, flags, output
from islands.errors import InputError, check_switch

PROBLEM = ("objective", "bounds", "dim", "shift", "rotate", "maximize")
"""The keys and flags that state the problem. All others are settings."""
DEFAULT_DIM = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", metavar="OBJECTIVE", help="a built-in problem, file.py:name, or a TOML file")
    group = parser.add_argument_group("problem", argument_default=argparse.SUPPRESS)
    group.add_argument(
        "--bounds",
        action="append",
        metavar="RANGE",
        help="-5:5, or a flag a named variable: rate=1e-4:1:log, layers=1:8:int, kernel=rbf,linear",
    )
    group.add_argument("--dim", type=flags.number, metavar="N", help="how many variables share one range")
    group.add_argument("--shift", type=flags.number, metavar="SEED", help="move a built-in problem's optimum")
    group.add_argument("--rotate", type=flags.number, metavar="SEED", help="turn a built-in problem's axes")
    group.add_argument("--maximize", action=argparse.BooleanOptionalAction, help="search for the highest value")
    flags.add_settings(parser)


def run(options: argparse.Namespace) -> int:
    flagged = {name: value for name, value in vars(options).items() if name in PROBLEM}
    if "bounds" in flagged:
        flagged["bounds"] = bounds.from_flags(flagged["bounds"])
    given = {"workers": -1} | _stated(options.what) | flagged | flags.settings_from(options)
    search = islands.maximize if check_switch("maximize", given.get("maximize", False)) else islands.minimize
    fun, space = _problem(given)
    settings = {name: value for name, value in given.items() if name not in PROBLEM}
    return output.finish(options, lambda: search(fun, space, **settings))


def _stated(what: str) -> dict[str, Any]:
    """What the first argument says, by itself."""
    if not what.lower().endswith(".toml"):
        return {"objective": specification.references_from(what, Path.cwd())}
    table = specification.read(what, PROBLEM)
    if not isinstance(table.get("objective"), str):
        raise InputError(f'{what} needs an objective, such as objective = "rastrigin" or "model.py:loss"')
    named = [key for key in ("objective", "bounds") if isinstance(table.get(key), str)]
    return table | {key: specification.references_from(table[key], Path(what).parent) for key in named}


def _problem(given: dict[str, Any]) -> tuple[Any, Any]:
    """The objective and its bounds. The user's function stays a name, so that the run's folder can be resumed."""
    objective, dim = given["objective"], given.get("dim")
    if ":" in objective:
        for key in given.keys() & {"shift", "rotate"}:
            raise InputError(f"{key} is only for built-in problems")
        if "bounds" not in given and not hasattr(parts.load(objective), "compiled_objective"):
            raise InputError("your own function needs bounds, such as --bounds=-5:5 --dim 8")
        return objective, bounds.expanded(given.get("bounds"), dim)
    if objective.endswith(".py"):
        raise InputError(f"name the function too, as {objective}:name")
    if Path(objective).suffix:
        raise InputError(f"{objective} is no built-in problem, file.py:name or .toml file")
    space = bounds.expanded(given.get("bounds"), dim)
    if dim is None and isinstance(space, list) and len(space) > 1:
        dim = len(space)
    dim = bounds.checked_dim(DEFAULT_DIM if dim is None else dim)
    problem = islands.problems.get(objective, dim, given.get("shift"), given.get("rotate"))
    return problem, bounds.expanded(given.get("bounds"), dim)
