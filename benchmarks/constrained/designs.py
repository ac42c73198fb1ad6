"""Four more published designs, with their best known feasible values."""

import math

import numpy as np

import islands
from benchmarks.quality import designs
from benchmarks.quality.designs import Design

WIRES = [
    0.009, 0.0095, 0.0104, 0.0118, 0.0128, 0.0132, 0.014, 0.015, 0.0162, 0.0173, 0.018, 0.02, 0.023, 0.025, 0.028,
    0.032, 0.035, 0.041, 0.047, 0.054, 0.063, 0.072, 0.08, 0.092, 0.105, 0.12, 0.135, 0.148, 0.162, 0.177, 0.192,
    0.207, 0.225, 0.244, 0.263, 0.283, 0.307, 0.331, 0.362, 0.394, 0.4375, 0.5,
]  # fmt: skip


def _tension_spring(x: np.ndarray) -> islands.Outcome:
    wire, coil, turns = x
    shear = (4 * coil**2 - wire * coil) / (12_566 * wire**3 * (coil - wire)) + 1 / (5108 * wire**2)
    limits = [1 - coil**3 * turns / (71_785 * wire**4), shear - 1, 1 - 140.45 * wire / (coil**2 * turns)]
    return islands.Outcome((turns + 2) * coil * wire**2, [*limits, (wire + coil) / 1.5 - 1])


def _speed_reducer(x: np.ndarray) -> islands.Outcome:
    face, module, teeth, length1, length2, shaft1, shaft2 = x
    weight = 0.7854 * face * module**2 * (3.3333 * teeth**2 + 14.9334 * teeth - 43.0934)
    weight += 7.4777 * (shaft1**3 + shaft2**3) - 1.508 * face * (shaft1**2 + shaft2**2)
    weight += 0.7854 * (length1 * shaft1**2 + length2 * shaft2**2)
    pitch = module * teeth
    ratios = [
        27 / (face * module * pitch),
        397.5 / (face * pitch**2),
        1.93 * length1**3 / (pitch * shaft1**4),
        1.93 * length2**3 / (pitch * shaft2**4),
        math.sqrt((745 * length1 / pitch) ** 2 + 16.9e6) / (110 * shaft1**3),
        math.sqrt((745 * length2 / pitch) ** 2 + 157.5e6) / (85 * shaft2**3),
        pitch / 40,
        5 * module / face,
        face / (12 * module),
        (1.5 * shaft1 + 1.9) / length1,
        (1.1 * shaft2 + 1.9) / length2,
    ]
    return islands.Outcome(weight, np.array(ratios) - 1)


def _three_bar_truss(x: np.ndarray) -> islands.Outcome:
    outer, middle, root = *x, math.sqrt(2)
    with np.errstate(all="ignore"):
        stiffness = root * outer**2 + 2 * outer * middle
        stresses = 2 * np.array([(root * outer + middle) / stiffness, middle / stiffness, 1 / (outer + root * middle)])
    return islands.Outcome(100 * (2 * root * outer + middle), stresses - 2)


def _coil_spring(x: dict[str, float]) -> islands.Outcome:
    """Whole turns of a stock wire."""
    wire, coil, turns = x["wire"], x["coil"], x["turns"]
    index, rate = coil / wire, 11.5e6 * wire**4 / (8 * turns * coil**3)
    shear = 8000 * coil / (math.pi * wire**3) * ((4 * index - 1) / (4 * index - 4) + 0.615 / index)
    length = 1000 / rate + 1.05 * (turns + 2) * wire
    limits = [shear - 189_000, length - 14, 0.2 - wire, 3 - index, 300 / rate - 6, 1.25 - 700 / rate]
    return islands.Outcome(math.pi**2 * coil * wire**2 * (turns + 2) / 4, limits)


_REDUCER = [(2.6, 3.6), (0.7, 0.8), islands.Integer(17, 28), (7.3, 8.3), (7.3, 8.3), (2.9, 3.9), (5, 5.5)]
_COIL = {"wire": islands.Choice(WIRES), "coil": (0.6, 3), "turns": islands.Integer(1, 70)}
DESIGNS = designs.DESIGNS | {
    "tension spring": Design(_tension_spring, [(0.05, 2), (0.25, 1.3), (2, 15)], 0.012665233),
    "speed reducer": Design(_speed_reducer, _REDUCER, 2994.471),
    "three-bar truss": Design(_three_bar_truss, [(0, 1)] * 2, 263.89584),
    "coil spring": Design(_coil_spring, _COIL, 2.658559),
}
