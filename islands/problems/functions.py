"""The test functions' kernels. Each gives one candidate's height above the optimum, which lies `at` a point.

They are the published formulas, rewritten in z = x - at so that no digits cancel as z nears zero.
"""

import math

import numpy as np

from islands.compiling.jit import kernel
from islands.problems.waves import sine, sine_squared

Vector = np.ndarray
function = kernel(allocates=False, reorder=True, inline=True, short=True)


@function
def sphere(x: Vector, at: Vector, weights: Vector) -> float:
    total = 0.0
    for j in range(len(x)):
        z = _offset(x, at, j)
        total += z * z
    return total


@function
def weighted_sphere(x: Vector, at: Vector, weights: Vector) -> float:
    total = 0.0
    for j in range(len(x)):
        z = _offset(x, at, j)
        total += weights[j] * z * z
    return total


@function
def step(x: Vector, at: Vector, weights: Vector) -> float:
    total = 0.0
    for j in range(len(x)):
        stair = np.floor(_offset(x, at, j) + 0.5)
        total += stair * stair
    return total


@function
def quadric(x: Vector, at: Vector, weights: Vector) -> float:
    total = partial = 0.0
    for j in range(len(x)):
        partial += _offset(x, at, j)
        total += partial * partial
    return total


@function
def zakharov(x: Vector, at: Vector, weights: Vector) -> float:
    total = slope = 0.0
    for j in range(len(x)):
        z = _offset(x, at, j)
        total += z * z
        slope += weights[j] * z
    return total + slope**2 + slope**4


@function
def rosenbrock(x: Vector, at: Vector, weights: Vector) -> float:
    total = 0.0
    for j in range(len(x) - 1):
        z = _offset(x, at, j)
        total += 100 * (_offset(x, at, j + 1) - z * (2 + z)) ** 2 + z * z
    return total


@function
def rastrigin(x: Vector, at: Vector, weights: Vector) -> float:
    total = 0.0
    for j in range(len(x)):
        z = _offset(x, at, j)
        total += z * z + 20 * sine_squared(z)
    return total


@function
def ackley(x: Vector, at: Vector, weights: Vector) -> float:
    squares = waves = 0.0
    for j in range(len(x)):
        z = _offset(x, at, j)
        squares += z * z
        waves += sine_squared(z)
    return 20 * _rise(0.2 * math.sqrt(squares / len(x))) + math.e * _rise(2 * waves / len(x))


@kernel(allocates=False, inline=True)
def _rise(t: float) -> float:
    """1 - exp(-t). The C library's expm1 would take most of a small problem's time."""
    return t * (1 - t * (1 / 2 - t * (1 / 6 - t * (1 / 24 - t * (1 / 120))))) if t < 3e-3 else 1 - math.exp(-t)


@function
def griewank(x: Vector, at: Vector, weights: Vector) -> float:
    squares, product, dips, dips_squared = 0.0, 1.0, 0.0, 0.0
    for j in range(len(x)):
        z = _offset(x, at, j)
        dip = 2 * sine_squared(weights[j] * z)  # 1 - cos(z / sqrt(j + 1))
        squares += z * z
        product *= 1 - dip
        dips += dip
        dips_squared += dip * dip
    return squares / 4000 + (1 - product if dips > 1e-5 else dips - (dips * dips - dips_squared) / 2)


SCHWEFEL_AT = 420.96874635998205
_ROOT = math.sqrt(SCHWEFEL_AT)
_SIN, _COS = math.sin(_ROOT), math.cos(_ROOT)
_SQUARE = (_SIN - 3 * _COS / _ROOT) / 8  # Taylor's coefficients about the optimum.
_CUBE = (3 * _COS / _ROOT**3 + 3 * _SIN / _ROOT**2 + _COS / _ROOT) / 48


@function
def schwefel(x: Vector, at: Vector, weights: Vector) -> float:
    total = 0.0
    for j in range(len(x)):
        total += _schwefel(_offset(x, at, j))
    return total


@kernel(allocates=False, inline=True)
def _schwefel(z: float) -> float:
    y = z + SCHWEFEL_AT
    inside = min(max(y, -500.0), 500.0)  # Beyond its bounds, where a shift can reach, it would fall further.
    far = SCHWEFEL_AT * _SIN - inside * sine(math.sqrt(abs(inside)) * (1 / math.pi)) + 1e-2 * (y - inside) ** 2
    return z * z * (_SQUARE + _CUBE * z) if abs(z) < 1e-2 else far


@function
def levy(x: Vector, at: Vector, weights: Vector) -> float:
    first, last = _offset(x, at, 0) / 4, _offset(x, at, len(x) - 1) / 4
    total = 0.0
    for j in range(len(x) - 1):
        w = _offset(x, at, j) / 4
        total += w * w * (1 + 10 * sine_squared(w + 1 / math.pi))
    return total + sine_squared(first) + last * last * (1 + sine_squared(2 * last))


TANG_AT = -2.903534027771177
TANG_LEAST = (TANG_AT**4 - 16 * TANG_AT**2 + 5 * TANG_AT) / 2


@function
def styblinski_tang(x: Vector, at: Vector, weights: Vector) -> float:
    total = 0.0
    for j in range(len(x)):
        z = _offset(x, at, j)
        total += z * z * (3 * TANG_AT**2 - 8 + z * (2 * TANG_AT + z / 2))
    return total


@function
def salomon(x: Vector, at: Vector, weights: Vector) -> float:
    radius = math.sqrt(sphere(x, at, weights))
    return 2 * sine_squared(radius) + 0.1 * radius


@function
def schaffer(x: Vector, at: Vector, weights: Vector) -> float:
    total = 0.0
    for j in range(len(x) - 1):
        squares = _offset(x, at, j) ** 2 + _offset(x, at, j + 1) ** 2
        t = 1e-3 * squares
        total += (sine_squared(math.sqrt(squares) * (1 / math.pi)) + t * (1 + t / 2)) / (1 + t) ** 2
    return total


@function
def lunacek(x: Vector, at: Vector, weights: Vector) -> float:
    steepness = 1 - 1 / (2 * math.sqrt(len(x) + 20) - 8.2)
    apart = 2.5 + math.sqrt((2.5**2 - 1) / steepness)
    near = far = waves = 0.0
    for j in range(len(x)):
        z = _offset(x, at, j)
        near += z * z
        far += (z + apart) ** 2
        waves += sine_squared(z)
    return min(near, len(x) + steepness * far) + 20 * waves


@kernel(allocates=False, inline=True)
def _offset(x: Vector, at: Vector, j: int) -> float:
    """Apart from the functions, whose sums may be regrouped: this difference must be taken first."""
    return x[j] - at[j]
