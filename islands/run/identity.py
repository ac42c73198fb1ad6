"""Checking that a problem has not changed, for a resumed run and for a study that is run again.

It has two halves. Marks are digests of what the problem is made from: source, arguments and the files that those name.
Points are candidates stored with their scores. Scoring them again shows changes that no mark can, such as a rebuilt
extension or a constant that is read from a folder.
"""

import contextlib
import hashlib
import math
import os
import sys
from collections.abc import Callable, Sequence
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from islands.archipelago.statistics import BEST, BEST_COST, BEST_VALUE, point_of
from islands.errors import InputError
from islands.evaluation.batch import Batch
from islands.evaluation.objective import Objective
from islands.evaluation.program import Program
from islands.record.description import describe, holds_object
from islands.run import digests
from islands.settings import Settings

Marks = dict[str, str]
"""Digests, each under the words that name it in a message."""


class Point(NamedTuple):
    genes: np.ndarray
    value: float
    excess: Any
    """Each constraint's value, as how far it is exceeded."""
    objectives: Any = ()


def agree(then: float, now: float) -> bool:
    """Whether two scores of one point count as equal."""
    return math.isclose(then, now, rel_tol=1e-6, abs_tol=1e-12) or (math.isnan(then) and math.isnan(now))


def changed_score(stored: Sequence[Point], again: Sequence[Point]) -> str | None:
    """What the stored points show to have changed, if anything."""
    for then, now in zip(stored, again, strict=True):
        for old, new in [*zip(then.objectives, now.objectives, strict=False)] or [(then.value, now.value)]:
            if not agree(old, new):
                return f"the objective has changed: a stored point had {old:.9g}, and now has {new:.9g}"
        if len(then.excess) != len(now.excess):
            return f"the constraints have changed: they gave {len(then.excess)} values, and now give {len(now.excess)}"
        for number, (old, new) in enumerate(zip(then.excess, now.excess, strict=True)):
            if not agree(old, new):
                return f"constraint {number} has changed: a stored point had {old:.9g}, and now has {new:.9g}"
    return None


def changed_mark(then: Marks, now: Marks) -> str | None:
    """Only marks that both have are compared. Where one function stands in for another, the points decide."""
    return next((f"{name} has changed" for name, digest in then.items() if now.get(name, digest) != digest), None)


def refuse(change: str | None) -> None:
    if change:
        raise InputError(
            f"cannot resume, since {change}. If the change is meant, go on with allow_changed=True (--allow-changed)"
        )


def points_of(batch: Batch) -> list[Point]:
    rows = enumerate(zip(batch.genes, batch.values.tolist(), strict=True))
    return [_point(genes, value, batch.details(row)) for row, (genes, value) in rows]


def _point(genes: np.ndarray, value: float, details: dict[str, Any]) -> Point:
    return Point(genes, value, details.get("constraints", ()), details.get("objectives", ()))


def bests_of(summaries: np.ndarray, details: dict[int, Any]) -> list[Point]:
    """The best point of each island that has one, best first."""
    costs = summaries[:, BEST_COST]
    return [
        _point(point_of(row := summaries[i], BEST).copy(), row[BEST_VALUE], details.get(i) or {})
        for i in costs.argsort(kind="stable")[: np.count_nonzero(costs < math.inf)].tolist()
    ]


class Watched:
    """The marks of some values as work begins. One that changes meanwhile is state or a log, and is dropped."""

    def __init__(self, values: Callable[[], dict[str, Any]]) -> None:
        self._values, self._next_look = values, 0.0
        self.marks = self._steady = self._take()

    def steady(self) -> Marks:
        """The marks that have held so far. Taking them again gets at most a twentieth of the time."""
        if (began := monotonic()) >= self._next_look:
            self._steady = dict(self._steady.items() & self._take().items())
            self._next_look = began + 20 * (monotonic() - began)
        return dict(sorted(self._steady.items()))

    def _take(self) -> Marks:
        marks = {}
        for name, value in self._values().items():
            marks[name], paths = digests.digest(value)
            for path in filter(os.path.isfile, paths):
                with contextlib.suppress(OSError), open(path, "rb") as file:
                    marks[f"the file {path}"] = hashlib.file_digest(file, "sha256").hexdigest()[:24]
        return marks


class Identity:
    """What a run's checkpoint keeps of its problem. It refuses `stored` marks that no longer hold."""

    def __init__(self, objective: Objective, settings: Settings, run: dict[str, Any], stored: Any) -> None:
        stored = stored or {}
        in_full = run["problem"]["args"] is not None and not holds_object(run["problem"]["args"])
        self._arguments = Watched(lambda: _arguments(objective.args, in_full) if settings.out else {})
        self._source = Watched(lambda: _source(objective) if settings.out else {})
        self._early = [] if settings.allow_changed else stored.get("early")
        if not settings.allow_changed:
            refuse(changed_mark(stored.get("marks", {}), self._arguments.marks | self._source.marks))

    def remember(self, summaries: np.ndarray, details: dict[int, Any]) -> None:
        """Keep poor points from the start. Later ones crowd round an optimum, where many changes do not show."""
        if self._early is None and (bests := bests_of(summaries, details)):
            self._early = bests[-3:]

    def check_scores(self, summaries: np.ndarray, details: dict[int, Any], score: Callable[[Batch], None]) -> None:
        """Score the best and the early points again. A run of format 1 has only its islands' bests."""
        self.remember(summaries, details)
        points = [*bests_of(summaries, details)[:1], *(self._early or ())]
        if stored := list({point[0].tobytes(): Point(*point) for point in points}.values()):
            score(again := Batch.of(np.array([point.genes for point in stored])))
            if change := changed_score(stored, points_of(again)):
                score(once_more := Batch.of(again.genes))
                refuse(None if changed_score(points_of(again), points_of(once_more)) else change)  # Else it is noise.

    def store(self, summaries: np.ndarray, details: dict[int, Any], failed: bool) -> dict[str, Any]:
        """The source of a run that `failed` is left out, since it has to be mended before the run can go on."""
        self.remember(summaries, details)
        return {"marks": self._arguments.steady() | ({} if failed else self._source.steady()), "early": self._early}


def _arguments(args: tuple[Any, ...], in_full: bool) -> dict[str, Any]:
    """Those that `run.json` holds `in_full` are taken as it holds them, since that is how they come back."""
    name, args = ("stored args", describe(args)) if in_full else ("args", args)
    return {"the number of args": len(args)} | {f"{name}[{number}]": arg for number, arg in enumerate(args)}


def _source(objective: Objective) -> dict[str, Any]:
    """The functions' own code, and the numbers that constraints read: one that is clipped at 0 hides its limit."""
    functions = {"the objective": objective.function}
    functions |= {f"constraint {n}": constraint.function for n, constraint in enumerate(objective.constraints)}
    values: dict[str, Any] = {}
    if isinstance(objective.function, Program):
        values["the list of templates"] = list(objective.function.templates.values())
    for role, given in functions.items():
        function, is_constraint = digests.python_function(given), role != "the objective"
        if function and (is_constraint or function.__name__ != "<lambda>"):
            name = f"{role} ({function.__name__}, on Python {sys.version_info.major}.{sys.version_info.minor})"
            values[f"the source of {name}"] = digests.code_of(function)
            if is_constraint:
                values[f"a number in {name}"] = [v for v in digests.read_by(function) if isinstance(v, int | float)]
    return values
