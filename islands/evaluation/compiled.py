"""Objectives that compiled loops call by address, with no Python in between."""

from typing import NamedTuple

import numpy as np
from numba import types

from islands.compiling.addresses import DOUBLES, call_at
from islands.compiling.jit import kernel

SIGNATURE = types.int64(DOUBLES, types.int64, types.int64, DOUBLES, DOUBLES)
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


@kernel(allocates=False)
def evaluate(address: int, data: np.ndarray, candidates: np.ndarray, n: int, values: np.ndarray) -> bool:
    """Score the first `n` rows of a C-ordered matrix into `values`. False if the objective raised."""
    return call_at(address, (candidates, n, candidates.shape[1], data, values)) == 0
