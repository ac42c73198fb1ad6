"""Whole passes over a table: a population's losses, one network's gradient, and its outputs.

A block holds 64 table rows side by side. Its own rows are the inputs, the targets, and last a 1 for each lane in use.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from islands.compiling.jit import kernel
from islands.neural.kernels import layers, rules
from islands.neural.kernels.curves import log_sum_exp, normalise
from islands.neural.kernels.lanes import WIDTH, Lanes, load, spread, store, total


class Passes(NamedTuple):
    losses: Any
    gradient: Any
    outputs: Any


def blocks_of(*matrices: np.ndarray) -> np.ndarray:
    """Matrices with a row for each table row, as blocks."""
    n = len(matrices[0])
    whole, rest = divmod(n, WIDTH)
    blocks = np.zeros((whole + bool(rest), sum(matrix.shape[1] for matrix in matrices) + 1, WIDTH), np.float32)
    at = 0
    for matrix in (*matrices, np.ones((n, 1), np.float32)):
        width = matrix.shape[1]
        place = blocks[:, at : at + width].transpose(0, 2, 1)
        place[:whole] = matrix[: n - rest].reshape(whole, WIDTH, width)
        place[whole:, :rest] = matrix[n - rest :]
        at += width
    return blocks


@kernel(allocates=False)
def _take_inputs(sizes: np.ndarray, block: np.ndarray, values: np.ndarray) -> None:
    for i in range(sizes[0]):
        store(values, i, load(block, i))


@kernel(allocates=False, inline=True)
def _loss(sizes: np.ndarray, classifies: bool, block: np.ndarray, values: np.ndarray, answers: np.ndarray) -> float:
    """The block's summed cross-entropy or half squared error. For classes, `answers` gets their odds."""
    first = len(values) - sizes[-1]
    loss: Lanes = log_sum_exp(values, answers, first, sizes[-1]) if classifies else spread(0.0)
    for j in range(sizes[-1]):
        output, target = load(values, first + j), load(block, sizes[0] + j)
        loss = loss - output * target if classifies else loss + 0.5 * (output - target) * (output - target)
    return total(loss * load(block, len(block) - 1))


@functools.cache
def passes(fuzzy: bool) -> Passes:
    forward, backward = (rules.forward, rules.backward) if fuzzy else (layers.forward, layers.backward)

    @kernel(allocates=False)
    def losses(sizes: Any, classifies: bool, blocks: Any, population: Any, values: Any, errors: Any, sums: Any) -> None:
        for b in range(len(blocks)):  # A block stays in the cache while every network passes over it.
            _take_inputs(sizes, blocks[b], values)
            for p in range(len(population)):
                forward(sizes, population[p], values)
                sums[p] += _loss(sizes, classifies, blocks[b], values, errors)

    @kernel(allocates=False)
    def gradient(
        sizes: Any, classifies: bool, blocks: Any, weights: Any, values: Any, errors: Any, slope: Any
    ) -> float:
        loss, first = 0.0, len(values) - sizes[-1]
        for b in range(len(blocks)):
            block = blocks[b]
            _take_inputs(sizes, block, values)
            forward(sizes, weights, values)
            loss += _loss(sizes, classifies, block, values, errors)
            if classifies:
                normalise(errors, first, sizes[-1])
            for j in range(sizes[-1]):
                answer = load(errors, first + j) if classifies else load(values, first + j)
                store(errors, first + j, (answer - load(block, sizes[0] + j)) * load(block, len(block) - 1))
            backward(sizes, weights, values, errors, slope)
        return loss

    @kernel(allocates=False)
    def outputs(sizes: Any, blocks: Any, weights: Any, values: Any, out: Any) -> None:
        for b in range(len(blocks)):
            _take_inputs(sizes, blocks[b], values)
            forward(sizes, weights, values)
            for j in range(sizes[-1]):
                store(out[b], j, load(values, len(values) - sizes[-1] + j))

    return Passes(losses, gradient, outputs)
