"""Calling the user's function and constraints, and making scores of whatever comes back."""

import math
import reprlib
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from time import monotonic
from types import FrameType
from typing import Any

import numpy as np

from islands.errors import InputError
from islands.problem.compiled import Compiled, evaluate
from islands.problem.constraints import Constraint
from islands.problem.scores import Scores
from islands.problem.space import Space


@dataclass(frozen=True)
class Outcome:
    """All that one simulation gives: a value, constraint values that must each be at most 0, and diagnostics."""

    value: Any
    constraints: Any
    info: Mapping[str, Any]

    def __init__(self, value: Any, constraints: Any = (), info: Mapping[str, Any] | None = None) -> None:
        vars(self).update(value=_own(value), constraints=_own(constraints), info=dict(info or ()))


class BadReturn(InputError):
    """The function returned something that is no score. This is never retried or skipped."""


@dataclass
class Objective:
    function: Any
    space: Space
    args: tuple[Any, ...] = ()
    batch: bool = False
    constraints: Sequence[Constraint] = ()
    skip: bool = False
    retries: int = 0
    setup: Callable[[], Any] | None = None
    stride: int = 1
    """How many evaluations a compiled loop may make before it looks at the clock. Islands raise it as they learn."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}  # Addresses do not travel.

    @property
    def compilable(self) -> bool:
        native = hasattr(self.function, "compiled_objective") or hasattr(self.function, "nopython_signatures")
        return native and self.space.plain and not self.constraints

    @cached_property
    def compiled(self) -> Compiled | None:
        """The function as kernels can call it, where they can."""
        if not self.compilable:
            return None
        if hasattr(self.function, "compiled_objective"):
            return self.function.compiled_objective()
        from islands.problem.jitted import Jitted

        self._jitted = Jitted(self.function, self.args, self.batch)
        return self._jitted.compiled

    def prepare(self) -> None:
        """Run `setup`, once in this process."""
        if setup := self.setup:
            self.setup = None
            _calls(lambda _: setup(), (), [None], [], math.inf)

    def score(self, genes: np.ndarray, scores: Scores, island: int, deadline: float = math.inf) -> None:
        """Fill in `scores` for `genes`, in order, until the clock passes `deadline`.

        What was scored before an exception or an interrupt is kept.
        """
        if self.compiled and evaluate(*self.compiled, np.ascontiguousarray(genes), len(genes), scores.values):
            scores.known[:] = True
        elif self.batch:
            self._score_batch(genes, scores, island)
        else:
            self._score_each(genes, scores, island, deadline)

    def record(self, genes: np.ndarray, returned: Any, scores: Scores, island: int) -> None:
        """Fill in `scores` from answers for the first rows of `genes`, calling the constraints as needed."""
        n = len(returned)
        if not (self.constraints or (n and type(returned[0]) is Outcome)):
            values = _numbers(returned)
            if values is not None and values.shape == (n,):
                scores.values[:n], scores.known[:n] = values, True
                return
        rows = [row for row in range(n) if row not in scores.failures]
        points = self.space.points(genes[:n]) if self.constraints else []
        measured: list[Any] = [] if self.constraints else [()] * len(rows)
        try:
            while len(measured) < len(rows):
                try:
                    _calls(self._measure, (), map(points.__getitem__, rows[len(measured) :]), measured, math.inf)
                except Exception as error:
                    self.fail(error, genes, rows.pop(len(measured)), scores, island)
        finally:
            if rows := rows[: len(measured)]:
                self._enter(genes, rows, [returned[row] for row in rows], measured, scores, island)

    def _score_each(self, genes: np.ndarray, scores: Scores, island: int, deadline: float) -> None:
        points = self.space.points(genes)
        returned: list[Any] = []
        tries = 0
        try:
            while True:
                start = len(returned)
                try:
                    return _calls(self.function, self.args, points[start:], returned, deadline)
                except Exception as error:
                    row = len(returned)
                    tries = tries + 1 if row == start else 1
                    points[row] = self.space.point(genes[row])  # The failed call may have written to it.
                    if tries > self.retries:
                        self.fail(error, genes, row, scores, island)
                        returned.append(math.nan)
                        tries = 0
        finally:
            self.record(genes, returned, scores, island)

    def _score_batch(self, genes: np.ndarray, scores: Scores, island: int) -> None:
        """A call that fails is split, to find the rows at fault."""
        n = len(genes)
        for _ in range(self.retries + 1):
            returned: list[Any] = []
            try:
                _calls(self.function, self.args, [self.space.batch(genes)], returned, math.inf)
            except Exception as error:
                failure = error
            else:
                return self.record(genes, rows_of(returned[0], n), scores, island)
        if n == 1:
            return self.fail(failure, genes, 0, scores, island)
        for rows in np.array_split(np.arange(n), 2):
            half = Scores.blank(len(rows))
            try:
                self._score_batch(genes[rows], half, island)
            finally:
                scores.merge(rows, half)
        if not self.skip:
            failure.add_note(f"Raised on island {island} for a batch of {n} candidates, but for neither half of it")
            raise failure

    def _measure(self, point: Any) -> list[Any]:
        return [_own(constraint.function(point.copy())) for constraint in self.constraints]

    def _enter(
        self, genes: np.ndarray, rows: list[int], answers: list[Any], measured: list[Any], scores: Scores, island: int
    ) -> None:
        """Enter the rows together or, if they differ in shape or one is at fault, one at a time."""
        try:
            values, excess = self._tabulate(answers, measured)
        except Exception as error:
            if len(rows) == 1:
                return self.fail(error, genes, rows[0], scores, island)
        else:
            infos = [answer.info if isinstance(answer, Outcome) else {} for answer in answers]
            if excess.size or any(infos):
                scores.details.update(zip(rows, zip(excess, infos, strict=True), strict=True))
            at = np.array(rows)
            if excess.size:
                scores.violations[at] = np.maximum(excess, 0).cumsum(axis=1)[:, -1]  # In one order, whatever the batch.
            scores.values[at], scores.known[at] = values, True
            return
        for row, answer, measures in zip(rows, answers, measured, strict=True):
            self._enter(genes, [row], [answer], [measures], scores, island)

    def _tabulate(self, answers: list[Any], measured: list[Any]) -> tuple[np.ndarray, np.ndarray]:
        """The answers' values, and a row each of how far they exceed the constraints."""
        given = [answer.value if isinstance(answer, Outcome) else answer for answer in answers]
        if (values := _numbers(given)) is None or values.size != len(given):
            raise BadReturn(f"the objective must return one number, not {_sketch(given[0])}")
        columns = zip(self.constraints, zip(*measured, strict=True), strict=True)
        excess = [constraint.excess(_constraint_values(column)) for constraint, column in columns]
        excess.append(_constraint_values([a.constraints if isinstance(a, Outcome) else () for a in answers]))
        return values.ravel(), np.concatenate(excess, axis=1)

    def fail(self, error: Exception, genes: np.ndarray, row: int, scores: Scores, island: int) -> None:
        """Record that `row` failed, or raise `error` with its island and input, as `on_error` says."""
        if self.skip and not isinstance(error, BadReturn):
            return scores.fail(row, "".join(traceback.format_exception_only(error)).strip())
        point = self.space.point(genes[row])
        vars(error).update(island=island, x=point)
        error.add_note(f"Raised on island {island} for x = {point if isinstance(point, dict) else point.tolist()}")
        raise error


def rows_of(returned: Any, n: int) -> Any:
    """A batch's answer as one answer a candidate."""
    if isinstance(returned, Outcome):
        values = rows_of(returned.value, n)
        constraints = _numbers(returned.constraints)
        if constraints is None or (constraints.size and constraints.shape[:1] != (n,)):
            raise BadReturn(f"a batch's constraints need a row a candidate, not {_sketch(returned.constraints)}")
        by_row = {key for key, column in returned.info.items() if np.shape(column)[:1] == (n,)}
        infos = [{key: v[row] if key in by_row else v for key, v in returned.info.items()} for row in range(n)]
        return [Outcome(*row) for row in zip(values, constraints.reshape(n, -1), infos, strict=True)]
    values = _numbers(returned)
    if values is not None and values.shape in ((n,), (n, 1)):
        return values.reshape(n)
    if values is None and isinstance(returned, Sequence) and len(returned) == n:
        return returned
    raise BadReturn(f"a batch of {n} candidates, one a row, needs {n} values, not {_sketch(returned)}")


def _calls(function: Any, args: tuple[Any, ...], inputs: Any, returned: list[Any], deadline: float) -> None:
    """Every call to the user's code is made here, which is the one place that an interrupt may break into."""
    for x in inputs:
        answer = function(x, *args)
        returned.append(answer if isinstance(answer, float) else _own(answer))
        if monotonic() > deadline:
            return


def _own(answer: Any) -> Any:
    """The user's code may reuse its buffer."""
    return answer.copy() if type(answer) in (np.ndarray, list) else answer


def is_in_user_code(frame: FrameType | None) -> bool:
    return any(outer.f_code is _calls.__code__ for outer, _ in traceback.walk_stack(frame or sys._getframe()))


def _numbers(returned: Any) -> np.ndarray | None:
    """`returned` as floats, or None. Text and None are no numbers, though NumPy would convert them."""
    try:
        array = np.asarray(returned)
        if array.dtype.kind == "O" and all(hasattr(item, "__float__") for item in array.flat):
            return array.astype(float)
    except (ValueError, TypeError, RuntimeError):
        return None
    return array.astype(float, copy=False) if array.dtype.kind in "fiub" else None


def _constraint_values(answers: Sequence[Any]) -> np.ndarray:
    """One constraint's answers, a row each."""
    values = _numbers(answers)
    if (
        values is None
        or (values.size and np.asarray(answers).dtype == bool)
        or {bool, np.bool_} & set(map(type, answers))
    ):
        raise BadReturn(f"a constraint must give numbers, at most 0 where it holds, not {_sketch(answers[0])}")
    return values.reshape(len(answers), -1)


def _sketch(returned: Any) -> str:
    shape = getattr(returned, "shape", ())
    return f"an array of shape {tuple(shape)}" if shape else reprlib.repr(returned)
