"""The `info` of Outcomes as a struct column, whose keys and types may vary from call to call.

A key's type is the narrowest that holds all its values: boolean, integer, float, a list of floats, or else text.
It comes out the same however the rows were split between checkpoints.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from islands.record.result import plain

EXACT = 2**53  # Larger integers would not survive a column's change to floats.


def info_column(infos: Sequence[Mapping[Any, Any]]) -> Any:
    rows = [{_string(key): _simple(value) for key, value in info.items()} for info in infos]
    keys = dict.fromkeys(key for row in rows for key in row)
    return _struct({key: _column([row.get(key) for row in rows]) for key in keys}, len(rows))


def joined_info(first: Any, second: Any) -> Any:
    """Two such columns, end to end."""
    import pyarrow as pa

    fields = [_fields(first), _fields(second)]
    joined = {}
    for key in fields[0] | fields[1]:
        kinds = {each[key].type for each in fields if key in each} - {pa.null()}
        parts = [each.get(key, pa.nulls(len(column))) for each, column in zip(fields, (first, second), strict=True)]
        if len(kinds) == 1:
            joined[key] = pa.concat_arrays([_whole(part.cast(*kinds)) for part in parts])
        else:
            joined[key] = _column([value for part in parts for value in part.to_pylist()])
    return _struct(joined, len(first) + len(second))


def _fields(column: Any) -> dict[str, Any]:
    return dict(zip(column.type.names, column.flatten(), strict=True)) if column.type.num_fields else {}


def _struct(fields: dict[str, Any], length: int) -> Any:
    """Parquet cannot hold a struct with no fields."""
    import pyarrow as pa

    return pa.StructArray.from_arrays(list(fields.values()), list(fields)) if fields else pa.nulls(length)


def _whole(column: Any) -> Any:
    return column.combine_chunks() if hasattr(column, "chunks") else column


def _string(value: Any) -> str:
    return str(value).encode(errors="backslashreplace").decode()


def _simple(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, list | tuple) and all(
        isinstance(item, int | float | np.integer | np.floating) for item in value
    ):
        return [float(item) for item in value]
    if isinstance(value, Mapping | list | tuple):
        return json.dumps(plain(dict(value) if isinstance(value, Mapping) else value))
    if value is None or type(value) in (bool, float) or (type(value) is int and abs(value) <= EXACT):
        return value
    return _string(value)


def _column(values: list[Any]) -> Any:
    import pyarrow as pa

    kinds = {type(value) for value in values if value is not None}
    if kinds == {list}:
        return pa.array(values, pa.list_(pa.float64()))
    if kinds <= {int, float} or kinds == {bool}:
        return pa.array(values)
    return pa.array([None if value is None else _text(value) for value in values], pa.string())


def _text(value: Any) -> str:
    """A whole float is written as the integer that it may have been."""
    return str(int(value) if type(value) is float and value.is_integer() and abs(value) <= EXACT else value)
