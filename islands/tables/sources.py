"""A user's table in any form, as columns of Python's values: a file, a data frame, or rows or columns in memory."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from islands.errors import InputError
from islands.tables.heading import Familiar
from islands.tables.reading import Reading, parse_table, read_bytes
from islands.tables.table import Table


class Source:
    """Columns are found by name as `Table` finds them. A struct's fields count as columns, as in a run's tables."""

    def __init__(self, given: Any, name: str, familiar: Familiar | None = None) -> None:
        self._values: list[list[Any]] | None = None
        if isinstance(given, str | os.PathLike):
            name, data = str(given), read_bytes(Path(given).expanduser())
            given = _parquet(data, name) if data.startswith(b"PAR1\x15") else None
        if given is None:
            self.table = parse_table(data, name, Reading(), familiar or Familiar())
        else:
            columns = _columns(given, name)
            self._values, names = list(columns.values()), [str(name) for name in columns]
            if len(lengths := {len(column) for column in self._values} or {0}) > 1:
                raise InputError(f"{name}: its columns differ in length")
            has_header = not all(isinstance(name, int) for name in columns)
            self.table = Table(name, names, has_header, [], np.arange(1, lengths.pop() + 1))
        self.table.remedy = "correct or empty it"
        self.name, self.names, self.find, self.lines = name, self.table.names, self.table.find, self.table.lines
        self.unit = "line" if self._values is None else "row"

    def cells(self, at: int) -> list[Any]:
        """As they stand."""
        return self.table.columns[at].to_pylist() if self._values is None else self._values[at]

    def numbers(self, at: int) -> np.ndarray:
        """NaN for an empty cell. Infinity is a number too."""
        given, table = self.cells(at), self.table
        if self._values is not None and all(cell is None or _is_number(cell) for cell in given):
            return np.array(given, dtype=float)
        text = ["" if cell is None else str(cell) for cell in given]
        infinite = {row: cell for row, cell in enumerate(text) if cell.lower().lstrip("+-") in ("inf", "infinity")}
        column = pa.array(["" if row in infinite else cell for row, cell in enumerate(text)], pa.string())
        table.columns = table.columns or [pa.nulls(0)] * len(self.names)
        held, table.columns[at] = table.columns[at], column
        values, table.columns[at] = table.numbers(at).values.copy(), held
        values[[*infinite]] = [float(cell) for cell in infinite.values()]
        return values


def _is_number(cell: Any) -> bool:
    return hasattr(cell, "__float__") and not isinstance(cell, str | bytes)  # NumPy's strings have the method too.


def _parquet(data: bytes, name: str) -> Any:
    import pyarrow.parquet as pq

    try:
        return pq.ParquetFile(pa.BufferReader(data)).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name}: it is not a whole Parquet file ({error})") from None


def _columns(given: Any, name: str) -> dict[Any, list[Any]]:
    """By name or, where there are no names, by position."""
    if hasattr(given, "iloc") and hasattr(given, "columns"):  # Arrow refuses pandas' columns of mixed objects.
        frame = given.reset_index(drop=not any(given.index.names)).astype(object)
        given = frame.where(frame.notna(), None).to_dict("list")
    elif hasattr(given, "__arrow_c_stream__"):
        given = pa.table(given).to_pydict()
    elif isinstance(given, np.ndarray) and given.dtype.names:
        given = {field: given[field] for field in given.dtype.names}
    elif isinstance(given, Sequence | np.ndarray) and all(isinstance(row, Mapping) for row in given):
        given = _by_key(given)
    elif isinstance(given, list | np.ndarray) and (matrix := np.array(given, dtype=object)).ndim == 2:
        given = dict(enumerate(matrix.T))
    if not isinstance(given, Mapping) or not all(np.iterable(column) for column in given.values()):
        raise InputError(f"{name} must be a file, a data frame, or a list of dicts, not {type(given).__name__}")
    columns = {key: list(column) for key, column in given.items()}
    if all(isinstance(cell, Mapping) for cell in columns.get("x") or [None]):
        columns |= {f"x.{key}": column for key, column in _by_key(columns.pop("x")).items()}
    return columns


def _by_key(rows: Any) -> dict[Any, list[Any]]:
    return {key: [row.get(key) for row in rows] for key in {key: None for row in rows for key in row}}
