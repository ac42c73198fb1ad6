"""Ask and tell for a whole archipelago, for people who evaluate elsewhere."""

from typing import Any

import numpy as np

from islands.errors import InputError, check_switch
from islands.problem.objective import rows_of
from islands.problem.scores import Scores
from islands.record.result import Result
from islands.run.search import Search
from islands.settings import FIELDS, Settings

NEEDS_THE_LOOP = "args max_time workers address resources timeout retries setup progress out resume allow_changed"


class Archipelago:
    """The search of `minimize`, with the loop in your hands. The same settings and values give the same result.

    `ask` gives every candidate that can be evaluated now, and `tell` takes their values in the same order.
    """

    def __init__(self, bounds: Any, maximize: bool = False, **settings: Any) -> None:
        self._settings = Settings.of(settings)
        for name in NEEDS_THE_LOOP.split():
            if getattr(self._settings, name) != FIELDS[name].default:
                raise InputError(f"{name} is for minimize: with ask and tell, evaluating and saving are up to you")
        self._search = Search(_elsewhere, bounds, -1.0 if check_switch("maximize", maximize) else 1.0, self._settings)
        self._islands = self._search.start()
        self._was_asked = False
        self._step()

    @property
    def done(self) -> bool:
        return self._search.coordinator.stop is not None

    @property
    def result(self) -> Result:
        """The result so far."""
        return self._search.snapshot(self._islands)[0]

    def ask(self) -> Any:
        """A matrix with a candidate a row or, for a named space, a list of dicts. Until `tell`, it stays the same."""
        self._was_asked, space = True, self._search.plan.space
        genes = np.concatenate([np.empty((0, space.dim)), *(genes for _, _, genes in self._wanted)])
        return space.batch(genes) if self._settings.batch else space.points(genes)

    def tell(self, values: Any) -> None:
        """Numbers or `Outcome`s, one for each candidate that was asked. NaN marks a failure."""
        if self.done or not self._was_asked:
            raise InputError("the search is done" if self.done else "tell needs an ask before it")
        answers = rows_of(values, sum(len(rows) for _, rows, _ in self._wanted))
        start, scored = 0, []
        for island, rows, genes in self._wanted:
            scored.append(Scores.blank(len(rows)))
            self._search.objective.record(genes, answers[start : start + len(rows)], scored[-1], island.number)
            start += len(rows)
        for (island, rows, _), scores in zip(self._wanted, scored, strict=True):  # Bad values have changed nothing.
            island.scores.merge(rows, scores)
        self._was_asked = False
        self._step()

    def _step(self) -> None:
        """Go as far as is possible without values."""
        coordinator = self._search.coordinator
        self._wanted: list[tuple[Any, np.ndarray, np.ndarray]] = []
        while not coordinator.stop and not self._wanted:
            for order in coordinator.orders():
                self._islands[order.island].orders.append(order)
            coordinator.receive([report for island in self._islands if island.orders and (report := island.advance())])
            self._search.settle()
            for island in self._islands:
                if island.asked is not None and len(rows := island.wanted()) and not coordinator.stop:
                    self._wanted.append((island, rows, island.asked[rows]))


def _elsewhere(x: Any) -> float:
    raise AssertionError("the caller evaluates")
