"""From a CSV, TSV, space-separated, Parquet or Excel file to a table."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from islands.errors import InputError, check_name
from islands.tables import cells, formats
from islands.tables.heading import Familiar, find_heading
from islands.tables.rows import Row, sheet_rows, text_rows
from islands.tables.table import Table

MOST_BYTES = 2**30
MOST_CELLS = 100_000_000
SAMPLE = 300  # Rows that the header is judged from.
CHUNK = 20_000  # Cells that are held as Python strings at once.
_SUMMARY = re.compile(r"(grand |sub)?totals?:?|sum|mean|average")


@dataclass(frozen=True)
class Reading:
    """Options for reading a file. Each that is left out is inferred from the file."""

    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        separator = {"tab": "\t", r"\t": "\t", "space": " "}.get(self.separator or "", self.separator)
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise InputError(f"separator must be one character, 'tab' or 'space', not {separator!r}")
        object.__setattr__(self, "separator", separator)
        if self.decimal is not None:
            check_name("decimal mark", self.decimal, cells.NUMBER)


def read_bytes(path: Path) -> bytes:
    try:
        if (size := path.stat().st_size) > MOST_BYTES:
            raise InputError(f"{path} has {size / 2**30:.1f} GiB, but the limit is {MOST_BYTES / 2**30:g} GiB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def parse_table(data: bytes, source: str, reading: Reading, familiar: Familiar) -> Table:
    """The format is told from the content, whatever the file is called."""
    try:
        data = formats.unpacked(data, MOST_BYTES)
        if data.startswith(b"PAR1\x15"):
            table = _from_parquet(data)
        elif data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            table = _from_rows(sheet_rows(data, reading.sheet), reading.header, familiar)
        else:
            rows, separator = text_rows(data, reading.encoding, reading.separator)
            table = _from_rows(rows, reading.header, familiar)
            table.separator = separator
        if not len(table.lines):
            raise InputError("it has no rows of data")
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    table.source, table.decimal = source, reading.decimal
    return table


def check_cells(count: int) -> None:
    if count > MOST_CELLS:
        raise InputError(f"it has more than {MOST_CELLS:,} cells, which is the limit")


def _from_parquet(data: bytes) -> Table:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        check_cells(file.metadata.num_rows * file.metadata.num_columns)
        stored = file.read()
        indices = (stored.schema.pandas_metadata or {}).get("index_columns", ())
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"it is not a whole Parquet file ({error})") from None
    names, columns, index = [], [], {}
    for name, column in zip(stored.column_names, stored.columns, strict=True):
        if name.startswith("__index_level_"):
            continue
        if name in indices:
            index[name] = column
            continue
        try:
            numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
            column = column if numeric else pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null(""))
        except pa.ArrowException:
            raise InputError(f"column {name!r} holds {column.type}, which is neither numbers nor text") from None
        names.append(name.strip())
        columns.append(column.combine_chunks())
    notes = [f"left out {name!r}, which is the pandas index" for name in index]
    return Table("", names, True, columns, np.arange(1, len(stored) + 1), notes=notes, index=index)


def _from_rows(rows: Iterator[Row], header: bool | None, familiar: Familiar) -> Table:
    stripped = ((line, [cell.strip() for cell in row]) for line, row in rows)
    head = list(itertools.islice((row for row in stripped if any(row[1])), SAMPLE))
    if not head:
        raise InputError("it is empty")
    names, width, start, skipped = find_heading(head, header, familiar)
    lines, grid = _grid(itertools.chain(head[start:], rows), width, skipped)
    columns = [pc.utf8_trim(grid.take(np.arange(at, len(grid), width)), " \t\r\n\0\xa0\u3000") for at in range(width)]

    filled = np.array([pc.not_equal(column, "").to_numpy(zero_copy_only=False) for column in columns])
    keep = filled.any(axis=0)
    aside = keep & ~_rows_of_data(columns, names, filled, lines, familiar)
    keep &= ~aside
    used = [at for at in range(width) if (names[at] if names else "") or filled[at, keep].any()]
    if not names and used:  # An empty column between others still has its position.
        used = list(range(used[-1] + 1))
    skipped = sorted([*skipped, *lines[aside].tolist()])
    return Table(
        "",
        [names[at] for at in used] if names else [str(at) for at in range(len(used))],
        bool(names),
        [columns[at] if keep.all() else columns[at].filter(keep) for at in used],
        lines[keep],
        notes=[f"skipped as titles, units, totals or notes: line {_listed(skipped)}"] if skipped else [],
    )


def _grid(rows: Iterator[Row], width: int, skipped: list[int]) -> tuple[np.ndarray, Any]:
    """The line numbers, and all cells row after row. A lone cell is a note if it is a comment or no data follows."""
    lines, chunks, count = [np.empty(0, int)], [], 0
    note: Row | None = None
    while batch := list(itertools.islice(rows, CHUNK // width + 1)):
        flat, numbers = [], []
        for line, row in batch:
            if len(row) != width:
                filled = [cell for cell in row if cell.strip()]
                if not filled or (len(row) == 1 and not cells.is_number(row[0])):
                    skipped += [line] * len(filled)
                    note = note or ((line, row) if filled and not row[0].startswith("#") else None)
                    continue
                if row[0].startswith("#"):
                    skipped.append(line)
                    continue
                if len(row) < width or any(cell.strip() for cell in row[width:]):
                    raise _ragged(line, row, width)
                row = row[:width]
            if note and any(row):
                raise _ragged(*note, width)
            flat += row
            numbers.append(line)
        check_cells(count := count + len(flat))
        lines.append(np.array(numbers, int))
        chunks.append(pa.array(flat, pa.string()))
    return np.concatenate(lines), pa.chunked_array(chunks, pa.string()).combine_chunks()


def _ragged(line: int, row: list[str], width: int) -> InputError:
    return InputError(f"line {line} has {len(row)} cell{'s' * (len(row) > 1)}, but the other rows have {width}")


def _rows_of_data(
    columns: list[Any], names: list[str] | None, filled: np.ndarray, lines: np.ndarray, familiar: Familiar
) -> np.ndarray:
    """All but a header that is repeated, a row of dashes for units, and totals and notes at the foot."""
    is_data = np.ones(filled.shape[1], bool)
    if names:
        repeats = [
            pc.equal(column, name).to_numpy(zero_copy_only=False) for column, name in zip(columns, names, strict=True)
        ]
        is_data &= ~np.all(repeats, axis=0)
    rows = np.flatnonzero(filled.any(axis=0)).tolist()
    if names and rows and all(set(column[rows[0]].as_py()) <= set("-:") for column in columns):
        is_data[rows[0]] = False
    for row, above in itertools.pairwise(reversed(rows)):
        column = columns[filled[:, row].argmax()]
        cell = column[row].as_py()
        lone = filled[:, row].sum() == 1 and len(columns) > 2 and (cells.is_word(cell) or lines[row] > lines[above] + 1)
        is_known = cells.word_key(cell) in familiar.words or pc.sum(pc.equal(column, cell)).as_py() > 1
        if is_known or not (lone or _SUMMARY.fullmatch(cells.tidy(cell))):
            break
        is_data[row] = False
    return is_data


def _listed(lines: list[int]) -> str:
    return ", ".join(map(str, lines[:8])) + (f" and {len(lines) - 8:,} more" if len(lines) > 8 else "")
