"""Bounds as plain data for a run's folder, and back. Reading them never runs code."""

import ast
import re
from typing import Any

from islands.config import literals
from islands.errors import InputError, check_name
from islands.space.bounds import KINDS, Field
from islands.space.choices import Choice, Permutation
from islands.space.variables import Integer, Real


def describe(fields: list[Field], named: bool, alone: bool = False) -> Any:
    if named:
        return {str(field.name): _table(field) for field in fields}
    if alone:
        return [_table(fields[0]) | {"alone": True}]
    return [entry for field in fields for entry in [_table(field)] * field.repeats]


def restore(description: Any, exact: bool = False) -> Any:
    """Bounds from `describe`. A choice that is no Python literal stays as printed, or with `exact` is refused."""
    if isinstance(description, dict):
        return {name: _restored(entry, exact) for name, entry in description.items()}
    entries = [_restored(entry, exact) for entry in description]
    return entries[0] if entries and isinstance(description[0], dict) and description[0].get("alone") else entries


def _table(field: Field) -> Any:
    """Options that are at their defaults are left out."""
    variable = field.variable
    table: dict[str, Any] = {"name": next(name for name, kind in KINDS.items() if isinstance(variable, kind))}
    if isinstance(variable, Permutation):
        return table | (_printed(variable) if isinstance(variable.items, tuple) else {"items": variable.size})
    if isinstance(variable, Real | Integer):
        number = float if isinstance(variable, Real) else int
        table |= {"low": number(variable.low), "high": number(variable.high)} | ({"log": True} if variable.log else {})
    if isinstance(variable, Integer) and variable.step != 1:
        table["step"] = int(variable.step)
    if isinstance(variable, Choice):
        table |= _printed(variable) | ({} if variable.ordered is None else {"ordered": bool(variable.ordered)})
    if field.branches:
        table["branches"] = [describe(branch, named=True) for branch in field.branches]
    if variable.size is not None:
        table["size"] = variable.length
    return [table["low"], table["high"]] if isinstance(variable, Real) and len(table) == 3 else table


def _printed(variable: Choice | Permutation) -> dict[str, list[str]]:
    return {"printed": [re.sub(r" at 0x\w+", "", repr(value)) for value in variable.values]}


def _restored(entry: Any, exact: bool) -> Any:
    """Only our own kinds are taken from a stored run, at every depth: any other name would be a file to run."""
    if not isinstance(entry, dict):
        return entry
    check_name("kind of variable", entry.get("name"), KINDS)
    kind: Any = KINDS[entry["name"]]
    printed, branches = entry.get("printed"), entry.get("branches")
    options = {
        name: entry[name] for name in ("low", "high", "log", "step", "items", "ordered", "size") if name in entry
    }
    try:
        if printed is None:
            return kind(**options)
        values = [_literal(each, exact) for each in printed]
        if branches is None:
            return kind(values, **options)
        return kind({v: restore(dict(branch), exact) for v, branch in zip(values, branches, strict=True)}, **options)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"a stored {entry['name']} cannot be read: {error}") from None


def _literal(printed: str, exact: bool) -> Any:
    try:
        return ast.literal_eval(printed)
    except literals.UNREADABLE:
        if exact:
            raise InputError(f"the choice {printed} is not stored with the run: pass bounds= again") from None
        return printed
