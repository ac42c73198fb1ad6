"""What the coordinator and the islands say to each other: orders before each epoch, and reports after it."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from islands.archipelago import mail, statistics
from islands.evaluation.batch import Batch


class Order(NamedTuple):
    """One island's epoch. Counts run from the start of the run, so an order that is given twice is carried out once."""

    island: int
    epoch: int
    arrivals: np.ndarray
    until_generation: float  # The epoch ends with the generation that reaches either of these.
    until_evals: float
    max_generations: float  # At any of these the island halts, and stays as it is until the limit is raised.
    max_evals: float
    target: float
    outlook: Any = None  # The further evaluations that it may expect, where shares vary.


class Orders(NamedTuple):
    """An `Order` for each of `islands`, in columns. `islands` and `arrivals` are sorted by island."""

    islands: np.ndarray
    epoch: int
    arrivals: np.ndarray
    until_generation: np.ndarray
    until_evals: np.ndarray
    max_generations: float
    max_evals: np.ndarray
    target: float
    outlook: list[float] | None = None  # Over all islands.

    def each(self) -> list[Order]:
        islands, epoch, arrivals, generations, evals, max_generations, max_evals, target, outlook = self
        numbers, targets = islands.tolist(), arrivals[:, mail.TARGET].tolist()
        columns = numbers, generations.tolist(), evals.tolist(), max_evals.tolist()
        return [
            Order(i, epoch, own, nit, nfev, max_generations, most, target, outlook and outlook[i])
            for i, nit, nfev, most in zip(*columns, strict=True)
            for own in [arrivals[bisect_left(targets, i) : bisect_right(targets, i)]]
        ]

    def only(self, chosen: np.ndarray) -> "Orders":
        """Those for the islands that the mask `chosen`, over all islands, marks."""
        rows, arrivals = chosen[self.islands], _chosen(self.arrivals, mail.TARGET, chosen)
        columns = {
            name: getattr(self, name)[rows] for name in ("islands", "until_generation", "until_evals", "max_evals")
        }
        return self._replace(arrivals=arrivals, **columns)


class Report(NamedTuple):
    """What some islands did in an epoch. Each block is sorted by island. The run's log is a list of these too."""

    summaries: np.ndarray
    emigrants: np.ndarray
    exchanged: np.ndarray
    arrived: np.ndarray  # The arrivals' headers, marked as accepted or not.
    improvements: np.ndarray
    evaluations: list[tuple[int, int, Batch]]  # With their epoch and island.
    details: dict[int, Any]  # The constraint values and info of each island's best.
    hypervolume: float = np.nan  # In the log of a run with several objectives, the front's as the epoch ended.

    @property
    def epoch(self) -> int:
        return int(self.summaries.item(0, statistics.EPOCH))

    @property
    def islands(self) -> np.ndarray:
        return self.summaries[:, statistics.ISLAND].astype(np.int64)

    def only(self, chosen: np.ndarray) -> "Report":
        """The part from the islands that the mask `chosen`, over all islands, marks."""
        blocks: Any = [_chosen(block, column, chosen) for block, column in zip(self[:5], OWNERS, strict=True)]
        evaluations = [entry for entry in self.evaluations if chosen[entry[1]]]
        details = {island: each for island, each in self.details.items() if chosen[island]}
        return Report._make([*blocks, evaluations, details, self.hypervolume])

    def store(self) -> dict[str, Any]:
        return self._asdict() | {"evaluations": [(*owner, vars(batch)) for *owner, batch in self.evaluations]}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> "Report":
        evaluations = [(epoch, island, Batch(**batch)) for epoch, island, batch in stored["evaluations"]]
        return cls(**stored)._replace(evaluations=evaluations)


OWNERS = (statistics.ISLAND, mail.SOURCE, mail.SOURCE, mail.TARGET, 1)  # The column that names each block's island.


def merged(reports: Sequence[Report]) -> Report:
    """One report from several, the same in whatever order they came."""
    if len(reports) == 1:
        return reports[0]
    *parts, logged, details, _ = zip(*reports, strict=True)
    blocks: list[Any] = [np.concatenate(part) for part in parts]
    evaluations = [entry for entries in logged for entry in entries]
    if (islands := blocks[0][:, statistics.ISLAND].tolist()) != sorted(islands):
        blocks = [rows[rows[:, column].argsort(kind="stable")] for rows, column in zip(blocks, OWNERS, strict=True)]
        evaluations.sort(key=lambda entry: entry[1])
    return Report._make(
        [*blocks, evaluations, {island: each for part in details for island, each in part.items()}, np.nan]
    )


def _chosen(rows: np.ndarray, column: int, chosen: np.ndarray) -> np.ndarray:
    return rows[chosen[rows[:, column].astype(np.int64)]]
