"""A run's Arrow tables, made from the coordinator's log when they are first read."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from islands.archipelago import ledger, travellers
from islands.archipelago.log import Entry
from islands.problem.cost import values_of, violations_of
from islands.problem.space import Space
from islands.problem.variables import Choice

Columns = dict[str, Any]


class Tables:
    """Rows of closed epochs only grow, so each entry is converted once. `earlier` holds a resumed run's rows."""

    def __init__(self, log: list[Entry], space: Space, sign: float, earlier: dict[str, Any] | None = None) -> None:
        self.log, self.space, self.sign = log, space, sign
        self._earlier = earlier or {}
        self._closed = dict(self._earlier)
        self._converted = dict.fromkeys(NAMES, 0)

    def closed(self, name: str) -> Any:
        """The rows of every epoch that has closed."""
        if name not in self._closed or self._converted[name] < len(self.log):
            self._closed[name] = self._join(self._closed.get(name), name, self.log[self._converted[name] :])
            self._converted[name] = len(self.log)
        return self._closed[name]

    def view(self, open_entries: Sequence[Entry]) -> Callable[[str], Any]:
        """A reader of the tables as they are now, whatever is logged later."""
        length = len(self.log)

        def read(name: str) -> Any:
            if length == len(self.log):
                return self._join(self.closed(name), name, open_entries)
            return self._join(self._earlier.get(name), name, [*self.log[:length], *open_entries])

        return read

    def _join(self, table: Any, name: str, entries: Sequence[Entry]) -> Any:
        import pyarrow as pa

        if table is not None and not entries:
            return table
        rows = pa.table(_COLUMNS[name](self, [getattr(entry, name) for entry in entries]))
        if table is None:
            return rows
        joined = pa.concat_tables([table, rows])
        return joined.combine_chunks() if joined.column(0).num_chunks > 256 else joined

    def _history(self, blocks: list[np.ndarray]) -> Columns:
        rows = _stack(blocks, ledger.HEADER)
        counts = {"epoch": ledger.EPOCH, "island": ledger.ISLAND, "generation": ledger.NIT, "nfev": ledger.NFEV}
        return _whole(rows, counts) | {
            "best": values_of(rows[ledger.HELD], self.sign),
            "violation": violations_of(rows[ledger.HELD]),
            "current": values_of(rows[ledger.CURRENT], self.sign),
            "mean": values_of(rows[ledger.MEAN], self.sign),
            "diversity": rows[ledger.DIVERSITY],
            "separation": rows[ledger.SEPARATION],
            **_whole(rows, {"population": ledger.SIZE, "failures": ledger.FAILURES}),
        }

    def _migrations(self, blocks: list[np.ndarray]) -> Columns:
        rows = _stack(blocks, travellers.HEADER)
        return _whole(rows, {"epoch": travellers.EPOCH, "source": travellers.SOURCE, "target": travellers.TARGET}) | {
            "kind": _text(travellers.KINDS).take(rows[travellers.KIND].astype(np.int64)),
            "value": values_of(rows[travellers.COST], self.sign),
            "violation": violations_of(rows[travellers.COST]),
            "accepted": rows[travellers.ACCEPTED] == 1,
        }

    def _improvements(self, blocks: list[np.ndarray]) -> Columns:
        rows = _stack(blocks, ledger.IMPROVEMENT_COLUMNS)
        scores = {"value": values_of(rows[3], self.sign), "violation": violations_of(rows[3])}
        return _whole(rows, {"epoch": 0, "island": 1, "nfev": 2}) | scores

    def _failures(self, lists: list[list[Any]]) -> Columns:
        failures = [failure for listed in lists for failure in listed]
        rows = _stack([np.r_[epoch, island, genes][None] for epoch, island, genes, _ in failures], 2 + self.space.dim)
        errors = _text([cause for *_, cause in failures])
        return _whole(rows, {"epoch": 0, "island": 1}) | {"error": errors, "x": self._inputs(rows[2:].T)}

    def _evaluations(self, lists: list[list[Any]]) -> Columns:
        kept = [each for listed in lists for each in listed]
        rows = np.concatenate([np.empty((0, 2 + self.space.dim)), *(block for *_, block in kept)])
        owners = np.array([each[:2] for each in kept]).reshape(-1, 2).T.repeat([len(each[2]) for each in kept], axis=1)
        scores = {"value": rows[:, 0], "violation": rows[:, 1], "x": self._inputs(rows[:, 2:])}
        return _whole(owners, {"epoch": 0, "island": 1}) | scores

    def _inputs(self, genes: np.ndarray) -> Any:
        """A list a row or, for a named space, a struct."""
        import pyarrow as pa

        space = self.space
        if not space.names:
            offsets = np.arange(len(genes) + 1) * len(space.variables)
            return pa.LargeListArray.from_arrays(offsets, space.batch(genes).ravel())
        columns = [
            _choices(variable, column) if isinstance(variable, Choice) else column
            for variable, column in zip(space.variables, space.columns(genes), strict=True)
        ]
        return pa.StructArray.from_arrays(columns, space.labels)


_COLUMNS: dict[str, Callable[[Tables, list[Any]], Columns]] = {
    "history": Tables._history,
    "migrations": Tables._migrations,
    "improvements": Tables._improvements,
    "failures": Tables._failures,
    "evaluations": Tables._evaluations,
}
NAMES = tuple(_COLUMNS)


def _stack(blocks: list[np.ndarray], width: int) -> np.ndarray:
    """The blocks' columns, one a row."""
    return np.concatenate([np.empty((0, width)), *blocks]).T.copy()


def _whole(rows: np.ndarray, columns: dict[str, int]) -> Columns:
    return {name: rows[column].astype(np.int64) for name, column in columns.items()}


def _text(values: Sequence[str]) -> Any:
    import pyarrow as pa

    return pa.array([value.encode(errors="backslashreplace") for value in values], pa.string())


def _choices(variable: Choice, column: np.ndarray) -> Any:
    """Numbers stay numbers where every choice is one. Anything else is printed."""
    if {type(value) for value in variable.values} in ({bool}, {int}, {float}, {int, float}):
        return column.astype(np.array(variable.values).dtype)
    return _text([str(value) for value in column])
