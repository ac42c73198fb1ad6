"""A study's problems: built-in, BBOB, network training or the user's own, each with a label and a target."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from islands import problems
from islands.config import parts, spaces, toml_files
from islands.errors import InputError, check_name, check_number, check_switch
from islands.evaluation.goals import Goals, goals_for
from islands.problems.bbob import BBOB

SETTINGS = (
    "args",
    "x0",
    "batch",
    "constraints",
    "max_evals",
    "on_error",
    "retries",
    "setup",
    "objectives",
    "check_first",
    "noisy",
)
"""The run settings that belong to a problem."""
KEYS = ("title", "optimum", "target", "reference", "maximize", "bounds", *SETTINGS)


@dataclass(frozen=True)
class Case:
    label: str
    fun: Any
    bounds: Any
    sign: float
    optimum: float | None
    target: float | None
    """A run succeeds once it is this good. It goes on all the same, so that budgets stay equal."""
    settings: dict[str, Any]
    source: str | None = None
    """The function's `file.py:name`, if it was given so."""
    measure: str | None = None
    """What a run's value is, if not the objective's. More of it is better."""
    goals: Goals | None = None
    reference: list[float] | None = None
    """With several objectives, the user's point up to which hypervolumes are measured."""

    @property
    def sense(self) -> float:
        """1 where a run with a lower value is better, and -1 where a higher one is."""
        return -1.0 if self.measure else self.sign

    def reloaded(self) -> "Case":
        return replace(self, fun=parts.load(self.source)) if self.source else self


def case_from(spec: Any, precision: float, folder: Path, objectives: Any = None) -> Case:
    """`spec` is a problem, `name(option=value)`, or a table whose "name" is either, or the user's function."""
    table = dict(spec) if isinstance(spec, Mapping) else {"name": spec}
    if "name" not in table:
        raise InputError(f"the problem {table} needs a 'name'")
    name = table.pop("name")
    if isinstance(name, str):
        name, options = parts.parse(name)
        table = options | table
    table = toml_files.anchored(toml_files.checked(table, [key.replace("-", "_") for key in table]), folder)
    options = {key: value for key, value in table.items() if key not in KEYS}
    if isinstance(name, str) and name in problems.TRADE_OFFS and isinstance(table.get("objectives"), int):
        options["objectives"] = table["objectives"]
    fun, label = _objective(name, options, folder)
    label = str(table.get("title", label))

    sign = -1.0 if check_switch("maximize", table.get("maximize", False)) else 1.0
    goals = goals_for(fun, table.get("objectives", objectives), None, sign)
    known = getattr(fun, "optimum", None) if sign > 0 and not goals else None
    optimum = table.get("optimum", getattr(known, "y", known))  # An ioh problem's is a solution, with a value y.
    optimum = None if optimum is None else check_number(f"{label}: optimum", optimum)
    target = table.get("target", None if optimum is None else optimum + (-1 if goals else sign) * precision)
    target = None if target is None else check_number(f"{label}: target", target)
    bounds: Any = table.get("bounds", getattr(fun, "bounds", None))
    if spaces.is_one_range(bounds) and "dim" not in table:
        raise InputError(f"{label}: one pair of bounds needs dim, the number of variables")
    if "bounds" in table:
        bounds = spaces.expanded(bounds, table.get("dim"), folder)
    settings = {"batch": True} if type(fun).__module__.startswith("islands.neural") else {}
    settings |= {key: table[key] for key in SETTINGS if key in table}
    source = toml_files.references_from(name, folder) if isinstance(name, str) and ":" in name else None
    reference = _reference(label, table.get("reference"), goals)
    if goals and target is not None and not reference:
        raise InputError(f"{label}: a target or an optimum is a hypervolume here, and so needs a reference point")
    measure = "hypervolume" if goals else None
    return Case(label, fun, bounds, sign, optimum, target, settings, source, measure, goals, reference)


def _reference(label: str, given: Any, goals: Goals | None) -> list[float] | None:
    if given is None:
        return None
    if not goals or np.ndim(given) != 1 or len(given) != len(goals):
        raise InputError(f"{label}: reference needs several objectives, and a number for each, not {given!r}")
    return [check_number(f"{label}: reference", number) for number in given]


def _objective(name: Any, options: dict[str, Any], folder: Path) -> tuple[Any, str]:
    if isinstance(name, str) and ":" not in name:
        check_name("problem", name, [*problems.CATALOGUE, *problems.TRADE_OFFS, "bbob", "network"])
        if name == "network":
            return _network(options, folder)
        name = parts.construct(BBOB, options) if name == "bbob" else _built_in(name, options)
    else:
        for option in options:
            check_name("problem key", option, [*KEYS, "dim"])
    if isinstance(name, str):
        return parts.load(toml_files.references_from(name, folder)), name.rpartition(":")[2]
    if isinstance(name, BBOB):
        return name, f"BBOB f{name.function}{_unless(1, ' i', name.instance)} {name.dim}-D"
    if isinstance(name, problems.Problem):
        moved = (_unless(None, " shift ", name.shift) + _unless(None, " rotation ", name.rotate)).strip()
        moved += f"{name.objectives} objectives" * name.name.startswith("dtlz")
        return name, f"{name.name} {name.dim}-D" + (f" ({moved})" if moved else "")
    if facts := getattr(name, "meta_data", None):
        return name, f"{facts.name}{_unless(1, ' i', facts.instance)} {facts.n_variables}-D"
    return name, getattr(name, "__name__", type(name).__name__)


def _built_in(name: str, options: dict[str, Any]) -> Any:
    if "dim" not in options:
        raise InputError(f"the problem {name!r} needs its number of variables: write {name}(dim=10)")
    return parts.construct(problems.get, {"name": name} | options)


def _network(options: dict[str, Any], folder: Path) -> tuple[Any, str]:
    from islands.neural import training_problem

    if not isinstance(data := options.pop("data", None), str):
        raise InputError("a network problem needs data: a file, or a known set's name")
    if "data_folder" in options:
        options["data_folder"] = toml_files.located(options["data_folder"], folder)
    located = toml_files.located(data, folder)
    return training_problem(located if Path(located).exists() else data, **options), f"network on {Path(data).name}"


def _unless(usual: Any, prefix: str, value: Any) -> str:
    return "" if value == usual else f"{prefix}{value}"
