"""tanh, exp, log and softmax on vectors of 64 table rows, to about single precision."""

import numpy as np

from islands.compiling.jit import kernel
from islands.neural.kernels.lanes import Lanes, exponent, larger, load, power_of_two, smaller, spread, store

LN2 = 0.6931471805599453
ROOT2 = 1.4142135623730951


@kernel(allocates=False, inline=True)
def tanh(x: Lanes) -> Lanes:
    """A minimax ratio of polynomials. It is within 1e-6 up to 6.5, and level from there, within 6e-6."""
    x = smaller(larger(x, -6.5), 6.5)
    u = x * x
    above = (11.58388912 * u + 737.9774747) * u + 6470.029956
    below = ((u + 142.5484177) * u + 3044.415729) * u + 6659.519049
    return x * (above / below + 0.02845387058)


@kernel(allocates=False, inline=True)
def exp(x: Lanes) -> Lanes:
    """For x <= 0. It levels off at exp(-40), which keeps slow subnormal numbers out of the gradients."""
    x = larger(x, -40.0) * (1 / LN2)
    scale = power_of_two(x + 127.5)
    r = x - exponent(scale)  # The polynomial is a fit of 2^r from -0.5 to 0.5.
    return scale * (
        ((((1.32670189e-3 * r + 9.67550765e-3) * r + 0.0555074291) * r + 0.240221209) * r + 0.693146949) * r + 1.0
    )


@kernel(allocates=False, inline=True)
def log(x: Lanes) -> Lanes:
    """For x >= 1: x = m 2^e with m near 1, and log m = 2 artanh((m - 1) / (m + 1))."""
    e = exponent(x * ROOT2)
    m = x * power_of_two(127.0 - e)
    s = (m - 1.0) / (m + 1.0)
    u = s * s
    return e * LN2 + s * (((u * (2 / 7) + 2 / 5) * u + 2 / 3) * u + 2.0)


@kernel(allocates=False, inline=True)
def log_sum_exp(scores: np.ndarray, shares: np.ndarray, start: int, count: int) -> Lanes:
    """Returns log(sum(exp(scores))) over `count` rows. The same rows of `shares` get the softmax, up to a factor."""
    top, whole = load(scores, start), spread(0.0)
    for row in range(start + 1, start + count):
        top = larger(top, load(scores, row))
    for row in range(start, start + count):
        share = exp(load(scores, row) - top)
        store(shares, row, share)
        whole += share
    return top + log(whole)


@kernel(allocates=False)
def normalise(shares: np.ndarray, start: int, count: int) -> None:
    """Scale `count` rows so that they add up to 1."""
    whole = spread(0.0)
    for row in range(start, start + count):
        whole += load(shares, row)
    scale = 1.0 / whole
    for row in range(start, start + count):
        store(shares, row, load(shares, row) * scale)
