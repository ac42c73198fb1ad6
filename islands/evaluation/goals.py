"""The names and directions of several objectives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from islands.compiling.jit import kernel
from islands.errors import InputError, check_count, check_name
from islands.evaluation.batch import Batch
from islands.evaluation.compiled import BuiltIn

MOST_OBJECTIVES = 20
SIGNS = {"min": 1.0, "max": -1.0, "minimize": 1.0, "maximize": -1.0, "minimise": 1.0, "maximise": -1.0}
TAKEN = ("x", "violation", "epoch", "island", "constraints", "info")  # The tables' other columns.


@dataclass(frozen=True)
class Goals:
    """`directions` holds 1 for an objective that is minimised and -1 for one that is maximised.

    Where one value is needed, it is the sum of a candidate's objectives, each turned to the run's direction, `sign`.
    """

    names: tuple[str, ...]
    directions: tuple[float, ...]
    sign: float = 1.0

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def signs(self) -> np.ndarray:
        return np.array(self.directions)

    def describe(self) -> dict[str, str]:
        return {name: "min" if sign > 0 else "max" for name, sign in zip(self.names, self.directions, strict=True)}

    def enter(self, batch: Batch, rows: Any, values: np.ndarray) -> None:
        """Fill in those rows' objectives, and the single value that follows from them."""
        batch.set_objectives(rows, values)
        batch.values[rows] = _sums(np.require(values, float, ["C", "W"]), self.signs, self.sign)

    def values_in(self, batch: Batch) -> np.ndarray:
        """Shape (n, objectives), even if no row has been answered."""
        return batch.objectives if batch.objectives.size else np.full((len(batch), len(self)), np.nan)

    def columns(self, batch: Batch) -> dict[str, np.ndarray]:
        return dict(zip(self.names, self.values_in(batch).T.copy(), strict=True))


def goals_from(given: Any, sign: float = 1.0) -> Goals | None:
    """The setting `objectives`, or None for one objective. Those with no direction of their own follow `sign`."""
    if given is None:
        return None
    if isinstance(given, str) or not isinstance(given, Mapping | Sequence):
        if isinstance(given, str):
            raise InputError(
                f"objectives must be a number, a list of names, or {{name: 'min' or 'max'}}, not {given!r}"
            )
        if (count := check_count("objectives", given, 1, MOST_OBJECTIVES)) == 1:
            return None
        given = [f"f{number + 1}" for number in range(count)]
    names = tuple(given)
    if not 2 <= len(names) <= MOST_OBJECTIVES:
        raise InputError(
            f"objectives must name from 2 to {MOST_OBJECTIVES} objectives, not {len(names):,}: for one, leave it out"
        )
    for name in names:
        if not (isinstance(name, str) and name and name.isprintable()):
            raise InputError(f"an objective's name must be printable text, not {name!r}")
        if name in TAKEN:
            raise InputError(f"an objective cannot be named {name!r}: the result's tables have that column already")
        if name in SIGNS:
            raise InputError(f"objectives lists names: give directions as {{name: {name!r}, ...}}")
        if names.count(name) > 1:
            raise InputError(f"two objectives are named {name!r}")
    if not isinstance(given, Mapping):
        return Goals(names, (sign,) * len(names), sign)
    for name, direction in given.items():
        check_name(f"direction of objective {name!r},", direction, SIGNS)
    return Goals(names, tuple(SIGNS[direction] for direction in given.values()), sign)


def goals_for(function: Any, given: Any, target: float | None, sign: float) -> Goals | None:
    """Those of a run of `function`. A built-in problem knows how many it has."""
    own = function.objectives if isinstance(function, BuiltIn) else None
    goals = goals_from(own if given is None else given, sign)
    if own and own != (count := len(goals) if goals else 1):
        raise InputError(f"objectives gives {count}, but this problem has {own}")
    if goals and target is not None:
        raise InputError("target needs one objective, since no one value is a front's: stop early with patience")
    return goals


def sign_of(run: dict[str, Any]) -> float:
    """1 if the run that `run.json` describes minimises, and -1 if it maximises."""
    return 1.0 if run["problem"]["direction"] == "minimize" else -1.0


def goals_of(run: dict[str, Any]) -> Goals | None:
    """Those of the run that `run.json` describes."""
    return goals_from(run["settings"].get("objectives"), sign_of(run))


@kernel
def _sums(values: np.ndarray, signs: np.ndarray, sign: float) -> np.ndarray:
    sums = np.zeros(len(values))
    for i in range(len(values)):
        for k in range(len(signs)):
            sums[i] += sign * signs[k] * values[i, k]
    return sums
