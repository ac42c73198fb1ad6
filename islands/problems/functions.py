"""The test functions' kernels. Each scores one candidate."""

import math

import numpy as np

from islands.jit import kernel


@kernel(allocates=False, reorder=True)
def sphere(x: np.ndarray) -> float:
    total = 0.0
    for j in range(len(x)):
        total += x[j] * x[j]
    return total


@kernel(allocates=False, reorder=True)
def rosenbrock(x: np.ndarray) -> float:
    total = 0.0
    for j in range(len(x) - 1):
        total += 100 * (x[j + 1] - x[j] * x[j]) ** 2 + (1 - x[j]) ** 2
    return total


@kernel(allocates=False, reorder=True)
def rastrigin(x: np.ndarray) -> float:
    total = 0.0
    for j in range(len(x)):
        total += x[j] * x[j] + 10 * (1 - math.cos(2 * math.pi * x[j]))
    return total


@kernel(allocates=False)
def ackley(x: np.ndarray) -> float:
    waves = 0.0
    for j in range(len(x)):
        waves += math.cos(2 * math.pi * x[j])
    return 20 * (1 - math.exp(-0.2 * math.sqrt(sphere(x) / len(x)))) + math.e - math.exp(waves / len(x))


@kernel(allocates=False)
def griewank(x: np.ndarray) -> float:
    product = 1.0
    for j in range(len(x)):
        product *= math.cos(x[j] / math.sqrt(j + 1))
    return sphere(x) / 4000 + 1 - product


@kernel(allocates=False)
def schwefel(x: np.ndarray) -> float:
    total = 0.0
    for j in range(len(x)):
        inside = min(max(x[j], -500.0), 500.0)  # Beyond its bounds, where a shift can reach, it would fall further.
        total += 418.9828872724338 - inside * math.sin(math.sqrt(abs(inside))) + 1e-2 * (x[j] - inside) ** 2
    return total
