"""Constraints in each form that users give, brought to one: low <= function(x) <= high."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from islands.errors import InputError, check_name, check_number

TOLERANCE = 1e-6


@dataclass(frozen=True)
class Equality:
    """Require function(x) == 0, to within `tolerance`."""

    function: Callable[[Any], Any]
    tolerance: float = TOLERANCE


class Constraint:
    def __init__(self, function: Callable[..., Any], low: Any, high: Any, tolerance: float = TOLERANCE) -> None:
        if not callable(function):
            raise InputError(f"a constraint must be a function g(x) <= 0 or a SciPy constraint, not {function!r}")
        low, high = np.broadcast_arrays(np.asarray(low, float), np.asarray(high, float))
        if not np.all(low <= high):
            raise InputError(f"a constraint's lower limit {low} is not below its upper limit {high}")
        slack = np.where(low == high, tolerance, 0.0)
        self.function, self.low, self.high = function, low - slack, high + slack


class Linear(Constraint):
    """low <= matrix @ x <= high. `limits` has a row for each of the matrix's, with no tolerance added."""

    def __init__(self, matrix: Any, low: Any, high: Any) -> None:
        self.matrix = np.array(matrix, dtype=float, ndmin=2, order="C")
        if not np.isfinite(self.matrix).all():
            raise InputError("a LinearConstraint's matrix must hold finite numbers")
        super().__init__(functools.partial(_product, self.matrix), low, high)
        self.limits = np.column_stack([np.broadcast_to(limit, len(self.matrix)) for limit in (low, high)]).astype(float)


def margins_of(values: np.ndarray, low: Any, high: Any) -> np.ndarray:
    """How far each value lies below `low` and above `high`, along a last axis. Both are at most 0 where it holds."""
    with np.errstate(invalid="ignore"):
        return np.stack([low - values, values - high], axis=-1)


def normalise(given: Any) -> Constraint:
    if isinstance(given, Equality):
        return Constraint(given.function, 0, 0, check_number("tolerance", given.tolerance, 0))
    if isinstance(given, Mapping):  # SciPy's older form, where "ineq" means fun(x) >= 0.
        check_name("constraint type", given.get("type"), ["eq", "ineq"])
        function: Any = given.get("fun")
        if callable(function) and (args := given.get("args")) is not None:
            args = tuple(args) if np.iterable(args) else (args,)  # SciPy calls fun(x, *args), even with an array.
            function = functools.partial(_with_args, function, args) if args else function
        return Constraint(function, 0, 0 if given["type"] == "eq" else np.inf)
    if hasattr(given, "A"):
        return Linear(given.A.toarray() if hasattr(given.A, "toarray") else given.A, given.lb, given.ub)
    if hasattr(given, "lb"):
        return Constraint(getattr(given, "fun", _vector), given.lb, given.ub)
    return Constraint(given, -np.inf, 0)


def _with_args(function: Callable[..., Any], args: tuple[Any, ...], x: Any) -> Any:
    return function(x, *args)


def _vector(x: Any) -> np.ndarray:
    return np.hstack([*x.values()]) if isinstance(x, dict) else x


def _product(matrix: np.ndarray, x: Any) -> np.ndarray:
    """Without BLAS, so that it rounds as the repair of candidates does."""
    return np.einsum("ij,j->i", matrix, np.ascontiguousarray(_vector(x), dtype=float))
