"""A text file or a workbook as rows of cells, each with its line number."""

import csv
import io
import itertools
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from islands.errors import InputError, check_name
from islands.tables import cells

Row = tuple[int, list[str]]

SEPARATORS = "\t;|, "  # Ties go to the earlier.
SAMPLE = 60  # Lines that the separator is chosen from.


def text_rows(data: bytes, encoding: str | None, separator: str | None) -> tuple[Iterator[Row], str]:
    """The rows, and the separator that split them."""
    lines = _lines(data, encoding)
    head = [line.removeprefix("\ufeff") for line in itertools.islice(lines, SAMPLE)]
    if any("\0\0\0" in line for line in head):
        raise InputError("it is not a table that can be read: save it as CSV, Parquet or Excel")
    if head and (declared := re.fullmatch(r'"?sep=(.)"?[\r\n]*', head[0])):
        separator, head[0] = separator or declared[1], "\n"
    for at, line in enumerate(itertools.takewhile(lambda line: line.startswith("# "), head)):
        head[at] = line[2:]  # The last comment may be the header.
    separator = separator or _separator([line for line in head if line.strip()])
    return _split(itertools.chain(head, lines), separator, strict=True), separator


def _lines(data: bytes, encoding: str | None) -> Iterator[str]:
    try:
        yield from io.TextIOWrapper(io.BytesIO(data), encoding or json.detect_encoding(data), newline="")
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None
    except UnicodeError:
        raise InputError(f"it is not {encoding or 'UTF-8'} text: name its encoding, as in --encoding cp1252") from None


def _split(lines: Iterable[str], separator: str, strict: bool) -> Iterator[Row]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(f"line {line} has a quotation mark that does not enclose a whole cell ({error})") from None


def _separator(lines: list[str]) -> str:
    """The one that cuts the most lines into equally many cells, and then the one that leaves the most numbers."""

    def merit(separator: str) -> tuple[int, float]:
        rows = [row for _, row in _split(lines, separator, strict=False) if len(row) > 1]
        if not rows:
            return 0, 0
        width, agreeing = Counter(map(len, rows)).most_common(1)[0]
        sample = [row[:50] for row in rows if len(row) == width]
        words = [[cell for cell in row if not cells.is_number(cell)] for row in sample]
        uncut = sum(any(re.search("[,;|]", word) for word in row) for row in words)
        if 2 * agreeing < min(len(lines), 6) or (separator == " " and 2 * uncut > agreeing):
            return 0, 0
        return agreeing, 1 - sum(map(len, words)) / sum(map(len, sample))

    return max(SEPARATORS, key=merit)


def sheet_rows(data: bytes, sheet: str | None) -> Iterator[Row]:
    import python_calamine

    try:
        book = python_calamine.load_workbook(io.BytesIO(data))
        if sheet is not None:
            check_name("sheet", sheet, book.sheet_names)
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False) for name in ([sheet] if sheet else book.sheet_names)
        ]
    except python_calamine.CalamineError as error:
        raise InputError(f"it is not a workbook that can be read ({error}): if it is a zip, unpack it") from None
    filled = [each for each in sheets if each.height > 1 and each.width > 1] or sheets[:1]
    if len(filled) > 1:
        raise InputError(f"it has tables on sheets {', '.join(repr(each.name) for each in filled)}: pick with --sheet")
    return enumerate((list(map(_typed, row)) for row in filled[0].to_python(skip_empty_area=False)), 1)


def _typed(value: Any) -> str:
    """A workbook's cell as a person would type it."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else str(value)
