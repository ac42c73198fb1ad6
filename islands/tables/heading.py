"""Finding the top of a table: past any titles, to its header if it has one, and to its first row of data."""

import itertools
import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from islands.errors import InputError
from islands.tables import cells
from islands.tables.rows import Row


class Familiar(NamedTuple):
    """The keys of the column names and words that a model or a space expects. They help to read a short file."""

    names: Collection[str] = ()
    words: Collection[str] = ()


class Heading(NamedTuple):
    names: list[str] | None
    width: int
    start: int
    """The index of the first row of data."""
    skipped: list[int]
    """The lines of titles and units."""


def find_heading(rows: list[Row], header: bool | None, familiar: Familiar) -> Heading:
    """`rows` are the first few hundred that are not blank. `header` is None unless the user set it."""
    lengths = Counter(len(row) for _, row in rows if len(row) > 1) or Counter([1])
    width = max(lengths, key=lambda length: (lengths[length], length))
    body = _Body([row for _, row in rows if len(row) >= width], width)
    used = sum(map(any, body.columns))

    def is_wide(row: list[str]) -> bool:
        return 2 * _filled(row) > used and not any(row[width:]) and (len(row) >= width or is_short_header(row))

    def is_short_header(row: list[str]) -> bool:
        """R leaves the row names unnamed, and some programs end only the data rows with a separator."""
        return len(row) == width - 1 and (not any(body.columns[-1]) or len(set(body.columns[0])) == body.height)

    top = next((at for at, (_, row) in enumerate(rows) if is_wide(row)), 0)
    line, first = rows[top]
    if len(first) < width:
        first = ["", *first] if any(body.columns[-1]) else [*first, ""]
    if header is None:
        header = body.is_header(first, line, [row for _, row in rows[top + 1 :]], familiar)
    if not header:
        while top and (body.has_numbers(rows[top - 1][1]) or _filled(rows[top - 1][1]) > max(2, used / 2)):
            top -= 1  # A row with many empty cells, or with too few or too many: never a title.
        return Heading(None, width, top, [line for line, _ in rows[:top]])

    start = top + 1
    if start + 1 < len(rows) and body.is_all_words(second := rows[start][1]):
        if _filled(second) > _filled(first) or rows[start][0] > line + 1:  # Else it holds units.
            line, first = rows[start]
        start += 1
    return Heading(first[:width], width, start, [other for other, _ in rows[:start] if other != line])


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


class _Body:
    """What the sample's columns mostly hold."""

    def __init__(self, rows: list[list[str]], width: int) -> None:
        self.height = len(rows)
        self.columns = [[row[at] for row in rows] for at in range(width)]
        self.numeric = [at for at, column in enumerate(self.columns) if _is_numeric(column[1:][-12:] or column)]

    def has_numbers(self, row: list[str]) -> bool:
        held = [row[at] for at in self.numeric if at < len(row)]
        return len(row) > 1 and any(map(cells.is_number, held)) and not any(map(cells.is_word, held))

    def is_all_words(self, row: list[str]) -> bool:
        """Whether the columns of numbers hold only words here, and words that they hold nowhere else."""
        held = {at: row[at] for at in self.numeric if at < len(row) and row[at]}
        odd = [cell for at, cell in held.items() if cells.is_word(cell) and self.columns[at].count(cell) == 1]
        alone = all(cells.is_missing(cell) or cell in odd for cell in row)
        enough = len(odd) > 1 or (len(odd) == 1 and alone)
        return len(row) >= len(self.columns) and enough and not any(map(cells.is_number, held.values()))

    def is_header(self, row: list[str], line: int, below: list[list[str]], familiar: Familiar) -> bool:
        if 2 * sum(cells.name_key(cell) in familiar.names for cell in row) > min(len(row), len(familiar.names)) > 0:
            return True
        words = [at for at, cell in enumerate(row[: len(self.columns)]) if cells.is_word(cell)]
        numbers = [cell for cell in row if cells.is_number(cell)]
        known = {at: {other[at] for other in below if at < len(other) and other != row} for at in words}
        new = [at for at in words if row[at] not in known[at] and cells.word_key(row[at]) not in familiar.words]
        misplaced = [at for at in new if at in self.numeric]
        if not numbers:
            return bool(misplaced) or 2 * len(new) > len(words)
        if len(new) < len(words) and not misplaced:
            return False
        if self._counts_columns(numbers, row) and below:
            return True
        if len(misplaced) > len(numbers) or (misplaced and len(new) == len(words) > len(numbers)):
            return True
        far = sum(_is_far(row[at], [other[at] for other in below[:50] if at < len(other)]) for at in self.numeric[:50])
        if misplaced or (len(below) > 5 and far > 1 and 3 * far > 2 * len(self.numeric[:50])):
            oddity = f"both numbers and {row[misplaced[0]]!r} above" if misplaced else "numbers far from those in its"
            raise InputError(
                f"line {line} has {oddity} columns of numbers: "
                "say whether it names the columns, with --header or --no-header"
            )
        return False

    def _counts_columns(self, numbers: list[str], row: list[str]) -> bool:
        """Whether they are 0, 1, 2, ... as pandas names columns, or years or wavelengths, unlike the cells below."""
        if len(numbers) < 2 or not all(re.fullmatch("[0-9]{1,9}", number) for number in numbers):
            return False
        steps = {int(b) - int(a) for a, b in itertools.pairwise(numbers)}
        pairs = zip(row, self.columns, strict=False)
        unlike = sum(cells.is_number(cell) and not _is_among(cell, column) for cell, column in pairs)
        from_zero = numbers[0] == "0" and steps == {1} and len(numbers) >= max(3, len(row) - 1)
        return (
            len(steps) == 1 and min(steps) > 0 and unlike >= (1 if from_zero else len(numbers) / 2) and self.height > 3
        )


def _is_numeric(column: list[str]) -> bool:
    return sum(map(cells.is_number, column)) > sum(map(cells.is_word, column))


def _is_far(cell: str, column: list[str]) -> bool:
    """Whether it lies several times the column's span away from it, as a header of wavelengths does."""
    try:
        value, others = float(cell.replace(",", ".")), [float(other.replace(",", ".")) for other in column if other]
    except ValueError:
        return False
    span = max(others, default=0) - min(others, default=0)
    return span > 0 and not min(others) - 10 * span <= value <= max(others) + 10 * span


def _is_among(number: str, column: list[str]) -> bool:
    """Whether the column's other cells are whole numbers too, and of about this size."""
    others = [cell for cell in column if cells.is_number(cell)]
    others = others[1:] if number in others[:1] else others
    whole = [int(cell) for cell in others if re.fullmatch("-?[0-9]{1,18}", cell)]
    if not whole or 2 * len(whole) < len(others):
        return False
    margin = max(whole) - min(whole) + 1
    return min(whole) - margin <= int(number) <= max(whole) + margin
