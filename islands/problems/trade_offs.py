"""Test problems with several objectives: ZDT (Zitzler, Deb and Thiele, 2000) and DTLZ (Deb et al., 2002).

Each function writes one candidate's objectives into `f`. `number` is the problem's within its family.
"""

import math

import numpy as np

from islands.compiling.jit import kernel

ZDT = {f"zdt{number}": number for number in (1, 2, 3, 4, 6)}
DTLZ = {f"dtlz{number}": number for number in range(1, 8)}
TRADE_OFFS = ZDT | DTLZ
ZDT6_START = 0.2807753188
ZDT3_END = (0.8518328654, -0.7733690123)
DTLZ7_END = 0.8594008566  # The last place at which x (1 + sin 3 pi x) is at a new height.


@kernel(allocates=False)
def zdt(number: int, x: np.ndarray, f: np.ndarray) -> None:
    total, rest = 0.0, len(x) - 1
    for j in range(1, len(x)):
        total += 10 + x[j] ** 2 - 10 * math.cos(4 * math.pi * x[j]) if number == 4 else x[j]
    g = 1 + (total if number == 4 else 9 * (total / rest) ** 0.25 if number == 6 else 9 * total / rest)
    f[0] = 1 - math.exp(-4 * x[0]) * math.sin(6 * math.pi * x[0]) ** 6 if number == 6 else x[0]
    ratio = f[0] / g
    h = 1 - (ratio**2 if number == 2 or number == 6 else math.sqrt(ratio))
    f[1] = g * (h - ratio * math.sin(10 * math.pi * f[0]) if number == 3 else h)


@kernel(allocates=False)
def dtlz(number: int, x: np.ndarray, f: np.ndarray) -> None:
    m, g = len(f), 0.0
    for j in range(m - 1, len(x)):
        z = x[j] - 0.5
        if number == 1 or number == 3:
            g += 100 * (1 + z * z - math.cos(20 * math.pi * z))
        else:
            g += x[j] ** 0.1 if number == 6 else 9 * x[j] / (len(x) - m + 1) if number == 7 else z * z
    if number == 7:
        f[m - 1] = (2 + g) * m
        for k in range(m - 1):
            f[k] = x[k]
            f[m - 1] -= x[k] * (1 + math.sin(3 * math.pi * x[k]))
        return
    product = (1 + g) * (0.5 if number == 1 else 1.0)
    for k in range(m - 1):
        t = x[k] ** 100 if number == 4 else (1 + 2 * g * x[k]) / (2 + 2 * g) if number >= 5 and k else x[k]
        f[m - 1 - k] = product * (1 - t if number == 1 else math.sin(t * math.pi / 2))
        product *= t if number == 1 else math.cos(t * math.pi / 2)
    f[0] = product


def extent(name: str, m: int) -> tuple[np.ndarray, np.ndarray]:
    """The best and the worst of each objective along the front that the problem's authors give."""
    ideal, nadir = np.zeros(m), np.ones(m)
    if name == "zdt3":
        nadir[0], ideal[1] = ZDT3_END
    elif name == "zdt6":
        ideal[0], nadir[1] = ZDT6_START, 1 - ZDT6_START**2
    elif name == "dtlz1":
        nadir /= 2
    elif name in ("dtlz5", "dtlz6"):
        nadir = np.sqrt(0.5) ** np.minimum(np.arange(m)[::-1], m - 2)
    elif name == "dtlz7":
        nadir[:-1], nadir[-1] = DTLZ7_END, 2 * m
        ideal[-1] = 2 * m - (m - 1) * DTLZ7_END * (1 + math.sin(3 * math.pi * DTLZ7_END))
    return ideal, nadir
