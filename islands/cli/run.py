"""`islands run`: search a built-in problem, the user's function, or what a TOML file states."""

import argparse
import contextlib
from pathlib import Path
from typing import Any

import islands
from islands.cli import flags, output
from islands.config import parts, toml_files
from islands.errors import InputError, check_path, check_switch

OF_A_PROGRAM = ("files", "templates", "read", "keep_failed")
PROBLEM = ("objective", "program", *OF_A_PROGRAM, "bounds", "dim", "shift", "rotate", "maximize")
"""The keys and flags that state the problem. All others are settings."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", nargs="?", metavar="OBJECTIVE", help="a built-in problem, file.py:name, or a TOML file")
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
    group.add_argument("--program", metavar="COMMAND", help="an external program as the objective: './sim {rate}'")
    group.add_argument("--files", action="append", metavar="FILE", help="a file that each call of the program needs")
    group.add_argument("--templates", action="append", metavar="FILE", help="an input file with {name} for each value")
    group.add_argument("--read", metavar="FILE:NAME", help="read(folder) takes the answer from the program's files")
    group.add_argument("--keep-failed", metavar="FOLDER", help="keep the files of all the program's failed calls here")
    flags.add_settings(parser)


def run(options: argparse.Namespace) -> int:
    from islands.config import spaces  # It loads NumPy, which --help does without.

    flagged = {name: value for name, value in vars(options).items() if name in PROBLEM}
    if "bounds" in flagged:
        flagged["bounds"] = spaces.from_flags(flagged["bounds"])
    given: dict[str, Any] = {"workers": -1} | _stated(options.what)
    given |= _located(flagged, Path.cwd()) | flags.settings_from(options)
    search = islands.maximize if check_switch("maximize", given.get("maximize", False)) else islands.minimize
    if ("objective" in given) == ("program" in given):
        raise InputError("give one objective (such as rastrigin or model.py:loss), or else a program")
    for key in given.keys() & OF_A_PROGRAM if "program" not in given else ():
        raise InputError(f"{key} is only for a program")
    fun, space = _own(given) if "program" in given or ":" in given["objective"] else _built_in(given)
    settings = {name: value for name, value in given.items() if name not in PROBLEM}
    return output.finish(options, lambda: search(fun, space, **settings))


def _stated(what: str | None) -> dict[str, Any]:
    """What the first argument says, by itself."""
    if what and what.lower().endswith(".toml"):
        return _located(toml_files.read(what, PROBLEM), Path(what).parent)
    return _located({"objective": what} if what else {}, Path.cwd())


def _located(given: dict[str, Any], folder: Path) -> dict[str, Any]:
    """`given` with the problem's paths taken from `folder`."""
    found = dict(given)
    if not isinstance(given.get("objective", ""), str):
        raise InputError(f'objective must be text, such as "rastrigin" or "model.py:loss", not {given["objective"]!r}')
    for key in ("objective", "bounds", "read"):
        if isinstance(given.get(key), str):
            found[key] = toml_files.references_from(given[key], folder)
    for key in given.keys() & {"files", "templates"}:
        if isinstance(listed := given[key], dict):
            found[key] = {place: toml_files.located(str(file), folder) for place, file in listed.items()}
        else:
            found[key] = [toml_files.located(str(f), folder) for f in (listed if type(listed) is list else [listed])]
    if given.get("keep_failed", False) is not False:
        found["keep_failed"] = toml_files.located(check_path("keep_failed", given["keep_failed"]), folder)
    if "program" in given:
        found["program"] = given["program"], folder
    return found


def _own(given: dict[str, Any]) -> tuple[Any, Any]:
    """The user's objective and its bounds. A function stays a name, so that the run's folder can be resumed."""
    from islands.config import spaces
    from islands.evaluation.compiled import BuiltIn

    for key in given.keys() & {"shift", "rotate"}:
        raise InputError(f"{key} is only for built-in problems")
    if "program" in given:
        command, folder = given["program"]
        with contextlib.chdir(folder):
            fun = islands.Program(command, **{key: given[key] for key in OF_A_PROGRAM if key in given})
    else:
        fun = given["objective"]
    if "bounds" not in given and not (isinstance(fun, str) and isinstance(parts.load(fun), BuiltIn)):
        raise InputError("your own objective needs bounds, such as --bounds=-5:5 --dim 8")
    return fun, spaces.expanded(given.get("bounds"), given.get("dim"))


def _built_in(given: dict[str, Any]) -> tuple[Any, Any]:
    from islands.config import spaces
    from islands.evaluation.goals import goals_from
    from islands.problems.catalogue import usual_dim

    name, dim = given["objective"], given.get("dim")
    if name.endswith(".py"):
        raise InputError(f"name the function too, as {name}:name")
    if Path(name).suffix or Path(name).name != name:
        raise InputError(f"{name} is no built-in problem, file.py:name or .toml file")
    goals = goals_from(given.get("objectives"))
    objectives = len(goals) if goals else None
    if dim is None:
        listed = spaces.expanded(given.get("bounds"))
        dim = len(listed) if isinstance(listed, list) and len(listed) > 1 else usual_dim(name, objectives)
    problem = islands.problems.get(name, spaces.checked_dim(dim), given.get("shift"), given.get("rotate"), objectives)
    return problem, spaces.expanded(given.get("bounds"), dim)
