"""The kernels of two problems from physics, both of the CEC 2011 suite (Das and Suganthan, 2010)."""

import numpy as np

from islands.problems.functions import Vector, function
from islands.problems.waves import sine

CLUSTER_ENERGIES = (
    -1.0, -3.0, -6.0, -9.103852, -12.712062, -16.505384, -19.821489, -24.113360, -28.422532,
    -32.765970, -37.967600, -44.326801, -47.845157, -52.322627, -56.815742, -61.317995, -66.530949, -72.659782,
    -77.177043, -81.684571, -86.809782, -92.844472, -97.348815, -102.372663, -108.315616, -112.873584, -117.822402,
    -123.587371, -128.286571, -133.586422, -139.635524, -144.842719, -150.044528, -155.756643, -161.825363,
    -167.033672, -173.928427, -180.033185, -185.249839,
)  # fmt: skip
"""The lowest known energies of 2 to 40 atoms, from the Cambridge Cluster Database (Wales and Doye, 1997)."""


@function
def lennard_jones(x: Vector, at: Vector, weights: Vector) -> float:
    """The energy of atoms given as x, y and z in turn. A pair is at its lowest, -1, at a distance of 1."""
    total = 0.0
    for i in range(1, len(x) // 3):
        for k in range(i):
            square = (
                (x[3 * i] - x[3 * k]) ** 2 + (x[3 * i + 1] - x[3 * k + 1]) ** 2 + (x[3 * i + 2] - x[3 * k + 2]) ** 2
            )
            attraction = 1 / (square * square * square)
            total += attraction * (attraction - 2)
    return total


SOUND_AT = (1.0, 5.0, -1.5, 4.8, 2.0, 4.9)
_PHASES = np.arange(101) * (2 * np.pi / 100)
_SOUND = np.sin(5 * _PHASES - 1.5 * np.sin(4.8 * _PHASES + 2 * np.sin(4.9 * _PHASES)))


@function
def sound_wave(x: Vector, at: Vector, weights: Vector) -> float:
    """The squared error of a frequency-modulated wave, given as three pairs of an amplitude and a frequency."""
    total = 0.0
    for t in range(len(_SOUND)):
        phase = t * (2 / 100)  # In half turns.
        inner = x[4] / np.pi * sine(x[5] * phase)
        outer = x[2] / np.pi * sine(x[3] * phase + inner)
        total += (x[0] * sine(x[1] * phase + outer) - _SOUND[t]) ** 2
    return total
