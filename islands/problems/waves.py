"""Sines as polynomials, which vectorise where the C library's do not. Angles are in half turns."""

import math

import numpy as np

from islands.compiling.jit import kernel

# sin(pi t) / t in powers of t^2: Taylor's series, economised after Chebyshev. To t = 1/2 it is good to 4e-16.
SERIES = (
    *(3.1415926535897927, -5.167712780049786, 2.550164039861884, -0.5992645288256148),
    *(0.08214587882077493, -0.007370364352718201, 0.0004659870919775173, -2.1133714397960184e-05),
)


@kernel(allocates=False, inline=True)
def _near_zero(t: float) -> float:
    """Estrin's scheme, whose products need not wait for each other as Horner's do."""
    a, b, c, d, e, f, g, h = SERIES
    s = t * t
    q = s * s
    return t * ((a + s * b + q * (c + s * d)) + q * q * (e + s * f + q * (g + s * h)))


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
