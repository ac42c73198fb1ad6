"""Ask and tell for a whole archipelago, for people who evaluate elsewhere."""

from typing import Any, Unpack

import numpy as np

from islands.errors import InputError, check_switch
from islands.hosts.rounds import host_for
from islands.record.result import Result
from islands.run.search import Search
from islands.settings import FIELDS, Keywords, Settings

NEEDS_THE_LOOP = "args max_time workers address resources timeout retries setup progress out resume allow_changed"


class Archipelago:
    """The search of `minimize`, with the loop in your hands. The same settings and values give the same result.

    `ask` gives every candidate that can be evaluated now, and `tell` takes their values in the same order.
    """

    def __init__(self, bounds: Any, maximize: bool = False, **settings: Unpack[Keywords]) -> None:
        self._settings = Settings.of(settings)
        for name in NEEDS_THE_LOOP.split():
            if getattr(self._settings, name) != FIELDS[name].default:
                raise InputError(f"{name} is for minimize: with ask and tell, evaluating and saving are up to you")
        self._search = Search(_elsewhere, bounds, -1.0 if check_switch("maximize", maximize) else 1.0, self._settings)
        self._host = host_for(self._search.start())
        self._was_asked = False
        self._step()

    @property
    def done(self) -> bool:
        return self._search.coordinator.stop is not None

    @property
    def result(self) -> Result:
        """The result so far."""
        return self._search.result(self._host.gather(last=False)[1])

    def ask(self) -> Any:
        """A matrix with a candidate a row or, for a named space, a list of dicts. Until `tell`, it stays the same."""
        self._was_asked, space = True, self._search.plan.space
        genes = np.concatenate([np.empty((0, space.dim)), *(island.batch.genes[rows] for island, rows in self._wanted)])
        return space.batch(genes) if self._settings.batch else space.points(genes)

    def tell(self, values: Any) -> None:
        """Numbers or `Outcome`s, one for each candidate that was asked. NaN marks a failure."""
        if self.done or not self._was_asked:
            raise InputError("the search is done" if self.done else "tell needs an ask before it")
        answers = self._search.objective.rows_of(values, sum(len(rows) for _, rows in self._wanted))
        start, parts = 0, [island.batch.take(rows) for island, rows in self._wanted]
        for (island, _), part in zip(self._wanted, parts, strict=True):
            self._search.objective.enter(part, range(len(part)), answers[start : start + len(part)], island.number)
            self._search.objective.check(part, island.number)
            start += len(part)
        for (island, rows), part in zip(self._wanted, parts, strict=True):  # Bad values have changed nothing.
            island.batch.put(rows, part)
            self._host.wake(island.number)
        self._was_asked = False
        self._step()

    def _step(self) -> None:
        """Go as far as is possible without values."""
        self._search.step(self._host)
        while not self.done and (self._host.busy or not self._host.waiting):
            self._search.step(self._host)
        waiting = () if self.done else sorted(self._host.waiting.items())
        self._wanted: list[tuple[Any, np.ndarray]] = [(island, island.wanted()) for _, island in waiting]


def _elsewhere(x: Any) -> float:
    raise AssertionError("the caller evaluates")
