"""Ask and tell for a whole archipelago, for people who evaluate elsewhere."""

import dataclasses
import functools
from collections import Counter
from typing import Any, NamedTuple, Unpack

import numpy as np

from islands.archipelago.pooled import Pooled
from islands.errors import InputError, check_count, check_switch
from islands.evaluation.batch import Batch
from islands.hosts.pooled import PooledHost
from islands.hosts.rounds import host_for
from islands.record.result import Result
from islands.run import resuming, saving
from islands.settings import FIELDS, Keywords, Settings

NEEDS_THE_LOOP = ("args", "max_time", "workers", "address", "resources", "timeout", "retries", "setup", "progress")


class Wanted(NamedTuple):
    """A row of a batch that needs its value."""

    island: int
    batch: Batch
    row: int
    key: bytes  # Its genes.


class Archipelago:
    """The search of `minimize`, with the loop in your hands. The same settings and values give the same result.

    With `out`, every `ask` and `tell` is saved. With `resume` too, it goes on from there, with the stored settings.
    """

    def __init__(self, bounds: Any, maximize: bool | None = None, **settings: Unpack[Keywords]) -> None:
        checked = Settings.of(settings)
        for name in NEEDS_THE_LOOP:
            if getattr(checked, name) != FIELDS[name].default:
                raise InputError(f"{name} is for minimize: with ask and tell, evaluating is up to you")
        if checked.out is not None:
            checked, maximize = _with_stored(checked, {**settings}, maximize)
        sign = -1.0 if maximize is not None and check_switch("maximize", maximize) else 1.0
        with saving.opened(_elsewhere, bounds, sign, checked) as (self._search, islands, self._folder, checkpoint):
            coordinator, stored = self._search.coordinator, (checkpoint or {}).get("asked", {})
            self._host = PooledHost(coordinator) if isinstance(coordinator, Pooled) else host_for(islands)
            self._given: list[bytes] = stored.get("given", [])
            """The candidates that have been asked and not told,"""
            self._last: list[bytes] = stored.get("last", [])
            """and those of them that the last `ask` gave."""
            self._step()
            if self._folder:
                saving.write_run(self._search, self._folder)
                self._write()

    @property
    def done(self) -> bool:
        return self._search.coordinator.stop is not None

    @property
    def result(self) -> Result:
        """The result so far."""
        return self._search.result(self._host.gather(last=False)[1])

    @property
    def pending(self) -> Any:
        """The candidates that have been asked and not told, in the form that `ask` gives."""
        return self._points(self._find(self._given))

    def ask(self, n: int | None = None) -> Any:
        """A matrix with a candidate a row or, for a named space, a list of dicts.

        They are all that can be evaluated now, with those that were asked before and not told. With `n` they are at
        most `n` that have not been asked before. Only `repeatable=False` makes new ones while others are awaited.
        """
        before = self._given, self._last
        if n is None:
            if width := self._search.plan.parallel:
                self._step(width)
            asked = self._wanted
            self._given = [each.key for each in asked]
        else:
            self._step(len(self._given) + (count := check_count("n", n, 0)))
            given = set(self._find(self._given))
            asked = [each for each in self._wanted if each not in given][:count]
            self._given = self._given + [each.key for each in asked]
        self._last = [each.key for each in asked]
        if (self._given, self._last) != before:
            self._save()
        return self._points(asked)

    def tell(self, *given: Any, values: Any = None, x: Any = None) -> None:
        """`tell(values)` answers the last `ask`, in its order. `tell(x, values)` answers any candidates, in any order.

        A value is a number or an `Outcome`, and NaN marks a failure. `x` is one candidate, a list of them, or a table.
        """
        if len(given) + (values is not None) + (x is not None) > 2 or (values is None and not given):
            raise InputError("tell takes values, or candidates and their values")
        if values is None:
            *given, values = given  # type: ignore[assignment]
        x = given[0] if given else x
        if self.done or not (self._last if x is None else self._wanted):
            raise InputError("the search is done" if self.done else "tell needs an ask before it")
        told = self._find(self._last)
        if x is not None:
            from islands.run import matching

            space, wanted = self._search.plan.space, self._wanted
            if matching.is_one(x, space, values):
                x, values = [dict(x) if space.names else x], [values]
            told = [wanted[place] for place in matching.places_of(x, self._genes(wanted), space)]
        self._enter(told, self._search.objective.rows_of(values, len(told)))
        keys = [each.key for each in told]
        self._given, self._last = _without(self._given, keys), _without(self._last, keys)
        self._step()
        self._save()

    def _enter(self, told: list[Wanted], answers: Any) -> None:
        """Bad values change nothing."""
        objective, whole = self._search.objective, Batch.of(self._genes(told))
        places: dict[tuple[int, Batch], list[int]] = {}
        for place, each in enumerate(told):
            places.setdefault(each[:2], []).append(place)
        for (island, _), own in places.items():
            objective.enter(whole, own, [answers[place] for place in own], island)
            objective.check(whole, island)
        for (_, batch), own in places.items():
            batch.put(np.array([told[place].row for place in own]), whole.take(np.array(own)))
        for number, waiting in list(self._host.waiting.items()):
            if not len(waiting.wanted()):
                self._host.wake(number)

    def _step(self, width: int = 0) -> None:
        """Go as far as is possible without values. A run that is not repeatable then has `width` candidates out."""
        search, host = self._search, self._host
        vars(self).pop("_wanted", None)
        if not self.done:
            search.step(host)
        while not self.done:
            if not isinstance(host, PooledHost):
                if host.waiting and not host.busy:
                    return
            else:
                if not search.noisy.finalists:
                    list(host.issue(width - host.pooled.out))
                if host.calls or not (width or search.settings.repeatable or search.noisy.finalists):
                    return
            search.step(host)

    @functools.cached_property
    def _wanted(self) -> list[Wanted]:
        if self.done:
            return []
        if isinstance(self._host, PooledHost):
            parts: Any = [(call.island, call.batch, np.flatnonzero(~call.batch.scored)) for call in self._host.calls]
        else:
            parts = [(number, each.batch, each.wanted()) for number, each in sorted(self._host.waiting.items())]
        return [Wanted(i, batch, row, batch.genes[row].tobytes()) for i, batch, rows in parts for row in rows.tolist()]

    def _find(self, keys: list[bytes]) -> list[Wanted]:
        if keys == [each.key for each in self._wanted]:
            return self._wanted
        alike: dict[bytes, list[Wanted]] = {}
        for each in self._wanted:
            alike.setdefault(each.key, []).append(each)
        return [alike[key].pop(0) for key in keys if alike.get(key)]

    def _genes(self, wanted: list[Wanted]) -> np.ndarray:
        return np.frombuffer(bytearray().join(each.key for each in wanted)).reshape(-1, self._search.plan.space.dim)

    def _points(self, wanted: list[Wanted]) -> Any:
        space = self._search.plan.space
        return (space.batch if self._search.settings.batch else space.points)(self._genes(wanted))

    def _save(self) -> None:
        """The folder is free between calls, so another object may have gone on from it."""
        if self._folder:
            from islands.record.files import owning

            with owning(self._folder.path):
                if saving.mark_of(self._folder) != self._mark:
                    raise InputError(f"{self._folder.path} has changed since this was opened: open it again to go on")
                self._write()

    def _write(self) -> None:
        result, genes, state = self._search.snapshot(self._host.gather(last=False)[1])
        if not self.done:
            result = dataclasses.replace(result, stop="waiting", message="waiting to be told values")
        asked = {"given": self._given, "last": self._last}
        self._folder.save(result, genes, self._search.tables, state | {"asked": asked})
        self._mark = saving.mark_of(self._folder)


def _with_stored(settings: Settings, given: dict[str, Any], maximize: bool | None) -> tuple[Settings, bool | None]:
    """The settings and direction of a search with a folder: those of the run in it, unless they are `given`."""
    from islands.record.folder import Folder

    if not (settings.resume and (folder := Folder(settings.out)).holds_run):
        return Settings.of(given | {"keep_evaluations": settings.keep_evaluations is not False}), maximize
    run = folder.read_run()
    stored = resuming.stored_settings(run, given | dict.fromkeys(NEEDS_THE_LOOP))
    return Settings.of(stored), run["problem"]["direction"] == "maximize" if maximize is None else maximize


def _without(keys: list[bytes], told: list[bytes]) -> list[bytes]:
    if keys == told:
        return []
    left, kept = Counter(told), []
    for key in keys:
        left[key] -= 1
        if left[key] < 0:
            kept.append(key)
    return kept


def _elsewhere(x: Any) -> float:
    raise AssertionError("the caller evaluates")
