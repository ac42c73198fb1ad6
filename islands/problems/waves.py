"""Sines as polynomials, which vectorise where the C library's do not. Angles are in half turns."""

import math

import numpy as np

from islands.compiling.jit import kernel

# Taylor's series for sin(pi t) / t, highest power first. To t = 1/2 it is good to 3e-16.
SERIES = tuple((-1) ** k * math.pi ** (2 * k + 1) / math.factorial(2 * k + 1) for k in reversed(range(10)))


@kernel(allocates=False, inline=True)
def _near_zero(t: float) -> float:
    a, b, c, d, e, f, g, h, i, j = SERIES
    s = t * t
    return t * (j + s * (i + s * (h + s * (g + s * (f + s * (e + s * (d + s * (c + s * (b + s * a)))))))))


@kernel(allocates=False, inline=True)
def sine(t: float) -> float:
    """sin(pi t)."""
    t -= 2 * np.rint(t / 2)
    return math.copysign(_near_zero(min(abs(t), 1 - abs(t))), t)


@kernel(allocates=False, inline=True)
def sine_squared(t: float) -> float:
    """sin(pi t) ** 2. Twice this is 1 - cos(2 pi t), with none of its digits lost near zero."""
    root = _near_zero(t - np.rint(t))
    return root * root
