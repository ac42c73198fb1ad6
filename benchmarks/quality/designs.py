"""Two constrained designs from the engineering literature, with their best known feasible values."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import islands


class Design(NamedTuple):
    outcome: Callable[[np.ndarray], islands.Outcome]
    bounds: list[Any]
    best_known: float


def _pressure_vessel(x: np.ndarray) -> islands.Outcome:
    """The two thicknesses are counted in sixteenths of an inch."""
    shell, head, radius, length = x[0] / 16, x[1] / 16, x[2], x[3]
    cost = 0.6224 * shell * radius * length + 1.7781 * head * radius**2 + shell**2 * (3.1661 * length + 19.84 * radius)
    volume = math.pi * radius**2 * (length + 4 / 3 * radius)
    return islands.Outcome(cost, [0.0193 * radius - shell, 0.00954 * radius - head, 1_296_000 - volume])


def _welded_beam(x: np.ndarray) -> islands.Outcome:
    weld, joint, height, width = x.tolist()
    load, length, young, rigidity = 6000, 14, 30e6, 12e6
    radius = math.hypot(joint / 2, (weld + height) / 2)
    inertia = 2 * math.sqrt(2) * weld * joint * (joint**2 / 12 + ((weld + height) / 2) ** 2)
    direct, twisting = load / (math.sqrt(2) * weld * joint), load * (length + joint / 2) * radius / inertia
    shear = math.sqrt(direct**2 + direct * twisting * joint / radius + twisting**2)
    buckling = 4.013 * young * height * width**3 / 6 / length**2
    buckling *= 1 - height / (2 * length) * math.sqrt(young / (4 * rigidity))
    bar = 0.04811 * height * width * (length + joint)
    limits = [
        shear - 13_600,
        6 * load * length / (width * height**2) - 30_000,
        weld - width,
        0.10471 * weld**2 + bar - 5,
        0.125 - weld,
        4 * load * length**3 / (young * height**3 * width) - 0.25,
        load - buckling,
    ]
    return islands.Outcome(1.10471 * weld**2 * joint + bar, limits)


DESIGNS = {
    "pressure vessel": Design(_pressure_vessel, [islands.Integer(1, 99)] * 2 + [(10, 200)] * 2, 6059.714),
    "welded beam": Design(_welded_beam, [(0.1, 2), (0.1, 10), (0.1, 10), (0.1, 2)], 1.724852),
}
