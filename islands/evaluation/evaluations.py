"""The evaluations that a run's islands share. They are the cache, and the data that models learn from."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from islands.errors import InputError
from islands.evaluation.batch import Batch
from islands.evaluation.screening import Screen
from islands.evaluation.unvisited import MOST_LISTED, Unvisited
from islands.space.space import Space

MOST_GENES = MOST_LISTED  # Past these, evaluations are no longer remembered.
IDLE_GENERATIONS = 10  # After so many in a row that need no call, an island is given new candidates:
REPLACED = 0.25  # this share of its batch.
MOST_REFUSED = 30_000  # Candidates in a row, after which the run gives up,
NEARER = 0.99  # unless the least violation falls by this factor.
NO_ROWS = np.empty(0, dtype=np.int64)


class Known(NamedTuple):
    """Results from before the run, best first."""

    batch: Batch
    constraints: float
    """How many constraints their violations cover: infinity if the table gave those itself."""


@dataclass
class Idleness:
    """Counts since the objective was last called."""

    generations: int = 0
    searches: int = 0
    refused: int = 0
    least_violation: float = math.inf


class Evaluations:
    """All islands share one, so they must step in one process, and in a fixed order to be repeatable.

    A candidate that `screen` refuses costs nothing, as a repeat does. An island that asks only for repeats is given
    new candidates. They come after it has moved its batch into the linear constraints, so `repair` does that for them.
    """

    is_shared = True  # A recipe's state may hold it, and a checkpoint stores it only once.

    def __init__(
        self,
        space: Space,
        stored: Any = None,
        known: Known | None = None,
        screen: Screen | None = None,
        seed: int = 0,
        caches: bool = True,
        remembers: bool = True,
        repair: Callable[[np.ndarray], np.ndarray] = np.asarray,
    ) -> None:
        self.space, self.screen, self.seed, self._repair = space, screen, seed, repair
        self.caches: bool = caches and (not stored or stored["caches"])
        """Whether a repeat is answered from memory. Noise turns this off."""
        self.models: Any = None
        """The state that model-based islands have in common."""
        self._rows, self._count, self._room = Batch.of(np.empty((64, space.dim))), 0, math.inf
        self._index: dict[bytes, int] = {}
        self._pending: dict[bytes, np.ndarray] = {}
        self._unvisited = Unvisited(space, self.are_new)
        self._idleness = Idleness(**stored["drought"]) if stored else Idleness()
        if first := Batch(**stored["rows"]) if stored else known and known.batch:
            self._remember(first, self._keys(first.genes))
        self._given, self._room = len(known.batch) if known else 0, MOST_GENES // space.dim * remembers
        self._given_constraints = known.constraints if known else math.inf

    def __len__(self) -> int:
        return self._count

    @property
    def batch(self) -> Batch:
        """A copy of all that are scored, oldest first. Values are in the objective's own terms."""
        return self._rows.take(np.arange(self._count))

    @property
    def pending(self) -> np.ndarray:
        """The genes of those that are being evaluated."""
        return np.array([*self._pending.values()]).reshape(-1, self.space.dim)

    @property
    def ending(self) -> str | None:
        """Why there is nothing left to evaluate, if that is so."""
        if self._pending:
            return None
        if self.caches and len(self._index) >= self.space.count:
            return "exhausted"
        return "unreachable" if self._idleness.refused >= MOST_REFUSED else None

    def are_new(self, genes: np.ndarray) -> np.ndarray:
        """Which rows decode to a candidate that is neither scored nor pending."""
        return np.array([key not in self._index and key not in self._pending for key in self._keys(genes)], dtype=bool)

    def are_given(self, genes: np.ndarray) -> np.ndarray:
        """Which rows are among the results from before the run."""
        return np.array([self._index.get(key, math.inf) < self._given for key in self._keys(genes)], dtype=bool)

    def last_paid(self) -> Batch:
        """The newest row for which this run got a finite value from the objective, or no row."""
        rows = np.flatnonzero(np.isfinite(self._rows.values[self._given : self._count]))
        return self._rows.take(self._given + rows[-1:])

    def refusal(self, genes: np.ndarray) -> float | None:
        """One candidate's violation of the constraints that are checked before the objective, if they refuse it."""
        answers = self.screen and self.screen.refused(genes[None])[1]
        return None if not answers else math.inf if answers.failures else float(answers.violations[0])

    def admits(self, genes: np.ndarray) -> np.ndarray:
        """Which rows meet the constraints that are checked before the objective."""
        admitted = np.ones(len(genes), dtype=bool)
        admitted[self.screen.refused(genes)[0] if self.screen else NO_ROWS] = False
        return admitted

    def spare(self, batch: Batch) -> np.ndarray:
        """Fill in the rows that are known from before the run or that the screen refuses, and return the others."""
        given = np.flatnonzero(self.are_given(batch.genes))
        batch.put(given, self._rows.take(np.array([self._index[key] for key in self._keys(batch.genes[given])], int)))
        if self.screen and len(rows := np.flatnonzero(~batch.scored)):
            refused, answers = self.screen.refused(batch.genes[rows])
            batch.put(rows[refused], answers)
        return np.flatnonzero(~batch.scored)

    def add(self, batch: Batch) -> None:
        """Take in rows that the objective has scored."""
        self._remember(batch, self.withdraw(batch.genes))
        if batch.margins.shape[1] > self._given_constraints:
            raise InputError(
                "the objective's Outcome has constraints that known has no columns for, so its rows may be infeasible: "
                "add a column for each (g0, g1, ...), or one named violation, which is 0 where they hold"
            )
        self._idleness = Idleness()

    def claim(self, batch: Batch, room: float, island: int = 0) -> np.ndarray:
        """Fill in the rows that need no call, and return up to `room` others, which become pending.

        It may change the genes of an idle island's batch, or do nothing, so that the other islands get their turn.
        """
        if batch.scored.all() or self.ending:
            return NO_ROWS
        if self._idleness.generations >= IDLE_GENERATIONS and not batch.scored.any() and not self._renew(batch):
            return NO_ROWS
        rows = (~batch.scored).nonzero()[0]
        keys = dict(zip(rows.tolist(), self._keys(batch.genes[rows]), strict=True))
        recalled = self._count if self.caches else self._given
        if known := {row: at for row, key in keys.items() if (at := self._index.get(key, recalled)) < recalled}:
            batch.put(rows := np.array([*known]), self._rows.take(np.array([*known.values()])))
            batch.free[rows] = True
        if self.screen and len(rows := (~batch.scored).nonzero()[0]):
            refused, answers = self.screen.refused(batch.genes[rows], island)
            batch.put(rows := rows[refused], answers)
            self._remember(answers, [keys[row] for row in rows.tolist()])
            self._count_refused(answers)
        claimed: list[int] = []
        for row in (~batch.scored).nonzero()[0].tolist():
            if len(claimed) < room and not (self.caches and keys[row] in self._pending):
                claimed.append(row)
                self._pending[keys[row]] = batch.genes[row].copy()
        self._idleness.generations = self._idleness.generations + 1 if batch.free.all() else 0
        return np.array(claimed, dtype=np.int64)

    def expect(self, genes: np.ndarray) -> None:
        """Mark as pending those that were claimed before a checkpoint."""
        self._pending |= zip(self._keys(genes), genes, strict=True)

    def withdraw(self, genes: np.ndarray) -> list[bytes]:
        """These are no longer pending. Returns their keys."""
        for key in (keys := self._keys(genes)):
            self._pending.pop(key, None)
        return keys

    def store(self) -> dict[str, Any]:
        return {"rows": vars(self.batch), "caches": self.caches, "drought": vars(self._idleness)}

    def _renew(self, batch: Batch) -> bool:
        """Replace the last rows with new candidates that the screen admits. False if none is found."""
        idleness, new = self._idleness, batch.genes[:0]
        idleness.generations, idleness.searches = 0, idleness.searches + 1
        generator = np.random.default_rng([self.seed, self._count, idleness.searches])
        answered = np.flatnonzero(self._rows.violations[: self._count] == 0) if self.screen else NO_ROWS
        starts = np.concatenate([batch.genes, self._rows.genes[answered[-len(batch) :]]])
        for genes in self._unvisited.near(starts, generator):
            if len(new := genes[self.admits(genes)]):
                break
            idleness.refused += len(genes)
        while not len(new) and self.caches and len(genes := self._unvisited.next_listed()):
            if self.screen:
                refused, answers = self.screen.refused(genes)
                self._remember(answers, self._keys(answers.genes))
                genes = np.delete(genes, refused, axis=0)
            new = genes
        new = self._repair(new[: math.ceil(REPLACED * len(batch))])  # The screen allows an equality some slack.
        batch.genes[len(batch) - len(new) :] = new
        if len(new):
            idleness.refused = 0
        return len(new) > 0

    def _count_refused(self, answers: Batch) -> None:
        idleness = self._idleness
        idleness.refused += len(answers)
        if (least := answers.violations[answers.violations > 0].min(initial=math.inf)) < idleness.least_violation:
            idleness.refused, idleness.least_violation = 0, NEARER * float(least)

    def _remember(self, batch: Batch, keys: list[bytes]) -> None:
        """Of two rows for one candidate, the first stays."""
        if self._count >= self._room:
            return
        new: list[int] = []
        for row, key in enumerate(keys):
            if self._index.setdefault(key, self._count + len(new)) == self._count + len(new):
                new.append(row)
        if self._count + len(new) > len(self._rows):
            held, self._rows = self.batch, Batch.of(np.empty((2 * (self._count + len(new)), self.space.dim)))
            self._put(np.arange(len(held)), held)
        self._put(self._count + np.arange(len(new)), batch.take(np.array(new, dtype=np.int64)))
        self._count += len(new)

    def _put(self, rows: np.ndarray, part: Batch) -> None:
        self._rows.genes[rows] = part.genes
        self._rows.put(rows, part)

    def _keys(self, genes: np.ndarray) -> list[bytes]:
        return [row.tobytes() for row in self.space.canonical(genes)]
