"""Counting and listing the candidates of a space with no real variable."""

import functools
import itertools
import math

import numpy as np

from islands.space.bounds import Field
from islands.space.choices import Permutation

MOST_COUNTED = 2**62  # A larger count is given as infinity.


def count(fields: list[Field]) -> float:
    total: float = 1
    for field in fields:
        length = min(field.stop - field.start, 64)
        if field.branches:
            total *= sum(count(branch) for branch in field.branches)
        else:
            total *= (
                math.factorial(length) if isinstance(field.variable, Permutation) else field.variable.levels**length
            )
        if total > MOST_COUNTED:
            return math.inf
    return total


def listing(fields: list[Field], slots: int) -> np.ndarray:
    """A row a candidate, with zeros for the variables that are inactive or not among `fields`."""
    return functools.reduce(_product, (_rows(field, slots) for field in fields), np.zeros((1, slots)))


def _rows(field: Field, slots: int) -> np.ndarray:
    genes, length = field.variable.genes(), field.stop - field.start
    is_order = isinstance(field.variable, Permutation)
    values = np.array([*(itertools.permutations(genes) if is_order else itertools.product(genes, repeat=length))])
    rows = np.zeros((len(values), slots))
    rows[:, field.slots] = values
    if field.branches:
        return np.concatenate([row + listing(branch, slots) for row, branch in zip(rows, field.branches, strict=True)])
    return rows


def _product(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first[:, None] + second).reshape(-1, first.shape[1])
