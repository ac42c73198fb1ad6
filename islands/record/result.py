"""What a run found."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from islands.errors import InputError
from islands.evaluation import pareto
from islands.evaluation.answers import numbers
from islands.evaluation.goals import Goals, goals_of


class Compromise(NamedTuple):
    """One point of a front, and its row in the result."""

    x: Any
    fun: np.ndarray
    row: int


@dataclass(frozen=True, eq=False)
class Result:
    """The best that a run found, and its tables, which are `pyarrow.Table`s.

    With several objectives, `x`, `fun`, `constraints` and `info` hold a row for each point of the front.
    """

    x: Any
    """The best candidate: a vector, or a dict where the space is named."""
    fun: Any
    nfev: int
    nit: int
    success: bool
    message: str
    seed: int
    stop: str | None
    """The setting or event that ended the run, or None while it goes on. "died" is a killed run's, once loaded."""
    violation: float
    constraints: np.ndarray
    """How far the best lies outside each constraint: zero or less where it holds."""
    info: Any
    n_failures: int
    epochs: int
    elapsed: float
    out: Path | None
    run: dict[str, Any] = field(repr=False)
    """What `run.json` holds: the problem, the settings and the plan."""
    _read: Callable[[str], Any] = field(repr=False)
    fun_error: float = 0.0
    """The standard error of `fun`: 0 with no noise, and NaN where a noisy run has yet to test its answer.

    With several objectives it is the largest, and `front` has each one.
    """
    active: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=bool))
    """For each of `constraints`, whether the best lies on its limit, or past it."""
    at_bounds: list[Any] = field(default_factory=list)
    """The variables that ended on a bound: their names, or their indices."""
    hypervolume: float | None = None
    """With several objectives, the volume that the front dominates, up to `reference`."""
    reference: np.ndarray | None = None
    busy: float | None = None
    """The share of the workers' time that went to evaluating, until the last call started. None with no workers."""

    @cached_property
    def history(self) -> Any:
        """A row an island an epoch."""
        return self._read("history")

    @cached_property
    def migrations(self) -> Any:
        """A row for each individual that reached an island."""
        return self._read("migrations")

    @cached_property
    def improvements(self) -> Any:
        """A row for each evaluation that beat its island's own best."""
        return self._read("improvements")

    @cached_property
    def failures(self) -> Any:
        """A row for each call that `on_error="skip"` passed over."""
        return self._read("failures")

    @cached_property
    def evaluations(self) -> Any:
        """With `keep_evaluations`, a row for every evaluation."""
        return self._read("evaluations")

    @cached_property
    def alternatives(self) -> Any:
        """The distinct good optima that were found, best first."""
        return self._read("alternatives")

    @cached_property
    def front(self) -> Any:
        """With several objectives, a row for each point that no other dominates. With one, it is None."""
        return self._read("front") if self.goals else None

    @property
    def goals(self) -> Goals | None:
        """The names and directions of several objectives."""
        return goals_of(self.run)

    def compromise(self, weights: Any = None) -> Compromise:
        """The point of the front whose worst objective is least bad, as a share of that objective's range.

        `weights`, a list or a dict by name, make some objectives count for more.
        """
        if not (goals := self.goals):
            raise InputError("a compromise needs several objectives: this run has one, and its best is x")
        if not len(self.fun):
            raise InputError(f"the front is empty: {self.message}")
        shares = pareto.normalised(self.fun * goals.signs) * _weights(weights, goals)
        row = int((shares.max(axis=1) + 1e-6 * shares.sum(axis=1)).argmin())
        return Compromise(self.x[row], self.fun[row], row)

    def summary(self) -> dict[str, Any]:
        """All but the tables and the settings, as JSON can hold it."""
        return plain({name: getattr(self, name) for name in SUMMARY if self.goals or name not in OF_A_FRONT})

    def plot(self) -> Any:
        """A Matplotlib figure of the run's course, its budget, and its optima or its front. A notebook shows it."""
        from islands.report.overview import overview

        return overview(self)

    def __getstate__(self) -> dict[str, Any]:
        from islands.record.tables import NAMES, STANDINGS

        return vars(self) | {"_read": {name: getattr(self, name) for name in (*NAMES, *STANDINGS, "front")}.get}


SUMMARY = tuple(name for name in Result.__dataclass_fields__ if name not in ("run", "_read"))
OF_A_FRONT = ("hypervolume", "reference")


def _weights(given: Any, goals: Goals) -> np.ndarray:
    if isinstance(given, dict) and set(given) <= set(goals.names):
        given = [given.get(name, 1) for name in goals.names]
    weights = np.ones(len(goals)) if given is None else numbers(given)
    if weights is None or weights.shape != (len(goals),) or not (weights.min() >= 0 and 0 < weights.max() < math.inf):
        raise InputError(f"weights must be a number from 0 up for each of {', '.join(goals.names)}, not {given!r}")
    return weights / weights.max()


def plain(value: Any) -> Any:
    """`value` as strict JSON holds it. NaN and infinity become None, and other objects their printed form."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, int | str | None) else str(value)
