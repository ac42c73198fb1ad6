"""Convergence, read from a run's tables: each island's best, each link's traffic, and each new overall best.

Evaluations have one repeatable order across islands. Epoch follows epoch. Within one, the islands take turns,
an evaluation at a time, and one that has finished drops out.
"""

from typing import Any, NamedTuple

import numpy as np

from islands.archipelago.mail import KINDS
from islands.evaluation import ranking

Columns = dict[str, np.ndarray]


class Course(NamedTuple):
    """The evaluations that beat all before them. `evaluation` counts from 1, over the whole run."""

    evaluation: np.ndarray
    epoch: np.ndarray
    island: np.ndarray
    value: np.ndarray
    violation: np.ndarray


def columns_of(table: Any) -> Columns:
    return {name: column.to_numpy() for name, column in zip(table.column_names, table.columns, strict=True)}


def arrays_of(result: Any, table: str) -> Columns:
    """A table of a run that was neither loaded nor resumed, without the cost of Arrow. Kinds are places in KINDS."""
    return result._read(table, as_arrays=True)


def costs_of(rows: Columns, column: str, sign: float) -> np.ndarray:
    """Numbers that order the rows as the search does: lower is better, and the infeasible come last."""
    return ranking.costs_of(np.array(rows[column], dtype=float), np.array(rows["violation"], dtype=float), sign)


def places_of(history: Columns, epochs: np.ndarray) -> np.ndarray:
    """Each epoch's place among those in the history. It is the epoch itself, until a very long run's is thinned."""
    logged = np.flatnonzero(np.bincount(history["epoch"]))
    return np.minimum(logged.searchsorted(epochs), max(len(logged) - 1, 0))


def by_epoch(history: Columns, values: np.ndarray, missing: float = np.nan) -> np.ndarray:
    """A column of the history as a matrix of shape (epochs, islands)."""
    places = places_of(history, history["epoch"])
    grid = np.full((places.max(initial=0) + 1, history["island"].max(initial=0) + 1), missing)
    grid[places, history["island"]] = values
    return grid


def spent_by_epoch(history: Columns) -> np.ndarray:
    """Each island's evaluations up to the end of each epoch."""
    return np.maximum.accumulate(by_epoch(history, history["nfev"], 0))


def held_by_epoch(history: Columns, sign: float) -> np.ndarray:
    """The cost of each island's best at the end of each epoch, arrivals included."""
    return np.minimum.accumulate(by_epoch(history, costs_of(history, "best", sign), np.inf))


def links_of(migrations: Any, history: Columns, held: np.ndarray, sign: float) -> Columns:
    """The traffic of each kind on each link. An arrival improved if it was accepted, and beat all its island held."""
    kinds = migrations["kind"].combine_chunks().dictionary_encode()
    kind = np.array([KINDS.index(name) for name in kinds.dictionary.to_pylist()], int)[kinds.indices.to_numpy()]
    return traffic_of(columns_of(migrations.drop_columns("kind")) | {"kind": kind}, history, held, sign)


def traffic_of(rows: Columns, history: Columns, held: np.ndarray, sign: float) -> Columns:
    """As `links_of`, from the migrations as arrays."""
    kind, n = rows["kind"], held.shape[1]
    improved = rows["accepted"] & (
        costs_of(rows, "value", sign) < held[places_of(history, rows["epoch"]) - 1, rows["target"]]
    )
    links, link, sent = np.unique((kind * n + rows["source"]) * n + rows["target"], False, True, True)
    counts = {"accepted": np.bincount(link, rows["accepted"]), "improved": np.bincount(link, improved)}
    return {"kind": links // n**2, "source": links // n % n, "target": links % n, "sent": sent} | counts


def course_of(history: Columns, improvements: Columns, sign: float) -> Course:
    after = spent_by_epoch(history)
    before = np.vstack([np.zeros_like(after[:1]), after[:-1]])
    epoch, island, n_islands = places_of(history, improvements["epoch"]), improvements["island"], after.shape[1]
    turn = improvements["nfev"] - before[epoch, island]
    order = np.argsort((epoch * (turn.max(initial=0) + 1) + turn) * n_islands + island)
    costs = costs_of(improvements, "value", sign)[order]
    rows = order[costs < np.minimum.accumulate(np.append(np.inf, costs))[:-1]]

    epoch, island = epoch[rows], island[rows]
    turns_had = turn[rows, None] - (np.arange(n_islands) > island[:, None])
    evaluation = before.sum(axis=1)[epoch] + np.minimum((after - before)[epoch], turns_had).sum(axis=1)
    value, violation = improvements["value"][rows], improvements["violation"][rows]
    return Course(evaluation.astype(np.int64), improvements["epoch"][rows], island, value, violation)
