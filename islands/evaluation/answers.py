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
    return answer.copy() if isinstance(answer, np.ndarray | list | dict) else answer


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
        raise BadReturn(f"the objective must return one number, not {sketch(given[0])}{_hint(given[0])}")
    return values.ravel()


def _hint(answer: Any) -> str:
    if isinstance(answer, Mapping):
        return f". To optimise several at once, name them: objectives={reprlib.repr(list(answer))}"
    values = numbers(answer)
    is_vector = values is not None and values.ndim == 1 and len(values) > 1
    return f". To optimise several at once, pass objectives={len(answer)}" if is_vector else ""


def vectors_of(answers: Sequence[Any], names: Sequence[str]) -> np.ndarray:
    """The answers of a function with several objectives, a row each."""
    if type(answers) is np.ndarray or {tuple, list, np.ndarray}.issuperset(map(type, answers)):
        values = numbers(answers)
        if values is not None and values.shape == (len(answers), len(names)):
            return values
    return np.array([_vector(answer.value if isinstance(answer, Outcome) else answer, names) for answer in answers])


def _vector(answer: Any, names: Sequence[str]) -> np.ndarray:
    """A lone NaN or infinity marks a failure, as it does with one objective."""
    values = numbers(_by_name(answer, names))
    if values is not None and values.ndim == 0 and not np.isfinite(values):
        return np.full(len(names), values)
    if values is None or values.size != len(names) or len(names) not in values.shape:
        raise BadReturn(f"the objective must return {len(names)} numbers, {', '.join(names)}, not {sketch(answer)}")
    return values.ravel()


def _by_name(answer: Any, names: Sequence[str]) -> Any:
    """What a dict, a named tuple or a data frame holds under `names`, as a tuple. Anything else stays as it is."""
    fields = answer._asdict() if hasattr(answer, "_asdict") else answer
    if not hasattr(fields, "keys"):
        return answer
    if not (missing := [name for name in names if name not in fields]):
        return tuple(fields[name] for name in names)
    if isinstance(answer, Mapping):
        raise BadReturn(f"objectives names {missing[0]!r}, but the objective returned {reprlib.repr(list(answer))}")
    return answer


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


def rows_of(returned: Any, n: int, names: Sequence[str] = ()) -> Any:
    """A batch's answer as one answer a candidate. `names` are those of the objectives, if there are several."""
    if isinstance(returned, Outcome):
        values = rows_of(returned.value, n, names)
        constraints = numbers(returned.constraints)
        if constraints is None or (constraints.size and constraints.shape[:1] != (n,)):
            raise BadReturn(f"a batch's constraints need a row a candidate, not {sketch(returned.constraints)}")
        by_row = {key for key, column in returned.info.items() if np.shape(column)[:1] == (n,)}
        infos = [{key: v[row] if key in by_row else v for key, v in returned.info.items()} for row in range(n)]
        return [Outcome(*row) for row in zip(values, constraints.reshape(n, -1), infos, strict=True)]
    if names:
        return _vector_rows(_by_name(returned, names), n, len(names))
    values = numbers(returned)
    if values is not None and values.shape in ((n,), (n, 1)):
        return values.reshape(n)
    if values is None and isinstance(returned, Sequence) and len(returned) == n:
        return returned
    is_matrix = values is not None and values.ndim == 2 and len(values) == n
    hint = _hint(np.asarray(returned)[0]) if is_matrix else _hint(returned) if isinstance(returned, Mapping) else ""
    raise BadReturn(f"a batch of {n} candidates, one a row, needs {n} values, not {sketch(returned)}{hint}")


def _vector_rows(returned: Any, n: int, count: int) -> Any:
    """A tuple holds a column an objective, and anything else a row a candidate, even where the counts are equal."""
    if type(returned) is list and len(returned) == n:
        return returned
    if (values := numbers(returned)) is not None:
        if isinstance(returned, tuple) and values.shape == (count, n) and not isinstance(returned[0], tuple):
            return values.T
        if values.shape == (n, count):
            return values
    elif isinstance(returned, Sequence) and len(returned) == n:
        return returned
    raise BadReturn(
        f"a batch of {n} candidates needs a matrix of shape {(n, count)}, or a tuple or dict of {count} columns, "
        f"not {sketch(returned)}"
    )


def sketch(returned: Any) -> str:
    shape = getattr(returned, "shape", ())
    return f"an array of shape {tuple(shape)}" if shape else reprlib.repr(returned)
