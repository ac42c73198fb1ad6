"""What a run found."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Result:
    """The best that a run found, and its tables, which are `pyarrow.Table`s."""

    x: Any
    """The best candidate: a vector, or a dict where the space is named."""
    fun: float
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
    info: dict[str, Any]
    n_failures: int
    epochs: int
    elapsed: float
    out: Path | None
    run: dict[str, Any] = field(repr=False)
    """What `run.json` holds: the problem, the settings and the plan."""
    _read: Callable[[str], Any] = field(repr=False)
    at_bounds: list[Any] = field(default_factory=list)
    """The variables that ended on a bound: their names, or their indices."""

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

    def summary(self) -> dict[str, Any]:
        """All but the tables and the settings, as JSON can hold it."""
        return plain({name: getattr(self, name) for name in SUMMARY})

    def plot(self) -> Any:
        """A Matplotlib figure of the run's convergence, diversity, spread and traffic. A notebook shows it."""
        from islands.report.plot import overview

        return overview(self)

    def __getstate__(self) -> dict[str, Any]:
        from islands.record.tables import NAMES, STANDINGS

        return vars(self) | {"_read": {name: self._read(name) for name in (*NAMES, *STANDINGS)}.get}


SUMMARY = tuple(name for name in Result.__dataclass_fields__ if name not in ("run", "_read"))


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
