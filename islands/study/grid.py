"""The settings that a study compares: every combination of its factors' levels, each with a label."""

import contextlib
import dataclasses
import inspect
import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from islands.algorithms.presets import is_preset
from islands.algorithms.recipe import Recipe
from islands.config import parts, toml_files
from islands.errors import InputError, check_name
from islands.settings import FIELDS
from islands.study.cases import SETTINGS

MOST_SETTINGS = 1000
UNNAMED = "as set"
PARTS = {"algorithm": "PSO", "topology": "ring", "migration": "Migration"}
"""The settings whose options can be set one by one, and what each is when only options are given."""
SHORTHAND = {"neighbourhood": "algorithm.neighbourhood"}
REFUSED = {
    name: reason
    for reason, names in {
        "every run gets the same budget, max_evals": ("max_generations", "max_time", "patience", "callback"),
        "give it with a problem, where it marks success and stops nothing": ("target",),
        "a study takes seeds": ("seed",),
        "give it when the study is run, as a flag or a keyword": ("workers", "address", "out", "progress"),
        "its runs have no workers or folders of their own": ("timeout", "resources", "resume", "allow_changed"),
        "it keeps improvements only": ("keep_evaluations",),
    }.items()
    for name in names
}


@dataclass(frozen=True)
class Setting:
    label: str
    levels: dict[str, Any]
    """Each factor's level, as a number or a label."""
    keywords: dict[str, Any]
    """What `minimize` gets."""
    compared: frozenset[str] = frozenset()
    """The keys that its variant and its levels set."""
    is_baseline: bool = False
    optimiser: Any = None
    """An outside one, or its `file.py:name`. The keywords then only pose the problem."""


def cross(shared: Any, compare: Any, variants: Any, folder: Path) -> list[Setting]:
    """Each of the named `variants` with each combination of the levels in `compare`, on top of `shared`."""
    own = [
        ({"variant": str(name)}, str(name), list(_changes(changes, f"variants.{name}", folder)))
        for name, changes in _table(variants, "variants").items()
    ]
    factors = [own] if own else []
    for key, levels in _changes(compare, "compare", folder):
        levels = list(levels) if isinstance(levels, range | np.ndarray) else levels
        if not isinstance(levels, list | tuple) or not levels:
            raise InputError(f"compare.{key} must be a list of the values to compare, not {levels!r}")
        factors.append([_level(key, level) for level in levels])
    if (count := math.prod(map(len, factors))) > MOST_SETTINGS:
        raise InputError(f"the study compares {count:,} settings, but the limit is {MOST_SETTINGS:,}")

    base = list(_changes(shared, "settings", folder))
    named = [place for place, levels in enumerate(factors) if len(levels) > 1 or count == 1]
    return [
        Setting(
            " / ".join(combination[place][1] for place in named) or UNNAMED,
            {column: level for levels, _, _ in combination for column, level in levels.items()},
            _keywords(base + [change for _, _, changes in combination for change in changes]),
            _set_once([change for _, _, changes in combination for change in changes]),
        )
        for combination in itertools.product(*factors)
    ]


def baselines_from(shared: Any, baselines: Any, folder: Path) -> Iterator[Setting]:
    """Each is an outside optimiser, a preset or recipe, or changes to `shared`, of which `without` drops some."""
    base = list(_changes(shared, "settings", folder))
    for name, spec in _table(baselines, "baselines").items():
        where = f"baselines.{name}"
        if isinstance(spec, str) and ":" in spec and "(" not in spec.rpartition(":")[2]:
            found = parts.load(spec := toml_files.references_from(spec, folder))
        else:
            found = spec
        if callable(found) and not isinstance(found, Recipe | type):
            _check_optimiser(found, where)
            yield Setting(str(name), {}, {k: v for k, v in base if k in SETTINGS}, is_baseline=True, optimiser=spec)
            continue
        table = dict(spec) if isinstance(spec, Mapping) else {"algorithm": spec}
        without = table.pop("without", [])
        for key in (without := without if isinstance(without, list | tuple) else [without]):
            check_name(f"key in {where}.without", key, FIELDS.keys() - {"max_evals"})
        changes = list(_changes(table, where, folder))
        replaced = {*without, *(key for key, _ in changes)}
        kept = [(key, value) for key, value in base if key.partition(".")[0] not in replaced]
        yield Setting(str(name), {}, _keywords(kept + changes), _set_once(changes), is_baseline=True)


def _check_optimiser(optimiser: Any, where: str) -> None:
    try:
        with contextlib.suppress(ValueError):  # A compiled function may have no signature.
            inspect.signature(optimiser).bind(*[None] * 4)
    except TypeError:
        raise InputError(f"{where} must take four arguments: optimiser(fun, bounds, max_evals, seed)") from None


def _set_once(changes: list[tuple[str, Any]]) -> frozenset[str]:
    """Their keys. Two changes to one would leave a setting with the label of a value that it does not have."""
    keys = [key for key, _ in changes]
    within = [
        f"{key}.{option}"
        for key, value in changes
        if key in PARTS and (isinstance(value, str) or (isinstance(value, Mapping) and "name" in value))
        for option in parts.parse(value)[1]
    ]
    if twice := [key for key in keys if keys.count(key) > 1 or key in within]:
        raise InputError(
            f"{twice[0]} is set twice among [variants] and [compare], which are all crossed: set it in one place"
        )
    return frozenset(keys)


def _table(value: Any, where: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{where} must be a table, not {value!r}")
    return value


def _changes(table: Any, where: str, folder: Path) -> Iterator[tuple[str, Any]]:
    """Pairs of a key and its value. A key is a setting, or `part.option`."""
    for spelt, value in _table(table, where).items():
        key = SHORTHAND.get(spelt, str(spelt).replace("-", "_"))
        name, dot, _ = key.partition(".")
        check_name(f"key in {where}", name, PARTS if dot else [*FIELDS, *SHORTHAND])
        if name in REFUSED:
            raise InputError(f"{where}: a study cannot set {name}: {REFUSED[name]}")
        if name == "max_evals" and where != "settings":
            raise InputError(f"{where}: compared settings get equal budgets, so max_evals belongs in settings")
        if name == "objectives" and where != "settings":
            raise InputError(f"{where}: compared settings solve one problem, so objectives belongs with it")
        value = toml_files.anchored({name: value}, folder)[name]
        if key in PARTS and isinstance(value, Mapping) and not {"name", "edges"} & set(value):
            yield from ((f"{key}.{option}", item) for option, item in value.items())
        else:
            yield key, value


def _level(key: str, value: Any) -> tuple[dict[str, Any], str, list[tuple[str, Any]]]:
    """The level's column and cell, its label, and the change that it makes."""
    value = value.item() if isinstance(value, np.generic) else value
    column, word = key.removeprefix("algorithm.").replace(".", "_"), key.rpartition(".")[2]
    column = f"algorithm_{column}" if column != key and column in FIELDS else column
    if isinstance(value, int | float):
        return {column: value}, f"{word} {value}", [(key, value)]
    label = _name(value)
    if isinstance(value, Mapping) and "title" in value:
        label, value = str(value["title"]), {option: item for option, item in value.items() if option != "title"}
        value = value["name"] if list(value) == ["name"] else value
    return {column: label}, label, [(key, value)]


def _name(value: Any) -> str:
    """Short, and the same on every machine."""
    if isinstance(value, str):
        return value.rpartition(".py:")[2]
    if isinstance(value, list | tuple):
        runs = [(name, len(list(group))) for name, group in itertools.groupby(map(_name, value))]
        return " + ".join(f"{count} {name}" if count > 1 else name for name, count in runs)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        changed = [field.name for field in dataclasses.fields(value) if getattr(value, field.name) is not field.default]
        value = {"name": type(value).__name__} | {name: getattr(value, name) for name in changed}
    if isinstance(value, Mapping):
        options = ", ".join(f"{key}={_name(item)}" for key, item in value.items() if key not in ("name", "edges"))
        name = _name(value.get("name", "custom" if "edges" in value else ""))
        return f"{name}({options})" if name and options else name or options
    if isinstance(value, int | float | None):
        return str(value)
    return getattr(value, "name", None) or getattr(value, "__name__", type(value).__name__)


def _keywords(changes: list[tuple[str, Any]]) -> dict[str, Any]:
    keywords = {key: value for key, value in changes if "." not in key}
    for key, value in changes:
        part, dot, option = key.partition(".")
        if dot:
            keywords[part] = _with_option(part, keywords.get(part) or PARTS[part], option, value)
    return keywords


def _with_option(part: str, spec: Any, option: str, value: Any) -> Any:
    if part == "algorithm" and isinstance(spec, list | tuple):
        return [_with_option(part, recipe, option, value) for recipe in spec]
    if part == "algorithm" and is_preset(spec):
        raise InputError(f"the preset {spec!r} has no option {option!r}: name a recipe, such as PSO or GA")
    if isinstance(spec, str):
        name, options = parts.parse(spec)
        spec = {"name": name} | options
    if isinstance(spec, Mapping):
        return {**spec, option: value}
    if not dataclasses.is_dataclass(spec) or isinstance(spec, type):
        raise InputError(f"cannot set {part}.{option} on {spec!r}")
    check_name(f"{type(spec).__name__} option", option, [field.name for field in dataclasses.fields(spec)])
    return dataclasses.replace(spec, **{option: value})
