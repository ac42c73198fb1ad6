"""Calling the user's function and constraints, and filling in a batch with what comes back."""

import math
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from time import monotonic
from types import FrameType
from typing import Any

import numpy as np

from islands.evaluation import answers
from islands.evaluation.answers import BadReturn, Outcome, copied
from islands.evaluation.batch import Batch
from islands.evaluation.compiled import BuiltIn, Compiled, evaluate
from islands.evaluation.constraints import Constraint, margins_of
from islands.evaluation.decoder import can_decode
from islands.evaluation.goals import Goals
from islands.space.space import Space

CHECK_TIME = 0.05  # Seconds that constraint functions get at a time, even past a deadline.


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
    """How many candidates are evaluated before their constraints are. It grows while the calls are quick."""
    goals: Goals | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}  # Addresses do not travel.

    @property
    def compilable(self) -> bool:
        native = isinstance(self.function, BuiltIn) or (
            hasattr(self.function, "nopython_signatures") and not self.goals
        )
        decodes = self.space.plain if isinstance(self.function, BuiltIn) else native and can_decode(self.space)
        return decodes and not self.constraints

    @cached_property
    def compiled(self) -> Compiled | None:
        """The function as kernels can call it, where they can."""
        if not self.compilable:
            return None
        if isinstance(self.function, BuiltIn):
            return self.function.compiled_objective()
        from islands.evaluation.jitted import Jitted

        self._jitted = Jitted(self.function, self.args, self.batch, self.space)
        return self._jitted.compiled

    def prepare(self) -> None:
        """Run `setup`, once in this process."""
        if setup := self.setup:
            self.setup = None
            _calls(lambda _: setup(), (), [None], [], math.inf)

    def score(self, batch: Batch, island: int, deadline: float = math.inf) -> None:
        """Fill in a batch with no scored rows, in order, until the clock passes `deadline`.

        What was scored before an exception or an interrupt is kept.
        """
        if self.compiled and self._score_compiled(self.compiled, batch):
            batch.scored[:] = True
            return
        if not self.constraints:
            return self._call(batch, range(len(batch)), island, deadline)
        self.check(batch, island, deadline)
        waiting = [row for row in (~batch.scored).nonzero()[0].tolist() if row not in batch.unchecked]
        while waiting and not batch.unchecked:
            began, count = monotonic(), len(waiting) if self.batch else self.stride
            self._call(batch, waiting[:count], island, deadline)
            self.check(batch, island, max(deadline, monotonic() + CHECK_TIME))
            if (now := monotonic()) > deadline:
                return
            if count <= len(waiting):
                self.stride = 2 * count if now - began < CHECK_TIME else count // 2 or 1
            del waiting[:count]

    def rows_of(self, returned: Any, n: int) -> Any:
        """The answer for a batch of `n`, as one answer a candidate."""
        return answers.rows_of(returned, n, self.goals.names if self.goals else ())

    def enter(self, batch: Batch, rows: Sequence[int], returned: Any, island: int) -> None:
        """Enter the objective's answers for `rows`: together or, if they differ in shape, one at a time."""
        if not len(rows):
            return
        at = slice(rows.start, rows.stop) if type(rows) is range else np.array(rows)
        values = None if self.goals or type(returned[0]) is Outcome else answers.numbers(returned)
        if values is None or values.shape != (len(rows),):
            try:
                values = answers.vectors_of(returned, self.goals.names) if self.goals else answers.values_of(returned)
                excess = answers.constraint_values_of([getattr(answer, "constraints", ()) for answer in returned])
            except BadReturn as error:
                if len(rows) == 1:
                    self.fail(error, batch, rows[0], island)
                for row, answer in zip(rows, returned, strict=True):
                    self.enter(batch, [row], [answer], island)
                return
            if excess.size:
                _add_margins(batch, at, margins_of(excess, -np.inf, 0.0))
            batch.info |= {row: a.info for row, a in zip(rows, returned, strict=True) if type(a) is Outcome and a.info}
        if self.goals:
            self.goals.enter(batch, at, values)
        else:
            batch.values[at] = values
        if self.constraints:
            batch.unchecked |= dict.fromkeys(rows, True)
        else:
            batch.scored[at] = True

    def check(self, batch: Batch, island: int, deadline: float = math.inf) -> None:
        """Call the constraint functions for the rows that wait for them, until the clock passes `deadline`."""
        rows = sorted(batch.unchecked)
        points = list(self.space.points(batch.genes[rows])) if rows else []
        measured: list[Any] = []
        try:
            while True:
                try:
                    return _calls(self._measure, (), points[len(measured) :], measured, deadline)
                except Exception as error:
                    self.fail(error, batch, rows[len(measured)], island)
                    del rows[len(measured)], points[len(measured)]
        finally:
            self._enter_constraints(batch, rows[: len(measured)], measured, island)

    def fail(self, error: Exception, batch: Batch, row: int, island: int) -> None:
        """Record that `row` failed, or raise `error` with its island and input, as `on_error` says."""
        if self.skip and not isinstance(error, BadReturn):
            batch.failures.setdefault(row, "".join(traceback.format_exception_only(error)).strip())
            batch.values[row], batch.scored[row] = np.nan, True
            batch.objectives[row : row + 1] = np.nan
            batch.unchecked.pop(row, None)
            return
        point = self.space.point(batch.genes[row])
        vars(error).update(island=island, x=point)
        error.add_note(f"Raised on island {island} for x = {point if isinstance(point, dict) else point.tolist()}")
        raise error

    def _score_compiled(self, compiled: Compiled, batch: Batch) -> bool:
        genes = np.ascontiguousarray(batch.genes)
        if not self.goals:
            return evaluate(*compiled, genes, len(genes), batch.values)
        values = np.empty((len(genes), len(self.goals)))
        evaluate(*compiled, genes, len(genes), values.ravel())
        self.goals.enter(batch, slice(None), values)
        return True

    def _call(self, batch: Batch, rows: Sequence[int], island: int, deadline: float) -> None:
        genes = batch.genes[rows.start : rows.stop] if type(rows) is range else batch.genes[list(rows)]
        if self.batch:
            return self._call_together(batch, rows, genes, island)
        points = self.space.points(genes)
        returned: list[Any] = []
        tries = 0
        try:
            while True:
                start = len(returned)
                try:
                    return _calls(self.function, self.args, points[start:], returned, deadline)
                except Exception as error:
                    place = len(returned)
                    tries = tries + 1 if place == start else 1
                    points[place] = self.space.point(genes[place])  # The failed call may have written to it.
                    if tries > self.retries:
                        self._fail_call(error, batch, rows[place], island)
                        returned.append(math.nan)
                        tries = 0
        finally:
            self.enter(batch, rows[: len(returned)], returned, island)

    def _call_together(self, batch: Batch, rows: Sequence[int], genes: np.ndarray, island: int) -> None:
        """A call that fails is split, to find the rows at fault."""
        for _ in range(self.retries + 1):
            returned: list[Any] = []
            try:
                _calls(self.function, self.args, [self.space.batch(genes)], returned, math.inf)
            except Exception as error:
                failure = error
            else:
                return self.enter(batch, rows, self.rows_of(returned[0], len(rows)), island)
        if len(rows) == 1:
            self._fail_call(failure, batch, rows[0], island)
            return self.enter(batch, rows, [math.nan], island)
        for half in (rows[: (len(rows) + 1) // 2], rows[(len(rows) + 1) // 2 :]):
            self._call(batch, half, island, math.inf)
        if not self.skip:
            failure.add_note(f"Raised on island {island} for a batch of {len(rows)} candidates, but for neither half")
            raise failure

    def _fail_call(self, error: Exception, batch: Batch, row: int, island: int) -> None:
        """The row goes on as a NaN, so that its constraints are still measured and can guide the search."""
        self.fail(error, batch, row, island)
        batch.scored[row] = False

    def _measure(self, point: Any) -> list[Any]:
        return [copied(constraint.function(point.copy())) for constraint in self.constraints]

    def _enter_constraints(self, batch: Batch, rows: list[int], measured: list[Any], island: int) -> None:
        if not rows:
            return
        try:
            columns = zip(self.constraints, zip(*measured, strict=True), strict=True)
            margins = [margins_of(answers.constraint_values_of(column), c.low, c.high) for c, column in columns]
        except Exception as error:
            if len(rows) == 1:
                return self.fail(error, batch, rows[0], island)
            for row, measures in zip(rows, measured, strict=True):
                self._enter_constraints(batch, [row], [measures], island)
            return
        _add_margins(batch, at := np.array(rows), np.concatenate(margins, axis=1))
        batch.scored[at] = True
        for row in rows:
            del batch.unchecked[row]


def _add_margins(batch: Batch, at: Any, margins: np.ndarray) -> None:
    """Put constraints before those that the rows have, and add to their violations."""
    if margins.size:
        excess = np.maximum(np.fmax(margins[..., 0], margins[..., 1]), 0)
        batch.violations[at] += excess.cumsum(axis=1)[:, -1]  # In one order, whatever the batch.
        earlier = batch.margins[at] if batch.margins.size else margins[:, :0]
        width = np.flatnonzero(~np.isnan(earlier).all(axis=(0, 2))).max(initial=-1) + 1 if earlier.size else 0
        batch.set_margins(at, np.concatenate([margins, earlier[:, :width]], axis=1) if width else margins)


def _calls(function: Any, args: tuple[Any, ...], inputs: Any, returned: list[Any], deadline: float) -> None:
    """Every call to the user's code is made here, which is the one place that an interrupt may break into."""
    for x in inputs:
        answer = function(x, *args)
        returned.append(answer if isinstance(answer, float) else copied(answer))
        if monotonic() > deadline:
            return


def is_in_user_code(frame: FrameType | None) -> bool:
    return any(outer.f_code is _calls.__code__ for outer, _ in traceback.walk_stack(frame or sys._getframe()))
