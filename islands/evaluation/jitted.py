"""A user's Numba function, wrapped so that compiled loops can call it by address."""

import functools
from typing import Any

import numba
import numpy as np
from numba import types
from numba.experimental import structref
from numba.extending import intrinsic

from islands.evaluation.compiled import SIGNATURE, Compiled
from islands.evaluation.decoder import decode, decoder_of
from islands.space.space import Space


@structref.register
class _BoxType(types.StructRef):
    pass


class _Box(structref.StructRefProxy):
    """Keeps `args` in native form at one address, so that new values of the same types need no new wrapper."""


structref.define_proxy(_Box, _BoxType, ["args"])


class Jitted:
    """`compiled` is None where Python has to make the calls. It is good for as long as this object lives."""

    def __init__(self, function: Any, args: tuple[Any, ...], batch: bool, space: Space | None = None) -> None:
        self.compiled, coded = None, space is not None and not space.plain
        args = (decoder_of(space), args) if space and coded else args
        try:
            self._wrapper = _wrapper(function, numba.typeof(args), batch, coded)
            self._box = _Box(args) if args else None
        except (numba.core.errors.NumbaError, NotImplementedError, ValueError, TypeError):
            return
        address = self._box._meminfo.data if self._box else 0
        self.compiled = Compiled(self._wrapper.address, np.array([address], dtype=np.uintp).view(float))


@functools.lru_cache(maxsize=256)
def _wrapper(function: Any, args_type: Any, batch: bool, coded: bool) -> Any:
    """The function gets a copy of its input, to which it may write. If `coded`, the args come after a decoder."""

    @intrinsic
    def unbox(typing: Any, data: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            if not len(args_type):
                return context.make_tuple(builder, args_type, [])
            to_box = context.get_value_type(args_type).as_pointer().as_pointer()
            args = builder.load(builder.load(builder.bitcast(values[0], to_box)))
            context.nrt.incref(builder, args_type, args)
            return args

        return args_type(data), generate

    def each(candidates: np.ndarray, values: np.ndarray, args: Any) -> None:
        x = np.empty(candidates.shape[1])
        for row in range(len(values)):
            for j in range(len(x)):
                x[j] = candidates[row, j]
            values[row] = function(x, *args)

    def each_decoded(candidates: np.ndarray, values: np.ndarray, args: Any) -> None:
        x, order = np.empty_like(args[0].fixed), np.empty(candidates.shape[1], dtype=np.int64)
        for row in range(len(values)):
            decode(args[0], candidates[row], x, order)
            values[row] = function(x, *args[1])

    def together(candidates: np.ndarray, values: np.ndarray, args: Any) -> None:
        if coded:
            fixed, order = args[0].fixed, np.empty(candidates.shape[1], dtype=np.int64)
            points = np.empty((len(values), len(fixed)), dtype=fixed.dtype)
            for row in range(len(values)):
                decode(args[0], candidates[row], points[row], order)
            returned = function(points, *args[1])
        else:
            returned = function(candidates.copy(), *args)
        if returned.shape != values.shape:
            raise ValueError
        for row in range(len(values)):
            values[row] = returned[row]

    scorer = together if batch else each_decoded if coded else each
    score = numba.njit(scorer, no_cpython_wrapper=True, no_cfunc_wrapper=True)

    def wrapper(candidates: Any, n: int, dim: int, data: Any, values: Any) -> int:
        try:
            score(numba.carray(candidates, (n, dim)), numba.carray(values, n), unbox(data))
        except Exception:
            return 1
        return 0

    return numba.cfunc(SIGNATURE)(wrapper)
