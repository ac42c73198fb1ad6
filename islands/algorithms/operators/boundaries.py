"""What happens to a particle at a bound. Each rule gives a gene's place and velocity; `draw` is uniform on [0, 1)."""

import numpy as np

from islands.algorithms.rows import clip
from islands.compiling.jit import kernel


@kernel(allocates=False, inline=True)
def absorb(x: float, v: float, low: float, high: float, draw: float) -> tuple[float, float]:
    inside = clip(x, low, high)
    return inside, v if inside == x else 0.0


@kernel(allocates=False, inline=True)
def clamp(x: float, v: float, low: float, high: float, draw: float) -> tuple[float, float]:
    return clip(x, low, high), v


@kernel(allocates=False, inline=True)
def reflect(x: float, v: float, low: float, high: float, draw: float) -> tuple[float, float]:
    inside = clip(x, low, high)
    return clip(inside + (inside - x), low, high), v if inside == x else -v


@kernel(allocates=False, inline=True)
def wrap(x: float, v: float, low: float, high: float, draw: float) -> tuple[float, float]:
    wrapped = x - np.floor((x - low) / (high - low)) * (high - low)
    return x if clip(x, low, high) == x else clip(wrapped, low, high), v


@kernel(allocates=False, inline=True)
def redraw(x: float, v: float, low: float, high: float, draw: float) -> tuple[float, float]:
    return (x, v) if clip(x, low, high) == x else (clip(low + draw * (high - low), low, high), 0.0)


BOUNDARIES = {"absorb": absorb, "clamp": clamp, "reflect": reflect, "wrap": wrap, "redraw": redraw}
