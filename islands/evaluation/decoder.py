"""Decoding genes inside a compiled loop, for spaces whose candidates are vectors of numbers."""

from typing import NamedTuple

import numpy as np

from islands.compiling.jit import kernel
from islands.evaluation.keys import sort_keys
from islands.space.choices import array_of
from islands.space.space import Space
from islands.space.variables import POSITION, REAL


class Decoder(NamedTuple):
    """A gene of whole numbers counts from `first`. The count is an index into `listed`, or a number of steps."""

    fixed: np.ndarray
    """A candidate, of the type that the objective gets, with the values of the slots that have no gene."""
    slots: np.ndarray
    kinds: np.ndarray
    first: np.ndarray
    last: np.ndarray
    bases: np.ndarray
    steps: np.ndarray
    """Zero for a gene whose values are `listed` from its base on."""
    listed: np.ndarray
    orders: np.ndarray


def can_decode(space: Space) -> bool:
    """A log scale is left to NumPy, whose exponential differs from a kernel's in the last digit."""
    logs = any(getattr(field.variable, "log", False) for field in space.fields)
    return space.plain or (not space.names and not logs and space.point(space.low).dtype != object)


def decoder_of(space: Space) -> Decoder:
    fixed = space.point(space.low)
    listed: list[float] = []
    bases, steps = fixed.astype(float), np.ones(len(fixed))
    for field in space.fields:
        values = getattr(field.variable, "values", ())
        steps[field.slots] = 0 if values else getattr(field.variable, "step", 1)
        if values:
            bases[field.slots] = len(listed)
            listed += array_of(tuple(values)).tolist()
    free, table = space.free, np.array(listed, dtype=fixed.dtype)
    first, last = space.low + 0.5, space.high - 0.5
    return Decoder(fixed, free, space.kinds, first, last, bases[free], steps[free], table, space.genome.orders)


@kernel(allocates=False)
def decode(decoder: Decoder, genes: np.ndarray, x: np.ndarray, order: np.ndarray) -> None:
    """Write what `Space.point` gives. `order` is scratch."""
    if len(x) > len(genes):
        for slot in range(len(x)):
            x[slot] = decoder.fixed[slot]
    for j in range(len(genes)):
        if decoder.kinds[j] == REAL:
            x[decoder.slots[j]] = genes[j]
        elif decoder.kinds[j] != POSITION:
            count = min(max(np.rint(genes[j]), decoder.first[j]), decoder.last[j]) - decoder.first[j]
            if decoder.steps[j]:
                x[decoder.slots[j]] = decoder.bases[j] + decoder.steps[j] * count
            else:
                x[decoder.slots[j]] = decoder.listed[int(decoder.bases[j] + count)]
    for k in range(len(decoder.orders)):
        start, stop = decoder.orders[k, 0], decoder.orders[k, 1]
        sort_keys(genes[start:stop], order[: stop - start])
        slot, base = decoder.slots[start], int(decoder.bases[start])
        for place in range(stop - start):
            x[slot + place] = decoder.listed[base + order[place]]
