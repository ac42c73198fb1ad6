"""Calling the user's function and constraints, and making scores of whatever comes back."""

import contextlib
import math
import reprlib
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from time import monotonic
from types import FrameType
from typing import Any

import numpy as np

from islands.errors import InputError
from islands.problem.compiled import Compiled, Jitted, evaluate
from islands.problem.constraints import Constraint
from islands.problem.scores import Scores
from islands.problem.space import Space


@dataclass(frozen=True)
class Outcome:
    """All that one simulation gives: a value, constraint values that must each be at most 0, and diagnostics."""

    value: Any
    constraints: Any = ()
    info: Mapping[str, Any] = field(default_factory=dict)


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
        values = _numbers(returned)
        if values is not None and values.shape == (n,) and not self.constraints:
            scores.values[:n], scores.known[:n] = values, True
            return
        points = self.space.points(genes[:n]) if self.constraints else [None] * n
        for row, (point, answer) in enumerate(zip(points, returned, strict=True)):
            if row not in scores.failures:
                with self._failing(genes, row, scores, island):
                    self._record_one(point, answer, scores, row)

    def _score_each(self, genes: np.ndarray, scores: Scores, island: int, deadline: float) -> None:
        points = self.space.points(genes)
        returned: list[Any] = []
        tries = 0
        try:
            while True:
                start = len(returned)
                try:
                    return _calls(self.function, self.args, points[start:], returned, deadline)
                except Exception:
                    row = len(returned)
                    tries = tries + 1 if row == start else 1
                    points[row] = self.space.point(genes[row])  # The failed call may have written to it.
                    if tries > self.retries:
                        with self._failing(genes, row, scores, island):
                            raise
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
            with self._failing(genes, 0, scores, island):
                raise failure
            return
        for rows in np.array_split(np.arange(n), 2):
            half = Scores.blank(len(rows))
            try:
                self._score_batch(genes[rows], half, island)
            finally:
                scores.merge(rows, half)
        if not self.skip:
            failure.add_note(f"Raised on island {island} for a batch of {n} candidates, but for neither half of it")
            raise failure

    def _record_one(self, point: Any, answer: Any, scores: Scores, row: int) -> None:
        outcome = answer if isinstance(answer, Outcome) else Outcome(answer)
        value = _numbers(outcome.value)
        if value is None or value.size != 1:
            raise BadReturn(f"the objective must return one number, not {_sketch(outcome.value)}")
        excess = _constraint_values(outcome.constraints)
        if self.constraints:
            measured: list[Any] = []
            for constraint in self.constraints:
                _calls(constraint.function, (), [point.copy()], measured, math.inf)
            given = [c.excess(_constraint_values(m)) for c, m in zip(self.constraints, measured, strict=True)]
            excess = np.concatenate([*given, excess])
        if len(excess) or outcome.info:
            scores.details[row] = (excess, dict(outcome.info))
            scores.violations[row] = np.maximum(excess, 0).sum()
        scores.values[row], scores.known[row] = value.item(), True

    @contextlib.contextmanager
    def _failing(self, genes: np.ndarray, row: int, scores: Scores, island: int) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.fail(error, genes, row, scores, island)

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
        returned.append(answer.copy() if type(answer) is np.ndarray else answer)  # It may reuse its buffer.
        if monotonic() > deadline:
            return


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


def _constraint_values(returned: Any) -> np.ndarray:
    values = _numbers(returned)
    if values is None or (values.size and np.asarray(returned).dtype == bool):
        raise BadReturn(f"a constraint must give numbers, at most 0 where it holds, not {_sketch(returned)}")
    return values.ravel()


def _sketch(returned: Any) -> str:
    shape = getattr(returned, "shape", ())
    return f"an array of shape {tuple(shape)}" if shape else reprlib.repr(returned)
