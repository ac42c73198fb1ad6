"""A table's columns as they were written, and their reading as numbers or as words."""

import contextlib
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from islands.errors import InputError, check_name
from islands.tables import cells
from islands.tables.columns import Column

FEW = 12  # A column with at most this many different numbers may be codes, such as 2, 3, 4 and "5more".
WITH_UNIT = r"^[-+]?[0-9][0-9.,]*( [^0-9]{1,8}|[^0-9]{1,2})$"


@dataclass
class Table:
    source: str
    names: list[str]
    """With no header, the columns' positions."""
    has_header: bool
    columns: list[Any]
    """Arrow arrays: of text with no nulls, or of numbers."""
    lines: np.ndarray
    """Where each row is in the file."""
    decimal: str | None = None
    """The decimal mark, if the user named it."""
    separator: str | None = None
    notes: list[str] = field(default_factory=list)
    """What was left out or assumed, for the user to see."""
    index: dict[str, Any] = field(default_factory=dict)
    """A pandas index, by name. It is no data, but can be copied beside predictions."""
    remedy: str = "correct or empty it, or train with this column under --text or --ignore"
    """What to do about a cell that is no number."""

    def find(self, name: str) -> int | None:
        """Where the column with this name is: as it is spelt, or else but for case, spaces and underscores."""
        for index, key in zip(self._indices, (name, cells.name_key(name)), strict=True):
            if len(found := index.get(key, [])) > 1:
                raise InputError(f"{self.source} has {len(found)} columns named {name!r}")
            if found:
                return found[0]
        return None

    @cached_property
    def _indices(self) -> tuple[dict[str, list[int]], ...]:
        exact: dict[str, list[int]] = {}
        loose: dict[str, list[int]] = {}
        for at, name in enumerate(self.names):
            exact.setdefault(name, []).append(at)
            loose.setdefault(cells.name_key(name), []).append(at)
        return exact, loose

    def position(self, column: str | int, what: str = "column") -> int:
        """Where the column with this name is, or else this position, counted from 0 or back from -1."""
        if isinstance(column, str) and (found := self.find(column)) is not None:
            return found
        if re.fullmatch("-?[0-9]+", str(column)):
            if not -len(self.names) <= int(column) < len(self.names):
                raise InputError(f"{self.source} has no {what} {column}: they run from 0 to {len(self.names) - 1}")
            return int(column) % len(self.names)
        if not self.has_header:
            raise InputError(f"{self.source} has no header, so give the {what} as a position, not as {column!r}")
        check_name(what, column, self.names)
        raise AssertionError

    def column(self, at: int) -> Column:
        """Numbers if most of it is numbers, and otherwise words."""
        if self._plain(at) is None:
            text = self._tidy(at)
            is_number = _matches(text, "|".join(cells.NUMBER.values()))
            numbers, words = text.filter(is_number), text.filter(~is_number & ~_is_missing(text))
            recurring = len(words) > 1 and len(words) >= len(text) / 50 and 2 * len(words.unique()) <= len(words)
            codes = recurring and len(numbers.unique()) <= FEW and not _matches(numbers, "[.,][0-9]*[1-9]").any()
            measures = len(words.unique()) > FEW and _matches(words, WITH_UNIT).mean() > 0.9  # They are refused.
            if (len(words) > len(numbers) and not measures) or codes:
                return self.words(at)
        return self.numbers(at)

    def cells(self, column: str) -> tuple[str, np.ndarray]:
        """The name and the text, as it stands, of a column or of the index."""
        if (values := self.index.get(column)) is None:
            at = self.position(column)
            column, values = self.names[at], self.columns[at]
        return column, values.cast(pa.string()).fill_null("").to_numpy(zero_copy_only=False)

    def words(self, at: int) -> Column:
        """Spellings of one word are merged, under the commonest."""
        coded = self.columns[at].cast(pa.string()).fill_null("").dictionary_encode()
        spellings, indices = coded.dictionary.to_pylist(), coded.indices.to_numpy()
        keys = [cells.word_key(spelling) for spelling in spellings]
        commonest: dict[str, str] = {}
        for index in np.argsort(-np.bincount(indices), kind="stable").tolist():
            commonest.setdefault(keys[index], spellings[index])
        code = {key: number for number, key in enumerate(sorted(commonest, key=_natural))}
        return Column(self.names[at], np.array([code[key] for key in keys])[indices], [commonest[key] for key in code])

    def numbers(self, at: int) -> Column:
        """Empty cells become NaN. Any other cell that is no finite number is refused."""
        values = self._plain(at)
        if values is None:
            text = self._tidy(at)
            mark, missing = self._mark(at, text), _is_missing(text)
            self._refuse(at, ~missing & ~_matches(text, cells.NUMBER[mark]))
            digits = pc.replace_substring_regex(text, f"^[^0-9{mark}]+|[^0-9e+{mark}-]|-$", "")
            digits = pc.if_else(missing, "nan", pc.replace_substring(digits, mark, "."))
            values = digits.cast(pa.float64()).to_numpy() * np.where(_matches(text, "^[^0-9]*[-(]|-$"), -1, 1)
            values /= np.where(_matches(text, "%"), 100, 1)
        self._refuse(at, np.isinf(values))
        return Column(self.names[at], values)

    def _plain(self, at: int) -> np.ndarray | None:
        """The quick way, for a column of bare numbers that cannot be read as having points between thousands."""
        column = self.columns[at]
        if not pa.types.is_string(column.type):
            return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        with contextlib.suppress(pa.ArrowInvalid):
            values = column.cast(pa.float64()).to_numpy()
            sure = self.decimal != "," and not _matches(column[:100], cells.NUMBER[","]).all()
            if sure or not pc.any(pc.match_substring(column, ".")).as_py():
                return values
        return None

    def _tidy(self, at: int) -> Any:
        """As `cells.tidy`."""
        return pc.replace_substring(pc.utf8_lower(pc.utf8_normalize(self.columns[at], "NFKC")), "\u2212", "-")

    def _mark(self, at: int, text: Any) -> str:
        """The decimal mark that the column shows, or else the one that the file shows."""
        if mark := self.decimal or _shown_mark([text]):
            return mark
        doubtful = _matches(text, "[0-9],[0-9]" if self.separator != ";" else "[0-9][.,][0-9]")
        if mark := self._file_mark if _matches(text, "[0-9][.,][0-9]").any() else ".":
            return mark
        if doubtful.any() and self.separator != ",":
            raise InputError(
                f"{self._cell(at, doubtful)}, which has either decimals or thousands: "
                "name the decimal mark, with --decimal . or --decimal ,"
            )
        return "."

    @cached_property
    def _file_mark(self) -> str | None:
        return _shown_mark([column[:1000] for column in self.columns if pa.types.is_string(column.type)])

    def _refuse(self, at: int, wrong: np.ndarray) -> None:
        if wrong.any():
            raise InputError(f"{self._cell(at, wrong)}, which is not a plain, finite number: {self.remedy}")

    def _cell(self, at: int, which: np.ndarray) -> str:
        row = int(which.argmax())
        cell = str(self.columns[at][row].as_py())[:40]
        return f"{self.source}: line {self.lines[row]}, column {self.names[at]!r} has {cell!r}"


def _matches(text: Any, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(text, pattern).to_numpy(zero_copy_only=False)


def _is_missing(text: Any) -> np.ndarray:
    return pc.is_in(text, pa.array(cells.MISSING)).to_numpy(zero_copy_only=False)


def _shown_mark(columns: list[Any]) -> str | None:
    """The mark under which more cells are numbers."""
    point, comma = (sum(_matches(text, cells.NUMBER[mark]).sum() for text in columns) for mark in ".,")
    return None if point == comma else "." if point > comma else ","


def _natural(word: str) -> tuple[float, str]:
    """Numbers in order of size, and then words."""
    return (float(word) if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", word) else np.inf, word)
