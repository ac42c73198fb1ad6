"""Candidates as an Arrow column."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from islands.space.space import Space
from islands.space.variables import Choice


def column_of(space: Space, genes: np.ndarray) -> Any:
    """A list a row or, for a named space, a struct."""
    import pyarrow as pa

    if not space.names:
        offsets = np.arange(len(genes) + 1) * len(space.variables)
        return pa.LargeListArray.from_arrays(offsets, space.batch(genes).ravel())
    columns = [
        _choices(variable, column) if isinstance(variable, Choice) else column
        for variable, column in zip(space.variables, space.columns(genes), strict=True)
    ]
    return pa.StructArray.from_arrays(columns, space.labels)


def text_column(values: Sequence[str]) -> Any:
    import pyarrow as pa

    return pa.array([value.encode(errors="backslashreplace") for value in values], pa.string())


def _choices(variable: Choice, column: np.ndarray) -> Any:
    """Numbers stay numbers where every choice is one. Anything else is printed."""
    if {type(value) for value in variable.values} in ({bool}, {int}, {float}, {int, float}):
        return column.astype(np.array(variable.values).dtype)
    return text_column([str(value) for value in column])
