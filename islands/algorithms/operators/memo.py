"""The costs of recent candidates, so that a search need not ask for them again. A newer one may displace an older."""

import math
from typing import NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.compiling.jit import kernel

PLACES = 2**14


class Memo(NamedTuple):
    keys: np.ndarray
    costs: np.ndarray


def empty_memo() -> Memo:
    return Memo(np.zeros(PLACES, dtype=np.int64), np.zeros(PLACES))


@kernel(allocates=False)
def key_of(row: np.ndarray) -> int:
    key = np.uint64(1)
    for j in range(len(row)):
        key += random.word_at(np.float64(row[j] + 0.0).view(np.uint64), j)
    return np.int64(key)  # type: ignore[return-value]


@kernel(allocates=False, inline=True)
def recall(memo: Memo, key: int) -> float:
    """NaN for a candidate that it does not hold."""
    return memo.costs[key & (PLACES - 1)] if memo.keys[key & (PLACES - 1)] == key else math.nan


@kernel(allocates=False, inline=True)
def note(memo: Memo, key: int, cost: float) -> None:
    memo.keys[key & (PLACES - 1)], memo.costs[key & (PLACES - 1)] = key, cost
