"""Results from before the run: read from a table or an earlier run, and stored with this one."""

import math
import os
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from islands.config import literals
from islands.errors import InputError
from islands.evaluation import pareto
from islands.evaluation.batch import Batch
from islands.evaluation.constraints import margins_of
from islands.evaluation.evaluations import Known
from islands.evaluation.objective import Objective
from islands.evaluation.ranking import costs_of
from islands.evaluation.screening import checked
from islands.record import files, packing
from islands.record.folder import Folder
from islands.record.result import Result
from islands.space.space import Space
from islands.tables.candidates import familiar_from, points_in
from islands.tables.sources import Source

FILE = "known.bin"
MOST_ROWS = 20_000  # Of more, the best are taken.
FEWEST_STARTS, MOST_STARTS = 16, 100
CONSTRAINT = re.compile(r"(constraints?|g|c)[\s_.\[]*\d+\]?|constraint([\s_.].*)?|g", re.IGNORECASE)


def read(given: Any, objective: Objective, sign: float) -> Known:
    """The rows that can be used, best first. The others are reported."""
    if isinstance(given, str | os.PathLike) and Path(given).expanduser().is_dir():
        given = Folder(given).load()
    if isinstance(given, Result):
        tables = [given.evaluations, given.front if given.goals else given.alternatives]
        parts = [_rows(Source(table, "the known run"), objective, sign) for table in tables if len(table)]
    else:
        familiar = familiar_from(objective.space, objective.goals.names if objective.goals else ["value"])
        source = Source(given, "known", familiar)
        parts = [_rows(source, objective, sign)] if len(source.lines) else []
    batch = Batch.joined([Batch.of(np.empty((0, objective.space.dim))), *(part.batch for part in parts)])
    firsts = {genes.tobytes(): row for row, genes in reversed([*enumerate(objective.space.canonical(batch.genes))])}
    batch = batch.take(np.array(sorted(firsts.values()), dtype=np.int64))
    order = costs_of(batch.values, batch.violations, sign).argsort(kind="stable")
    return Known(batch.take(order), min((part.constraints for part in parts), default=math.inf))


def starts_of(known: Batch, objective: Objective) -> np.ndarray:
    """The genes that join the first populations: the best few, then others at geometrically spaced ranks."""
    count, goals = min(max(FEWEST_STARTS, 2 * objective.space.dim), MOST_STARTS), objective.goals
    if goals and len(feasible := np.flatnonzero(known.violations == 0)):
        costs = (goals.values_in(known) * goals.signs)[feasible]
        front = np.arange(len(costs))[pareto.nondominated(costs)]
        if len(front) > MOST_STARTS:
            front = front[pareto.representatives(pareto.normalised(costs[front]), MOST_STARTS)]
        return known.genes[feasible[front]]
    if len(known) <= 2 * count:
        return known.genes[:count]
    return known.genes[np.arange(count) + np.geomspace(1, len(known) // 2 - count + 1, count).astype(int) - 1]


def save(known: Known, space: Space, folder: Path) -> None:
    exact = [[slot, *map(float, pair)] for slot, pairs in space.exact.items() for pair in pairs.items()]
    with files.atomic(folder / FILE) as file:
        file.writelines(packing.pack({"rows": vars(known.batch), "constraints": known.constraints, "exact": exact}))


def load(space: Space, folder: Path) -> Known:
    try:
        stored = packing.unpack((folder / FILE).read_bytes())
    except (OSError, packing.Damaged) as error:
        raise InputError(f"the known results in {folder / FILE} are damaged: {error}") from None
    for slot, gene, value in stored["exact"]:
        space.exact.setdefault(slot, {})[gene] = value
    return Known(Batch(**stored["rows"]), stored["constraints"])


def _rows(source: Source, objective: Objective, sign: float) -> Known:
    space, goals = objective.space, objective.goals
    names = goals.names if goals else ("value",)
    places = [_place(source, name, number - len(names)) for number, name in enumerate(names)]
    taken = {source.find(label) for label in space.labels} | {*places}
    columns = [at for at, name in enumerate(source.names) if at not in taken and CONSTRAINT.fullmatch(name)]
    listed, summed = (None if (at := source.find(name)) in taken else at for name in ("constraints", "violation"))
    points = points_in(source, space, [*places, *columns, *(at for at in (listed, summed) if at is not None)])

    batch, values = Batch.of(np.zeros((len(points), space.dim))), np.array([source.numbers(at) for at in places]).T
    if goals:
        goals.enter(batch, slice(None), values)
    else:
        batch.values[:] = values[:, 0]
    excess = np.array([source.numbers(at) for at in columns]).reshape(-1, len(points)).T
    excess = excess if listed is None else _matrix(source, listed)
    stated = np.zeros(len(points)) if summed is None else np.nan_to_num(source.numbers(summed))
    batch.violations[:] = np.maximum(np.nansum(np.maximum(excess, 0), axis=1), stated)

    rows, left_out = costs_of(batch.values, batch.violations, sign).argsort(kind="stable"), {}
    for row in rows[:MOST_ROWS].tolist():
        try:
            batch.genes[row] = space.encode(points[row], "known")
        except InputError as error:
            left_out[row] = str(error).removeprefix("known: ")
        else:
            if not (np.isfinite(batch.values[row]) or batch.violations[row] > 0):
                left_out[row] = "it has no finite value"
    _report(source, left_out, len(rows) - MOST_ROWS)
    rows = np.setdiff1d(rows[:MOST_ROWS], np.array([*left_out], dtype=np.int64))
    batch = batch.take(rows)
    batch.scored[:] = batch.free[:] = True
    _constrain(batch, excess[rows], stated[rows], objective)
    return Known(batch, batch.margins.shape[1] if summed is None else math.inf)


def _place(source: Source, name: str, last: int) -> int:
    """A table with no header ends with its values."""
    if not source.table.has_header:
        return len(source.names) + last
    if (at := source.find(name)) is None:
        raise InputError(f"{source.name} has no column {name!r} for the results: it has {', '.join(source.names)}")
    return at


def _matrix(source: Source, at: int) -> np.ndarray:
    """A column of lists, as a matrix that NaN fills out."""
    cells = source.cells(at)
    if not any(cell.startswith("[") if isinstance(cell, str) else np.ndim(cell) for cell in cells):
        return source.numbers(at)[:, None]
    try:
        lists = [literals.data(cell or "[]") if isinstance(cell, str) else cell for cell in cells]
        rows = [np.array([] if each is None else each, dtype=float).ravel() for each in lists]
    except ValueError:
        raise InputError(f"{source.name}: column {source.names[at]!r} must hold lists of numbers") from None
    width = max(map(len, rows))
    return np.array([np.pad(row, (0, width - len(row)), constant_values=np.nan) for row in rows])


def _constrain(batch: Batch, excess: np.ndarray, stated: np.ndarray, objective: Objective) -> None:
    """The constraint functions are called afresh. Columns that do not repeat their values are the `Outcome`'s."""
    own = checked(objective, batch.genes)
    own.violations[[*own.failures]], measured = np.nan, own.constraints
    first = abs(excess[:, : measured.shape[1]])
    if first.shape == measured.shape and not (abs(first - abs(measured)) > 0.01 * (1 + first)).any():
        excess = excess[:, measured.shape[1] :]
    margins = [each for each in (own.margins, margins_of(excess, -np.inf, 0.0)) if each.size]
    if margins:
        batch.set_margins(slice(None), np.concatenate(margins, axis=1))
    violations = own.violations + np.nansum(np.maximum(excess, 0), axis=1)
    batch.violations[:] = np.where(violations == 0, stated, violations)


def _report(source: Source, left_out: dict[int, str], too_many: int) -> None:
    if left_out:
        rows, unit = sorted(left_out), source.unit
        shown = "; ".join(f"{unit} {source.lines[row]}: {left_out[row]}" for row in rows[:5])
        more = f"; and {len(rows) - 5:,} more" if len(rows) > 5 else ""
        count = f"{len(rows):,} of its {len(source.lines):,} rows"
        warnings.warn(
            f"{source.name}: left out {count}, as outside the bounds or incomplete ({shown}{more})", stacklevel=2
        )
    if too_many > 0:
        warnings.warn(f"{source.name}: only its best {MOST_ROWS:,} rows are used", stacklevel=2)
