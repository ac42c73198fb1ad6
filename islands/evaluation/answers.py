"""What the user's functions may return, and its reading as numbers."""

import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from islands.errors import InputError


@dataclass(frozen=True)
class Outcome:
    """All that one simulation gives: a value, constraint values that must each be at most 0, and diagnostics."""

    value: Any
    constraints: Any
    info: Mapping[str, Any]

    def __init__(self, value: Any, constraints: Any = (), info: Mapping[str, Any] | None = None) -> None:
        vars(self).update(value=copied(value), constraints=copied(constraints), info=dict(info or ()))


class BadReturn(InputError):
    """The function returned something that is no score. This is never retried or skipped."""


def copied(answer: Any) -> Any:
    """The user's code may reuse its buffer."""
    return answer.copy() if isinstance(answer, np.ndarray | list) else answer


def numbers(returned: Any) -> np.ndarray | None:
    """`returned` as floats, or None. Text and None are no numbers, though NumPy would convert them. Masked is NaN."""
    try:
        array = np.asarray(returned)
        if array.dtype.kind == "O" and all(hasattr(item, "__float__") for item in array.flat):
            array = array.astype(float)
    except (ValueError, TypeError, RuntimeError):
        return None
    if array.dtype.kind not in "fiub":
        return None
    if hasattr(returned, "filled") or (type(returned) in (list, tuple) and _holds_masked(returned)):
        return np.ma.array(returned, dtype=float).filled(np.nan)
    return array.astype(float, copy=False)


def _holds_masked(answers: Sequence[Any]) -> bool:
    return any(hasattr(kind, "filled") for kind in set(map(type, answers)))


def values_of(answers: Sequence[Any]) -> np.ndarray:
    """The objective's answers, a number each."""
    given = [answer.value if isinstance(answer, Outcome) else answer for answer in answers]
    if (values := numbers(given)) is None or values.size != len(given):
        raise BadReturn(f"the objective must return one number, not {sketch(given[0])}")
    return values.ravel()


def constraint_values_of(answers: Sequence[Any]) -> np.ndarray:
    """One constraint's answers, a row each."""
    values = numbers(answers)
    if (
        values is None
        or (values.size and np.asarray(answers).dtype == bool)
        or {bool, np.bool_} & set(map(type, answers))
    ):
        raise BadReturn(f"a constraint must give numbers, at most 0 where it holds, not {sketch(answers[0])}")
    return values.reshape(len(answers), -1)


def rows_of(returned: Any, n: int) -> Any:
    """A batch's answer as one answer a candidate."""
    if isinstance(returned, Outcome):
        values = rows_of(returned.value, n)
        constraints = numbers(returned.constraints)
        if constraints is None or (constraints.size and constraints.shape[:1] != (n,)):
            raise BadReturn(f"a batch's constraints need a row a candidate, not {sketch(returned.constraints)}")
        by_row = {key for key, column in returned.info.items() if np.shape(column)[:1] == (n,)}
        infos = [{key: v[row] if key in by_row else v for key, v in returned.info.items()} for row in range(n)]
        return [Outcome(*row) for row in zip(values, constraints.reshape(n, -1), infos, strict=True)]
    values = numbers(returned)
    if values is not None and values.shape in ((n,), (n, 1)):
        return values.reshape(n)
    if values is None and isinstance(returned, Sequence) and len(returned) == n:
        return returned
    raise BadReturn(f"a batch of {n} candidates, one a row, needs {n} values, not {sketch(returned)}")


def sketch(returned: Any) -> str:
    shape = getattr(returned, "shape", ())
    return f"an array of shape {tuple(shape)}" if shape else reprlib.repr(returned)
