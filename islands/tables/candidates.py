"""The candidates in a user's table: a column a variable, or one column "x" that holds them all."""

import contextlib
import numbers
import re
from collections.abc import Sequence
from typing import Any

from islands.config import literals
from islands.errors import InputError
from islands.tables import cells
from islands.tables.heading import Familiar
from islands.tables.sources import Source

TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
PRINTED_ARRAY = re.compile(r"array\((\[.*?\])(,\s*dtype=\w+)?\)", re.DOTALL)


def familiar_from(space: Any, more_names: Sequence[str] = ()) -> Familiar:
    """The column names and the words that a table of this space's candidates is expected to hold."""
    choices = (value for field in space.fields for value in getattr(field.variable, "values", ()))
    return Familiar(
        [cells.name_key(name) for name in (*space.labels, *more_names)],
        {cells.word_key(value) for value in choices if isinstance(value, str)},
    )


def points_in(source: Source, space: Any, others: list[int]) -> list[Any]:
    """Each row's point, as `Space.encode` takes it. `others` are the columns that are known to hold something else."""
    if space.names:
        variables: dict[Any, list[Any]] = {name: [] for name in space.names}
        for field in space.fields:
            variables[field.name].append(field)
        source = _unpacked(source, space.names)
        columns = {name: _named(source, str(name), fields) for name, fields in variables.items()}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    count = len(space.variables)
    places = _numbered(source, "x", count)
    if not places and (at := source.find("x")) is not None and _holds_lists(source.cells(at)):
        return [_value(cell, space.variables[:1] if space.alone else []) for cell in source.cells(at)]
    rest = [at for at in range(len(source.names)) if at not in others]
    if not places and len(rest) == count and not any(re.fullmatch(r"x\W?\d+\W?", source.names[at]) for at in rest):
        places = rest
    if not places:
        raise _missing(source, _first_missing(source, "x", count))
    for number in (count, count + 1):
        if (at := _find(source, "x", number)) in rest and at not in places:
            raise InputError(
                f"{source.name} has the column {source.names[at]!r}, but the space has only {count} variables"
            )
    listed = [_scalars(source, at, [variable]) for at, variable in zip(places, space.variables, strict=True)]
    return [list(row) for row in zip(*listed, strict=True)]


def _unpacked(source: Source, names: Sequence[Any]) -> Source:
    """pandas writes a run's column "x" to a CSV as printed dicts, with any arrays as NumPy prints them."""
    column = [] if (at := source.find("x")) is None else source.cells(at)
    rows = [literals.data(PRINTED_ARRAY.sub(r"\1", cell)) if _is_braced(cell) else None for cell in column]
    are_points = [isinstance(row, dict) and any(str(name) in row for name in names) for row in rows]
    if not any(are_points):
        return source
    if not all(are_points):
        line = source.lines[are_points.index(False)]
        raise InputError(f"{source.name}: {source.unit} {line}, column 'x' is no dict of the variables")
    return Source(rows, source.name)


def _is_braced(cell: Any) -> bool:
    return isinstance(cell, str) and cell.startswith("{")


def _named(source: Source, name: str, fields: list[Any]) -> list[Any]:
    """Variables of several branches may share a name. That of a branch may be left out, if no row chose the branch."""
    variables, size = [field.variable for field in fields], fields[0].variable.size
    at = next((at for form in (f"x.{name}", name) if (at := source.find(form)) is not None), None)
    if at is not None:
        return [_value(cell, variables) for cell in source.cells(at)] if size else _scalars(source, at, variables)
    if size and (places := _numbered(source, name, size)):
        return [list(row) for row in zip(*(_scalars(source, at, variables) for at in places), strict=True)]
    if all(field.parent for field in fields):
        return [None] * len(source.lines)
    raise _missing(source, name)


def _numbered(source: Source, name: str, count: int) -> list[int]:
    """The columns name0, name1, ... or name[0], ..., which may also count from 1."""
    first = 0 if _find(source, name, 0) is not None else 1
    places = [at for number in range(first, first + count) if (at := _find(source, name, number)) is not None]
    return places if len(places) == count else []


def _first_missing(source: Source, name: str, count: int) -> str:
    first = int(_find(source, name, 0) is None and _find(source, name, count) is not None)
    return next(f"{name}{number}" for number in range(first, first + count) if _find(source, name, number) is None)


def _find(source: Source, name: str, number: int) -> int | None:
    forms = (f"{name}{number}", f"{name}[{number}]", f"{name}.{number}")
    return next((at for form in forms if (at := source.find(form)) is not None), None)


def _missing(source: Source, name: str) -> InputError:
    return InputError(f"{source.name} has no column for the variable {name!r}: it has {', '.join(source.names)}")


def _holds_lists(column: list[Any]) -> bool:
    return all(cell.startswith("[") if isinstance(cell, str) else hasattr(cell, "__len__") for cell in column)


def _scalars(source: Source, at: int, variables: list[Any]) -> list[Any]:
    if all(hasattr(variable, "low") for variable in variables):
        return [None if number != number else number for number in source.numbers(at).tolist()]
    column: list[Any] = source.cells(at)
    with contextlib.suppress(InputError):  # Numbers among the choices may be spelt in the file's own way.
        column = [
            cell if number != number or _value(cell, variables, None) is not None else number
            for cell, number in zip(column, source.numbers(at).tolist(), strict=True)
        ]
    return [_value(cell, variables) for cell in column]


def _value(cell: Any, variables: list[Any], otherwise: Any = ...) -> Any:
    """The choice that a cell stands for, or a list of them. What stands for none is left for the space to refuse."""
    choices = [value for variable in variables for value in getattr(variable, "values", ())]
    is_array = not variables or variables[0].size
    if isinstance(cell, str):
        for key in (str, cells.word_key):
            if matches := [value for value in choices if key(str(value)) == key(cell)]:
                return matches[0]
        if otherwise is None:
            return None
        if cells.is_missing(cell) or cells.tidy(cell) in TRUTHS:
            return TRUTHS.get(cells.tidy(cell))
        if (is_array and "," not in cell) or cells.is_number(cell):  # NumPy prints arrays with no commas.
            cell = literals.data(re.sub(r"(?<=[\w.'])\s+(?=[-\w'])", ",", cell))
        elif is_array:
            cell = literals.data(cell)
    if isinstance(cell, numbers.Real) and cell not in choices:
        return next((value for value in choices if str(value) == cells.word_key(str(cell))), cell)
    if isinstance(cell, str) or not hasattr(cell, "__len__") or not is_array:
        return cell
    return [_value(item, variables) if isinstance(item, str) else item for item in cell]
