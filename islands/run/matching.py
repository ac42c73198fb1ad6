"""Matching the candidates given to `tell` with those that were asked, even after a file has rounded them."""

import decimal
import numbers
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from islands.errors import InputError
from islands.space.space import Space
from islands.space.variables import Real
from islands.tables.candidates import familiar_from, points_in
from islands.tables.sources import Source

OF_SIZE, OF_RANGE = 0.05, 0.005  # The most that rounding may have moved a number, as a share of either.


class Flat(NamedTuple):
    """A candidate's numbers with their variables' ranges, and all else about it."""

    numbers: np.ndarray
    ranges: np.ndarray
    rest: tuple[Any, ...]


def is_one(x: Any, space: Space, values: Any) -> bool:
    """Whether `x` is one candidate, and not a list or table of them."""
    if space.names:
        scalars = [field.name for field in space.fields if not (field.variable.size or field.parent)]
        if not (isinstance(x, Mapping) or getattr(x, "ndim", 0) == 1) or not hasattr(x, "keys"):
            return False
        return not isinstance(x.get(scalars[0]), list | np.ndarray) if scalars else np.ndim(x.get(space.names[0])) < 2
    is_flat = isinstance(x, list | tuple | np.ndarray) and np.array(x, dtype=object).ndim == 1 and len(x) > 0
    return is_flat and not isinstance(x[0], Mapping) and (len(space.variables) > 1 or not np.ndim(values))


def places_of(x: Any, genes: np.ndarray, space: Space) -> list[int]:
    """For each candidate in `x`, the row of `genes` that it is. No row is used twice."""
    if isinstance(x, list | tuple | np.ndarray):
        x = [row if isinstance(row, Mapping) or np.ndim(np.array(row, dtype=object)) else [row] for row in x]
    source, ranges = Source(x, "x", familiar_from(space)), _ranges(space)
    told = points_in(source, space, []) if len(source.lines) else []
    asked = [_flat(point, ranges) for point in space.points(genes)]
    alike: dict[Any, list[int]] = defaultdict(list)
    for row, flat in enumerate(asked):
        alike[flat.rest].append(row)
    left = {rest: np.array([asked[row].numbers for row in rows]) for rest, rows in alike.items()}
    places = []
    for point in told:
        flat = _flat(point, ranges)
        held = left.get(flat.rest, np.full((1, len(flat.numbers)), np.inf))
        with np.errstate(over="ignore", invalid="ignore"):
            gaps = (abs(held - flat.numbers) / _slack(flat)).max(axis=1)
        if not gaps.min() <= 1:
            raise InputError(f"no value is awaited for {point!r}: it was not asked, or has been told already")
        places.append(alike[flat.rest][nearest := gaps.argmin()])
        held[nearest] = np.inf
    return places


def _ranges(space: Space) -> dict[Any, float]:
    """By name or index, for the real variables on a linear scale."""
    variables = [(f.name, f.variable) for f in space.fields] if space.names else enumerate(space.variables)
    return {name: each.high - each.low for name, each in variables if isinstance(each, Real) and not each.log}


def _flat(point: Any, ranges: dict[Any, float]) -> Flat:
    rest: list[Any] = []
    values, widths = [0.0], [0.0]  # With one number at least, so that a used row can be marked.
    for name, value in (
        sorted(point.items(), key=lambda pair: str(pair[0])) if isinstance(point, Mapping) else enumerate(point)
    ):
        for item in value if isinstance(value, list | np.ndarray) else [value]:
            if not isinstance(item, numbers.Real | np.bool_):
                rest += [] if item is None else [(name, re.sub(r" at 0x\w+", "", str(item)))]
            elif item == item:
                values.append(float(item))
                widths.append(ranges.get(name, 0.0))
                rest.append(name)
    return Flat(np.array(values), np.array(widths), tuple(rest))


def _slack(told: Flat) -> np.ndarray:
    """How far each number may be from the one that was asked: by the digits that it has, or as a 32-bit float."""
    written: list[Any] = [decimal.Decimal(repr(number)).normalize().as_tuple() for number in told.numbers.tolist()]
    last_digit = np.array([10.0 ** (each.exponent if each.exponent != "F" else 0) for each in written])
    is_short = np.array([len(each.digits) <= 9 for each in written])
    with np.errstate(over="ignore"):
        is_short |= told.numbers.astype(np.float32) == told.numbers
    size = abs(told.numbers) * ((told.numbers % 1 != 0) | (abs(told.numbers) > 2**53))  # Whole numbers are exact.
    rounding = np.minimum(0.51 * last_digit, np.maximum(OF_SIZE * size, OF_RANGE * told.ranges))
    return np.maximum(rounding, 1.2e-7 * size * is_short) + 1e-13 * np.maximum(size, told.ranges) + 1e-300
