"""From a file or a known set's name to examples: which column is the label, and which are inputs."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from islands.errors import InputError, check_name
from islands.neural import datasets
from islands.tables import cells
from islands.tables.columns import Column, Examples, Origin
from islands.tables.heading import Familiar
from islands.tables.reading import Reading, parse_table, read_bytes
from islands.tables.table import Table

Source = str | os.PathLike[str]

MOST_CLASSES = 200
MOST_NUMBERED_CLASSES = 20  # A label with more whole numbers than this is a quantity, unless the user says otherwise.
FEWEST_COUNTED = 10  # Fewer rows than this may hold 1, 2, 3, ... by chance.
LABEL_NAMES = ("label", "class", "target")
NO_LABEL = ("", "?", "n/a", "#n/a", "nan", "null", "<na>")  # "-" and "NA" are classes in some tables.
_ROW_NUMBER = re.compile(r"|#|id|index|no\.?|row(id|names?|number)?|unnamed:0")


def load_table(
    source: Source,
    reading: Reading | None = None,
    data_folder: Source | None = None,
    familiar: Familiar | None = None,
    recognise: bool = True,
) -> Table:
    """A file wins over a known set of the same name. With `recognise`, UCI's own file is read as its known set."""
    path = Path(source).expanduser()
    if not path.is_file() and isinstance(source, str) and re.fullmatch(r"[\w-]+", source):
        name = source.lower().replace("_", "-")
        if name in datasets.KNOWN or not path.exists():
            check_name("file or data set", name, datasets.KNOWN)
            return datasets.known_table(name, datasets.fetch(name, data_folder))
    data = read_bytes(path)
    if recognise and (found := datasets.recognise(data)):
        return datasets.known_table(found, data)
    return parse_table(data, str(source), reading or Reading(), familiar or Familiar())


def load_examples(
    data: Source,
    label: str | int | None = None,
    task: str | None = None,
    ignore: Sequence[str | int] | str | int = (),
    text: Sequence[str | int] | str | int = (),
    reading: Reading | None = None,
    data_folder: Source | None = None,
) -> Examples:
    """Read a file, or a known set by name.

    `label` is a column's name or position; left out, it is the column named label, class or target, or else the last.
    `task` is "classification" or "regression"; left out, it follows from the labels.
    `ignore` lists columns to leave out, and `text` columns whose numbers are codes.
    """
    table = load_table(data, reading, data_folder, recognise=label is None)
    if len(table.names) < 2:
        raise InputError(f"{table.source} has only one column: if it should have more, name the --separator")
    ignored, worded = _positions(table, ignore), _positions(table, text)
    at = _default_label(table, ignored) if label is None else table.position(label, "label column")
    target = _label(table, at, "classification" if task is None and at in worded else task)
    rows = labelled_rows(table, target)

    inputs = {}
    others = [other for other in range(len(table.names)) if other != at and other not in ignored]
    for other in others:
        name, column = table.names[other], table.words(other) if other in worded else table.column(other)
        counts = len(others) > 1 and _counts_rows(column, target, other == others[0], table.has_header)
        if reason := None if other in worded else "numbers the rows" if counts else _useless(table, column):
            table.notes.append(f"left out column {name or other!r}, which {reason}")
        else:
            inputs[table.position(name)] = column  # Two columns of one name are refused here.
    if not inputs:
        raise InputError(f"{table.source} has no column to learn from: {'; '.join(table.notes) or 'all are ignored'}")
    origin = Origin(table.names, table.has_header, [*inputs, at])
    examples = Examples(list(inputs.values()), target, origin, tuple(table.notes))
    if len(rows) < examples.n_rows:
        examples = examples.take(rows)._replace(label=_without_blanks(target.take(rows)))
    _check_label(table.source, examples.label)
    return examples


def labelled_rows(table: Table, label: Column) -> np.ndarray:
    if label.words is None:
        missing = np.isnan(label.values)
    else:
        numbered = not any(map(cells.is_word, label.words)) and any(map(cells.is_number, label.words))
        blanks = cells.MISSING if numbered else NO_LABEL
        missing = np.array([cells.tidy(word) in blanks for word in label.words])[label.values]
    if missing.all():
        raise InputError(f"{table.source}: the label column {label.name!r} is empty")
    if missing.any():
        table.notes.append(
            f"rows with no label are not counted: {missing.sum():,}, from line {table.lines[missing.argmax()]}"
        )
    return np.flatnonzero(~missing)


def _positions(table: Table, columns: Sequence[str | int] | str | int) -> set[int]:
    return {table.position(column) for column in ([columns] if isinstance(columns, str | int) else columns)}


def _without_blanks(label: Column) -> Column:
    if label.words is None:
        return label
    used, codes = np.unique(label.values, return_inverse=True)
    return Column(label.name, codes, [label.words[code] for code in used])


def _default_label(table: Table, ignored: set[int]) -> int:
    left = [at for at in range(len(table.names)) if at not in ignored] or [-1]
    named = [at for at in left if cells.name_key(table.names[at]) in LABEL_NAMES]
    if len(named) == 1:
        return named[0]
    table.notes.append(f"took the last column, {table.names[left[-1]]!r}, as the label: --label names another")
    return left[-1]


def _label(table: Table, at: int, task: str | None) -> Column:
    if task is not None:
        check_name("task", task, ["classification", "regression"])
        return table.numbers(at) if task == "regression" else table.words(at)
    column = table.column(at)
    if column.words is not None:
        return column
    distinct = np.unique(column.values[~np.isnan(column.values)])
    coded = len(distinct) <= min(MOST_NUMBERED_CLASSES, max(2, len(column.values) / 2)) and not (distinct % 1).any()
    return table.words(at) if coded else column


def _counts_rows(column: Column, label: Column, first: bool, named: bool) -> bool:
    """Whether its values show it to number the rows, which gives away the labels of a file that was sorted by them.

    A first column may have been shuffled, or have lost rows. In a regression, a count with a name may be a time.
    """
    values = column.values
    if column.words is not None or len(values) < FEWEST_COUNTED or (values % 1).any():
        return False
    from_one = values.min() in (0, 1)
    if label.words is None and (named or not from_one):
        return False
    steps = np.diff(np.sort(values) if first else values)
    return bool(steps.min() > 0 and np.median(steps) == 1 and (first or from_one))


def _useless(table: Table, column: Column) -> str | None:
    n = len(column.values)
    if column.words is None and np.isnan(column.values).all():
        return "is empty"
    if table.has_header and _ROW_NUMBER.fullmatch(cells.name_key(column.name)):
        whole = column.words is not None or not (column.values % 1).any()
        if whole and len(np.unique(column.values)) == n:
            return "numbers the rows"
    if column.words is not None and len(column.words) > max(20, n / 2):
        return f"has a different text in most rows, such as {column.words[column.values[0]][:30]!r}"
    return None


def _check_label(source: str, label: Column) -> None:
    distinct = np.unique(label.values)
    if len(distinct) < 2:
        only = f"a single class, {label.words[distinct[0]]!r}" if label.words else f"a single value, {distinct[0]:g}"
        raise InputError(f"{source}: the label column {label.name!r} has {only}, so there is nothing to learn")
    if label.words and len(distinct) > MOST_CLASSES:
        raise InputError(
            f"{source}: the label column {label.name!r} has {len(distinct):,} classes, but the limit is {MOST_CLASSES}"
        )
