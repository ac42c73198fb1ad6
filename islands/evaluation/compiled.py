"""Objectives that compiled loops call by address, with no Python in between."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from islands.compiling.jit import kernel

_DOUBLES = types.CPointer(types.float64)
SIGNATURE = types.int64(_DOUBLES, types.int64, types.int64, _DOUBLES, _DOUBLES)
"""(candidates, n, dim, data, values) -> 0, or 1 after a failure. A row's value must not depend on the other rows."""


class Compiled(NamedTuple):
    """A C function of SIGNATURE, and the numbers that it reads."""

    address: int
    data: np.ndarray


class BuiltIn:
    """An objective that knows its own bounds, and takes one candidate or a batch."""

    @property
    def objectives(self) -> int:
        """With several, its compiled form writes a row of values a candidate."""
        return 1

    @property
    def bounds(self) -> list[tuple[float, float]]:
        raise NotImplementedError

    def compiled_objective(self) -> Compiled | None:
        """The objective as kernels can call it, if they can."""
        return None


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
