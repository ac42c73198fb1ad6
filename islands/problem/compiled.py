"""Objectives that compiled loops call by address, with no Python in between."""

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from islands.jit import kernel

_DOUBLES = types.CPointer(types.float64)
SIGNATURE = types.int64(_DOUBLES, types.int64, types.int64, _DOUBLES, _DOUBLES)
"""(candidates, n, dim, data, values) -> 0, or 1 after a failure. A row's value must not depend on the other rows."""


class Compiled(NamedTuple):
    """A C function of SIGNATURE, and the numbers that it reads."""

    address: int
    data: np.ndarray


@intrinsic
def _call(typing: Any, address: Any, candidates: Any, n: Any, dim: Any, data: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        passed = [
            cgutils.create_struct_proxy(kind)(context, builder, arg).data if isinstance(kind, types.Array) else arg
            for kind, arg in zip(signature.args[1:], args[1:], strict=True)
        ]
        function = ir.FunctionType(ir.IntType(64), [arg.type for arg in passed])
        return builder.call(builder.inttoptr(args[0], function.as_pointer()), passed)

    return types.int64(address, candidates, n, dim, data, values), generate


@kernel(allocates=False)
def evaluate(address: int, data: np.ndarray, candidates: np.ndarray, n: int, values: np.ndarray) -> bool:
    """Score the first `n` rows of a C-ordered matrix into `values`. False if the objective raised."""
    return _call(address, candidates, n, candidates.shape[1], data, values) == 0


_WRAPPERS: "weakref.WeakKeyDictionary[Any, dict[bool, Any]]" = weakref.WeakKeyDictionary()


class Jitted:
    """A user's Numba function, wrapped to SIGNATURE. `compiled` is None where Python has to make the calls."""

    def __init__(self, function: Any, args: tuple[Any, ...], batch: bool) -> None:
        known = {} if args else _WRAPPERS.setdefault(function, {})  # Arguments are compiled in as constants.
        if batch not in known:
            try:
                known[batch] = numba.cfunc(SIGNATURE)(_wrap(function, args, batch))
            except (numba.core.errors.NumbaError, NotImplementedError):
                known[batch] = None
        self._wrapper = known[batch]
        self.compiled = Compiled(self._wrapper.address, np.empty(0)) if self._wrapper else None


def _wrap(function: Any, args: tuple[Any, ...], batch: bool) -> Callable[..., int]:
    @numba.njit
    def each(candidates: np.ndarray, values: np.ndarray) -> None:
        for row in range(len(values)):
            values[row] = function(candidates[row], *args)

    @numba.njit
    def together(candidates: np.ndarray, values: np.ndarray) -> None:
        returned = function(candidates, *args)
        if returned.shape != values.shape:
            raise ValueError
        for row in range(len(values)):
            values[row] = returned[row]

    score = together if batch else each

    def wrapper(candidates: Any, n: int, dim: int, data: Any, values: Any) -> int:
        try:
            score(numba.carray(candidates, (n, dim)).copy(), numba.carray(values, n))  # It may write to its input.
        except Exception:
            return 1
        return 0

    return wrapper
