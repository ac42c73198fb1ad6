"""Reading the bounds that a user gave into fields: each variable with its name, its genes and its condition."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from islands.config import parts
from islands.errors import InputError
from islands.space.choices import Choice, Permutation
from islands.space.variables import MOST_VARIABLES, Boolean, Integer, Real, Variable

KINDS = {kind.__name__: kind for kind in (Real, Integer, Boolean, Choice, Permutation)}


@dataclass(eq=False)
class Field:
    """A variable at its place in a row. In a list it may stand for `repeats` neighbours, which are checked once."""

    variable: Variable
    name: Any
    span: tuple[float, float]
    start: int
    stop: int
    repeats: int = 1
    parent: "Field | None" = None
    branch: int = 0
    """It is active only where `parent` is active and takes its value with this index."""
    branches: list[list["Field"]] = field(default_factory=list)

    @property
    def slots(self) -> slice:
        return slice(self.start, self.stop)


def stands_alone(bounds: Any) -> bool:
    """Whether the bounds are one array or order, which the objective gets as it is."""
    if isinstance(bounds, Mapping):  # Such as {"name": "Boolean", "size": 9}.
        return isinstance(kind := bounds.get("name"), str) and kind in KINDS
    return isinstance(bounds, Variable)


def fields_of(bounds: Any) -> list[Field]:
    """In the order of their genes, in which a choice is followed by its branches."""
    fields: list[Field] = []
    alone = stands_alone(bounds)
    if isinstance(bounds, Mapping) and bounds and not alone:
        _add_named(fields, bounds, None, 0)
        return fields
    for _, (entry, *others) in itertools.groupby([bounds] if alone else _entries(bounds), key=id):
        copies = 1 + len(others)
        for repeats in [1] * copies if isinstance(entry, Permutation | Mapping) else [copies]:
            with blaming("bounds", None, fields[-1].stop if fields else 0):
                _check_unnamed(_add(fields, entry, None, repeats).variable, alone)
    return fields


@contextlib.contextmanager
def blaming(argument: str, name: Any, index: int) -> Iterator[None]:
    """Put the argument and the variable at the start of any InputError's message."""
    try:
        yield
    except InputError as error:
        variable = f"{index} (x[{index}])" if name is None else repr(name)
        raise InputError(f"{argument}: variable {variable}: {error}") from None


def _add_named(fields: list[Field], bounds: Mapping[Any, Any], parent: Field | None, branch: int) -> set[Any]:
    """Returns the names that it adds. Only branches of one choice may share a name: they are never active together."""
    taken: set[Any] = set()
    for name, entry in bounds.items():
        with blaming("bounds", name, 0):
            added = _add(fields, entry, name, 1)
        added.parent, added.branch, inner = parent, branch, set()
        if parent:
            parent.branches[branch].append(added)
        for number, variables in enumerate(getattr(added.variable, "branches", ())):
            added.branches.append([])
            inner |= _add_named(fields, variables, added, number)
        if twice := taken & (inner | {name}) or inner & {name}:
            raise InputError(f"bounds: {min(twice, key=str)!r} names two variables that can be active together")
        taken |= inner | {name}
    return taken


def _add(fields: list[Field], entry: Any, name: Any, repeats: int) -> Field:
    variable, start = _variable(entry), fields[-1].stop if fields else 0
    if (stop := start + repeats * variable.length) > MOST_VARIABLES:
        raise InputError(f"it brings the space to {stop:,} values, but the limit is {MOST_VARIABLES:,}")
    fields.append(Field(variable, name, variable.span(), start, stop, repeats))
    return fields[-1]


def _check_unnamed(variable: Variable, alone: bool) -> None:
    if alone and variable.size is None:
        raise InputError("a variable by itself needs a size: or else give it in a list or a dict")
    if getattr(variable, "branches", ()):
        raise InputError("a Choice whose values have variables needs a named space: give bounds as a dict")
    if not alone and not all(isinstance(value, int | float) for value in getattr(variable, "values", ())):
        kind = type(variable).__name__
        raise InputError(f"a {kind} of anything but numbers needs a named space: give bounds as a dict")


def _entries(bounds: Any) -> list[Any]:
    if hasattr(bounds, "lb"):
        bounds = zip(*np.broadcast_arrays(np.atleast_1d(bounds.lb), bounds.ub), strict=True)
    if isinstance(bounds, Iterable) and not isinstance(bounds, str):
        entries = list(bounds.values() if isinstance(bounds, Mapping) else bounds)
        if len(entries) == 2 and not isinstance(bounds, Mapping):
            _check_not_corners(bounds, *entries)
        if entries:
            return entries
    raise InputError(f"bounds must be [(low, high), ...] or {{name: variable, ...}}, not {bounds!r}")


def _check_not_corners(bounds: Any, first: Any, second: Any) -> None:
    """Refuse (all the lows, all the highs), as some libraries take bounds, where it could mean another box."""
    try:
        rows = np.array([first, second])
    except (ValueError, TypeError):
        return
    if rows.ndim != 2 or rows.dtype.kind not in "iuf" or not (np.all(rows[0] <= rows[1]) and np.any(rows[0] < rows[1])):
        return
    if rows.shape[1] != 2:
        raise InputError("bounds take a (low, high) for each variable, not (lows, highs): give list(zip(lows, highs))")
    if isinstance(bounds, tuple) and not isinstance(first, tuple) and rows[0, 1] != rows[1, 0]:
        pairs, corners = (list(map(tuple, each.tolist())) for each in (rows, rows.T))
        raise InputError(
            f"bounds as a tuple of two arrays are ambiguous: write {corners} if they are the lows and the highs, "
            f"or {pairs} if each is one variable's range"
        )


def _variable(entry: Any) -> Variable:
    if isinstance(entry, Mapping):
        entry = parts.build("kind of variable", entry, KINDS)
    if isinstance(entry, Variable):
        return entry
    if isinstance(entry, str) or np.ndim(np.array(entry, dtype=object)) != 1 or len(entry) != 2:
        raise InputError(f"expected (low, high), Real, Integer, Boolean, Choice or Permutation, not {entry!r}")
    if any(isinstance(bound, str) for bound in entry):
        raise InputError(f"expected two numbers, or a Choice of these values, not {entry!r}")
    return Real(*entry)
