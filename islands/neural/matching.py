"""Reading a further table for a trained network: finding each of its inputs, by name or else by position."""

import difflib
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from islands.errors import InputError
from islands.neural import datasets
from islands.neural.examples import Source, labelled_rows, load_table
from islands.neural.scaling import Scaling, Words
from islands.tables import cells
from islands.tables.columns import Column, Origin
from islands.tables.heading import Familiar
from islands.tables.reading import Reading
from islands.tables.table import Table


class Expecting(Protocol):
    @property
    def inputs(self) -> list[Scaling]: ...
    @property
    def label(self) -> Scaling: ...
    @property
    def origin(self) -> Origin: ...


@dataclass
class Matched:
    table: Table
    inputs: list[Column]
    label: Scaling
    label_at: int | None

    @cached_property
    def labelled(self) -> tuple[Column, np.ndarray]:
        """The table's own labels, and which rows have one."""
        if self.label_at is None:
            raise InputError(f"{self.table.source} has no label column {self.label.name!r}")
        label = _read(self.table, self.label_at, self.label)
        return label, labelled_rows(self.table, label)


def load_for(expecting: Expecting, data: Source, reading: Reading, data_folder: Source | None = None) -> Matched:
    origin = expecting.origin
    worded = [each for each in (*expecting.inputs, expecting.label) if isinstance(each, Words)]
    familiar = Familiar(
        {cells.name_key(name) for name in origin.names if name and origin.has_header},
        {cells.word_key(word) for each in worded for word in each.words},
    )
    of_known_set = any(origin.names == each.columns.split() for each in datasets.KNOWN.values())
    table = load_table(data, reading, data_folder, familiar, recognise=of_known_set)
    *positions, label_at = (_by_name if table.has_header and origin.has_header else _by_position)(table, origin)
    pairs = zip(positions, expecting.inputs, strict=True)
    inputs = [_read(table, at, scaling) for at, scaling in pairs if at is not None]
    for column, scaling in zip(inputs, expecting.inputs, strict=True):
        _note_surprises(table, column, scaling)
    return Matched(table, inputs, expecting.label, label_at)


def _read(table: Table, at: int, scaling: Scaling) -> Column:
    return table.words(at) if isinstance(scaling, Words) else table.numbers(at)


def _by_name(table: Table, origin: Origin) -> list[int | None]:
    found = [table.find(origin.names[at]) for at in origin.positions]
    if absent := [origin.names[at] for at, place in zip(origin.positions[:-1], found, strict=False) if place is None]:
        spare = [name for name in table.names if name not in origin.names]
        nearest = difflib.get_close_matches(absent[0], spare, n=1)
        more = f" and {len(absent) - 1} more" if len(absent) > 1 else ""
        hint = f": is it {nearest[0]!r}?" if nearest else ""
        raise InputError(f"{table.source} lacks the model's column {absent[0]!r}{more}{hint}")
    return found


def _by_position(table: Table, origin: Origin) -> list[int | None]:
    """The table has all the training file's columns, or all but the label, or only the model's inputs."""
    *inputs, label = origin.positions
    width, full = len(table.names), len(origin.names)
    if origin.has_header or table.has_header:
        table.notes.append(
            f"matched columns by position, since {'this' if origin.has_header else 'the training'} file has no header"
        )
    if width == full:
        return [*inputs, label]
    if width == full - 1:
        return [*(at - (at > label) for at in inputs), None]
    if width == len(inputs):
        return [*range(width), None]
    raise InputError(f"{table.source} has {width} columns, but the model needs {full - 1}, or {full} with the label")


def _note_surprises(table: Table, column: Column, scaling: Scaling) -> None:
    """Add a note for cells that are unlike any in training."""
    if isinstance(scaling, Words):
        blank = np.array([cells.is_missing(word) for word in column.words or []])[column.values]
        odd, what = (scaling.codes(column) < 0) & ~blank, "words that training did not have"
        blank &= blank.all()
    else:
        blank = np.isnan(column.values) & (not scaling.flags_empty)
        odd = np.abs(column.values / scaling.scale - scaling.centre / scaling.scale) > 100
        what = "numbers over 100 standard deviations from the training mean"
    for rows, kind in ((odd, what), (blank, "empty cells")):
        if rows.any():
            table.notes.append(
                f"column {column.name!r} has {kind}: {rows.sum():,}, from line {table.lines[rows.argmax()]}"
            )
