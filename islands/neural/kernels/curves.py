"""tanh, exp, log and softmax on lanes, to about single precision."""

import numpy as np

from islands.jit import kernel
from islands.neural.kernels.lanes import Lanes, exponent, larger, load, power_of_two, smaller, spread, store

LN2 = 0.6931471805599453
ROOT2 = 1.4142135623730951


@kernel(allocates=False, inline=True)
def tanh(x: Lanes) -> Lanes:
    """A minimax ratio of polynomials. It is within 1e-6 up to 6.5, and level from there, within 6e-6."""
    x = smaller(larger(x, -6.5), 6.5)
    u = x * x
    above = ((4.27266149e-6 * u + 2.34850944e-3) * u + 0.123823189) * u + 1.0
    below = ((1.50160994e-4 * u + 2.14052121e-2) * u + 0.457152492) * u + 1.0
    return x * above / below


@kernel(allocates=False, inline=True)
def exp(x: Lanes) -> Lanes:
    """For x <= 0. It levels off at exp(-40), which keeps slow subnormal numbers out of the gradients."""
    x = larger(x, -40.0)
    scale = power_of_two(x * (1 / LN2) + 127.5)
    r = x - exponent(scale) * LN2
    return scale * ((((((r * (1 / 720) + 1 / 120) * r + 1 / 24) * r + 1 / 6) * r + 0.5) * r + 1.0) * r + 1.0)


@kernel(allocates=False, inline=True)
def log(x: Lanes) -> Lanes:
    """For x >= 1: x = m 2^e with m near 1, and log m = 2 artanh((m - 1) / (m + 1))."""
    e = exponent(x * ROOT2)
    m = x * power_of_two(127.0 - e)
    s = (m - 1.0) / (m + 1.0)
    u = s * s
    return e * LN2 + s * (((u * (2 / 7) + 2 / 5) * u + 2 / 3) * u + 2.0)


@kernel(allocates=False, inline=True)
def softmax(scores: np.ndarray, shares: np.ndarray, start: int, count: int) -> Lanes:
    """Write the softmax of `count` rows of `scores` to the same rows of `shares`. Returns log(sum(exp(scores)))."""
    top, whole = load(scores, start), spread(0.0)
    for row in range(start + 1, start + count):
        top = larger(top, load(scores, row))
    for row in range(start, start + count):
        share = exp(load(scores, row) - top)
        store(shares, row, share)
        whole += share
    scale = 1.0 / whole
    for row in range(start, start + count):
        store(shares, row, load(shares, row) * scale)
    return top + log(whole)
