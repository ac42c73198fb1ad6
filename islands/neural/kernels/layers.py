"""Forward and backward through fully connected layers, with tanh between them.

`sizes` counts each layer's units, inputs first. `values` and `errors` have a row a unit, in that order.
A layer's weights are a matrix with a row for each input, then a row of biases, and a column for each unit.
"""

import numpy as np

from islands.jit import kernel
from islands.neural.kernels.curves import tanh
from islands.neural.kernels.lanes import load, spread, store, total, weight


@kernel(allocates=False)
def forward(sizes: np.ndarray, weights: np.ndarray, values: np.ndarray) -> None:
    below = at = 0
    for layer in range(1, len(sizes)):
        n, m = sizes[layer - 1], sizes[layer]
        for j in range(0, m, 2):  # Two units at once share each load, and fill the CPU's pipelines.
            k = j + (j + 1 < m)
            a, b = weight(weights, at + n * m + j), weight(weights, at + n * m + k)
            for i in range(n):
                x = load(values, below + i)
                a += x * weight(weights, at + i * m + j)
                b += x * weight(weights, at + i * m + k)
            if layer < len(sizes) - 1:
                a, b = tanh(a), tanh(b)
            store(values, below + n + j, a)
            store(values, below + n + k, b)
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
