"""Forward and backward through fully connected layers, with tanh between them.

`sizes` counts each layer's units, inputs first. `values` and `errors` have a row a unit, in that order.
A layer's weights are a matrix with a row for each input, then a row of biases, and a column for each unit.
"""

import numpy as np

from islands.compiling.jit import kernel
from islands.neural.kernels.curves import tanh
from islands.neural.kernels.lanes import UNITS, load, spread, store, total, weight, weighted_sums


@kernel(allocates=False)
def forward(sizes: np.ndarray, weights: np.ndarray, values: np.ndarray) -> None:
    """Several units at once share each load of an input, and fill the CPU's pipelines."""
    below = at = 0
    for layer in range(1, len(sizes)):
        n, m = sizes[layer - 1], sizes[layer]
        for j in range(0, m - UNITS + 1, UNITS):
            weighted_sums(values, below, n, weights, at + j, m, below + n + j)
        for j in range(m - m % UNITS, m):
            drive = weight(weights, at + n * m + j)
            for i in range(n):
                drive += load(values, below + i) * weight(weights, at + i * m + j)
            store(values, below + n + j, drive)
        below, at = below + n, at + (n + 1) * m
        if layer < len(sizes) - 1:
            for unit in range(below, below + m):
                store(values, unit, tanh(load(values, unit)))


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
            x = load(values, below + i)
            for j in range(m):
                slope[at + i * m + j] += total(x * load(errors, above + j))
        for i in range(n if layer > 1 else 0):  # The inputs need no errors.
            blame = spread(0.0)
            for j in range(m):
                blame += load(errors, above + j) * weight(weights, at + i * m + j)
            x = load(values, below + i)
            store(errors, below + i, blame * (1.0 - x * x))
        above = below
