"""Forward and backward through fully connected layers, with tanh between them.

`sizes` counts each layer's units, inputs first. `values` and `errors` have a row a unit, in that order.
A layer's weights are a matrix with a row for each input, then a row of biases, and a column for each unit.
"""

import numpy as np

from islands.compiling.jit import kernel
from islands.neural.kernels.curves import tanh
from islands.neural.kernels.lanes import Lanes, load, spread, store, total, weight


@kernel(allocates=False, inline=True)
def _fire(values: np.ndarray, unit: int, drive: Lanes, is_hidden: bool) -> None:
    store(values, unit, tanh(drive) if is_hidden else drive)


@kernel(allocates=False)
def forward(sizes: np.ndarray, weights: np.ndarray, values: np.ndarray) -> None:
    """Several units at once share each load of an input, and fill the CPU's pipelines."""
    below = at = 0
    for layer in range(1, len(sizes)):
        n, m, is_hidden = sizes[layer - 1], sizes[layer], layer < len(sizes) - 1
        for j in range(0, m - 3, 4):
            w = at + n * m + j
            a, b, c, d = weight(weights, w), weight(weights, w + 1), weight(weights, w + 2), weight(weights, w + 3)
            for i in range(n):
                x, w = load(values, below + i), at + i * m + j
                a += x * weight(weights, w)
                b += x * weight(weights, w + 1)
                c += x * weight(weights, w + 2)
                d += x * weight(weights, w + 3)
            _fire(values, below + n + j, a, is_hidden)
            _fire(values, below + n + j + 1, b, is_hidden)
            _fire(values, below + n + j + 2, c, is_hidden)
            _fire(values, below + n + j + 3, d, is_hidden)
        for j in range(m - m % 4, m):
            a = weight(weights, at + n * m + j)
            for i in range(n):
                a += load(values, below + i) * weight(weights, at + i * m + j)
            _fire(values, below + n + j, a, is_hidden)
        below, at = below + n, at + (n + 1) * m


@kernel(allocates=False)
def backward(sizes: np.ndarray, weights: np.ndarray, values: np.ndarray, errors: np.ndarray, slope: np.ndarray) -> None:
    """Given the outputs' errors, add to each weight's slope."""
    above, at = len(values) - sizes[-1], len(weights)
    for layer in range(len(sizes) - 1, 0, -1):
        n, m = sizes[layer - 1], sizes[layer]
        below, at = above - n, at - (n + 1) * m
        for j in range(m):
            slope[at + n * m + j] += total(load(errors, above + j))
        for i in range(n):
            x, blame = load(values, below + i), spread(0.0)
            for j in range(m):
                error = load(errors, above + j)
                slope[at + i * m + j] += total(x * error)
                blame += error * weight(weights, at + i * m + j)
            store(errors, below + i, blame * (1.0 - x * x))
        above = below
