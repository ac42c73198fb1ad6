"""Candidates as an Arrow column."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from islands.space.choices import Choice, array_of
from islands.space.space import Space
from islands.space.variables import Variable


def column_of(space: Space, genes: np.ndarray) -> Any:
    """A list a row or, for a named space, a struct, in which inactive variables are null."""
    import pyarrow as pa

    if not space.names:
        return _arrow(space.variables[0], space.batch(genes))
    parts = defaultdict(list)
    for field, values, active in space.decoded(genes):
        parts[field.name].append((_arrow(field.variable, values), active))
    return pa.StructArray.from_arrays([_merged(each, len(genes)) for each in parts.values()], space.labels)


def text_column(values: Sequence[str]) -> Any:
    import pyarrow as pa

    return pa.array([value.encode(errors="backslashreplace") for value in values], pa.string())


def _arrow(variable: Variable, values: np.ndarray) -> Any:
    """Numbers stay numbers where every choice is one. Anything else is printed."""
    import pyarrow as pa

    if values.ndim == 2:
        offsets = np.arange(len(values) + 1) * values.shape[1]
        return pa.LargeListArray.from_arrays(offsets, _arrow(variable, values.ravel()))
    if values.dtype == object and isinstance(variable, Choice):
        values = values.astype(array_of(variable.values).dtype)
    return text_column([str(value) for value in values]) if values.dtype == object else pa.array(values)


def _merged(parts: list[tuple[Any, np.ndarray]], rows: int) -> Any:
    """One column for the variables of one name, from whichever is active. If their types differ, it is text."""
    import pyarrow as pa

    columns, types = [column for column, _ in parts], {column.type for column, _ in parts}
    if types == {pa.int64(), pa.float64()}:
        columns = [column.cast(pa.float64()) for column in columns]
    elif len(types) > 1:
        columns = [text_column([str(value) for value in column.to_pylist()]) for column in columns]
    active = np.concatenate([active for _, active in parts]).reshape(len(parts), rows)
    return pa.concat_arrays(columns).take(pa.array(active.argmax(0) * rows + np.arange(rows), mask=~active.any(0)))
