"""The costs of recent candidates, so that a search need not ask for them again. A newer one may displace an older."""

import math
from typing import NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.compiling.jit import kernel
from islands.space.space import Space
from islands.space.variables import REAL

PLACES = 2**14


class Memo(NamedTuple):
    keys: np.ndarray
    costs: np.ndarray


def empty_memo(space: Space) -> Memo:
    """A small space gets two places a candidate, unless inactive or real genes give one candidate several keys."""
    is_small = 2 * space.count < PLACES and not space.is_conditional and REAL not in space.kinds
    places = 1 << (2 * int(space.count) - 1).bit_length() if is_small else PLACES
    return Memo(np.zeros(places, dtype=np.int64), np.zeros(places))


@kernel(allocates=False)
def key_of(row: np.ndarray) -> int:
    key = np.uint64(1)
    for j in range(len(row)):
        key += random.word_at(np.float64(row[j] + 0.0).view(np.uint64), j)
    return np.int64(key)  # type: ignore[return-value]


@kernel(allocates=False, inline=True)
def _place(keys: np.ndarray, key: int) -> int:
    """Keys that are equal modulo PLACES displace each other. A smaller table keeps the rest apart by linear probing."""
    mask = len(keys) - 1
    place, last = key & mask, (key - 1) & mask
    while keys[place] != 0 and (keys[place] ^ key) & (PLACES - 1) != 0 and place != last:
        place = (place + 1) & mask
    return place


@kernel(allocates=False, inline=True)
def recall(memo: Memo, key: int) -> float:
    """NaN for a candidate that it does not hold."""
    place = _place(memo.keys, key)
    return memo.costs[place] if memo.keys[place] == key else math.nan


@kernel(allocates=False, inline=True)
def note(memo: Memo, key: int, cost: float) -> None:
    place = _place(memo.keys, key)
    memo.keys[place], memo.costs[place] = key, cost
