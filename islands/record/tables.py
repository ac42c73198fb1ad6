"""A run's Arrow tables, made from the coordinator's log when they are first read."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from islands.archipelago import mail, statistics
from islands.archipelago.messages import Report
from islands.evaluation.batch import Batch
from islands.evaluation.goals import Goals
from islands.evaluation.ranking import values_of, violations_of
from islands.record.info import info_column, joined_info
from islands.space.columns import column_of, text_column
from islands.space.space import Space

Columns = dict[str, Any]
Logged = list[tuple[int, int, Batch]]


class Tables:
    """Rows of closed epochs only grow, so each entry is converted once. `earlier` holds a resumed run's rows."""

    def __init__(
        self,
        log: list[Report],
        space: Space,
        sign: float,
        keep: bool = False,
        earlier: Any = None,
        goals: Goals | None = None,
    ) -> None:
        self.log, self.space, self.sign, self.keep, self.goals = log, space, sign, keep, goals
        self._earlier = earlier or {}
        self._closed = dict(self._earlier)
        self._converted = dict.fromkeys(NAMES, 0)

    def closed(self, name: str) -> Any:
        """The rows of every epoch that has closed."""
        if name not in self._closed or self._converted[name] < len(self.log):
            self._closed[name] = self._join(self._closed.get(name), name, self.log[self._converted[name] :])
            self._converted[name] = len(self.log)
        return self._closed[name]

    def view(self, open_entries: Sequence[Report]) -> Callable[[str, bool], Any]:
        """A reader of the tables as they are now, whatever is logged later. Arrays lack rows from before a resume."""
        length = len(self.log)

        def read(name: str, as_arrays: bool) -> Any:
            if as_arrays:
                return _COLUMNS[name](self, [*self.log[:length], *open_entries])
            if length == len(self.log):
                return self._join(self.closed(name), name, open_entries)
            return self._join(self._earlier.get(name), name, [*self.log[:length], *open_entries])

        return read

    def _join(self, table: Any, name: str, entries: Sequence[Report]) -> Any:
        import pyarrow as pa

        if table is not None and not entries:
            return table
        if "kind" in (columns := _COLUMNS[name](self, entries)):
            columns["kind"] = text_column(mail.KINDS).take(columns["kind"])
        rows = pa.table(columns)
        return rows if table is None else joined(table, rows)

    def _history(self, entries: Sequence[Report]) -> Columns:
        rows = _stack([entry.summaries for entry in entries], statistics.HEADER)
        counts = {
            "epoch": statistics.EPOCH,
            "island": statistics.ISLAND,
            "generation": statistics.NIT,
            "nfev": statistics.NFEV,
        }
        return _whole(rows, counts) | {
            "best": values_of(rows[statistics.HELD], self.sign),
            "violation": violations_of(rows[statistics.HELD]),
            "current": values_of(rows[statistics.CURRENT], self.sign),
            "mean": values_of(rows[statistics.MEAN], self.sign),
            "diversity": rows[statistics.DIVERSITY],
            "separation": rows[statistics.SEPARATION],
            **_whole(rows, {"population": statistics.SIZE, "failures": statistics.FAILURES}),
            **({"hypervolume": _hypervolumes(entries)} if self.goals else {}),
        }

    def _migrations(self, entries: Sequence[Report]) -> Columns:
        rows = _stack([entry.arrived for entry in entries], mail.HEADER)
        return _whole(rows, {"epoch": mail.EPOCH, "source": mail.SOURCE, "target": mail.TARGET}) | {
            "kind": rows[mail.KIND].astype(np.int64),
            "value": values_of(rows[mail.COST], self.sign),
            "violation": violations_of(rows[mail.COST]),
            "accepted": rows[mail.ACCEPTED] == 1,
        }

    def _improvements(self, entries: Sequence[Report]) -> Columns:
        rows = _stack([entry.improvements for entry in entries], statistics.IMPROVEMENT_COLUMNS)
        scores = {"value": values_of(rows[3], self.sign), "violation": violations_of(rows[3])}
        return _whole(rows, {"epoch": 0, "island": 1, "nfev": 2}) | scores

    def _failures(self, entries: Sequence[Report]) -> Columns:
        logged = [each for entry in entries for each in entry.evaluations if each[2].failures]
        failed = [(epoch, island, batch.take(np.array(sorted(batch.failures)))) for epoch, island, batch in logged]
        errors = text_column([cause for *_, batch in failed for cause in batch.failures.values()])
        return _owners(failed) | {"error": errors, "x": self._inputs(failed)}

    def _evaluations(self, entries: Sequence[Report]) -> Columns:
        kept = [each for entry in entries if self.keep for each in entry.evaluations]
        batch = Batch.joined([Batch.of(np.empty((0, self.space.dim))), *(batch for *_, batch in kept)])
        scores = (self.goals.columns(batch) if self.goals else {"value": batch.values}) | {
            "violation": batch.violations
        }
        return _owners(kept) | scores | {"x": column_of(self.space, batch.genes)} | _details(batch)

    def _inputs(self, logged: Logged) -> Any:
        genes = np.concatenate([np.empty((0, self.space.dim)), *(batch.genes for *_, batch in logged)])
        return column_of(self.space, genes)


_COLUMNS: dict[str, Callable[[Tables, Sequence[Report]], Columns]] = {
    "history": Tables._history,
    "migrations": Tables._migrations,
    "improvements": Tables._improvements,
    "failures": Tables._failures,
    "evaluations": Tables._evaluations,
}
NAMES = tuple(_COLUMNS)
STANDINGS = ("alternatives",)
"""The tables that are snapshots, and are written whole each time. Those in NAMES only grow."""


def joined(first: Any, second: Any) -> Any:
    """Two parts of a table, end to end. Rows from an older format have nulls in the columns that it lacked."""
    import pyarrow as pa

    if "info" in second.column_names:
        earlier = first["info"] if "info" in first.column_names else pa.nulls(len(first))
        if earlier.type != second["info"].type:
            info = joined_info(earlier, second["info"])
            first, second = _with_info(first, info[: len(first)]), _with_info(second, info[len(first) :])
    table = pa.concat_tables([first, second], promote_options="default").select(second.column_names)
    return table.combine_chunks() if table.column(0).num_chunks > 256 else table


def _hypervolumes(entries: Sequence[Report]) -> np.ndarray:
    return np.array([entry.hypervolume for entry in entries for _ in range(len(entry.summaries))], dtype=float)


def _with_info(table: Any, info: Any) -> Any:
    return table.select([name for name in table.column_names if name != "info"]).append_column("info", info)


def _details(batch: Batch) -> Columns:
    """Each row's constraint values, up to the last that it got, and its info."""
    import pyarrow as pa

    excess = batch.constraints
    given = np.logical_or.accumulate(~np.isnan(excess[:, ::-1]), axis=1)[:, ::-1]
    constraints = pa.LargeListArray.from_arrays(np.append(0, given.sum(axis=1).cumsum()), excess[given])
    info = info_column([batch.info.get(row, {}) for row in range(len(batch))]) if batch.info else pa.nulls(len(batch))
    return {"constraints": constraints, "info": info}


def _stack(blocks: list[np.ndarray], width: int) -> np.ndarray:
    """The blocks' columns, one a row."""
    return np.concatenate([np.empty((0, width)), *blocks]).T.copy()


def _whole(rows: np.ndarray, columns: dict[str, int]) -> Columns:
    return {name: rows[column].astype(np.int64) for name, column in columns.items()}


def _owners(logged: Logged) -> Columns:
    owners = np.array([each[:2] for each in logged]).reshape(-1, 2).T
    return _whole(owners.repeat([len(batch) for *_, batch in logged], axis=1), {"epoch": 0, "island": 1})


def alternatives_table(space: Space, sign: float, genes: np.ndarray, costs: np.ndarray, finders: np.ndarray) -> Any:
    import pyarrow as pa

    scores = {"x": column_of(space, genes), "value": values_of(costs, sign), "violation": violations_of(costs)}
    return pa.table(scores | {"island": finders[:, 0].astype(np.int64), "bred": finders[:, 1] == 1})
