"""Examples to learn from, as columns of numbers and of words."""

from typing import NamedTuple

import numpy as np


class Column(NamedTuple):
    name: str
    values: np.ndarray
    """Numbers, with NaN for an empty cell, or indices into `words`."""
    words: list[str] | None = None

    def take(self, rows: np.ndarray | slice) -> "Column":
        return self._replace(values=self.values[rows])


class Origin(NamedTuple):
    """How the training file was laid out, so that a file with no header can be matched to it."""

    names: list[str]
    has_header: bool
    positions: list[int]
    """Each input's column, and last the label's."""


class Examples(NamedTuple):
    """Words in `label` make it a classification, and numbers a regression."""

    inputs: list[Column]
    label: Column
    origin: Origin
    notes: tuple[str, ...] = ()

    @property
    def n_rows(self) -> int:
        return len(self.label.values)

    def take(self, rows: np.ndarray) -> "Examples":
        return self._replace(inputs=[column.take(rows) for column in self.inputs], label=self.label.take(rows))
