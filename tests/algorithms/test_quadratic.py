"""The nearest point of a polyhedron."""

import numpy as np
import pytest
from scipy.optimize import linprog

from islands.algorithms.operators.quadratic import nearest


def test_a_corner_worked_by_hand():
    z, multipliers = nearest(np.array([[-1.0, -1.0], [2.0, 0.0], [0.0, 1.0]]), np.array([-4.0, 2.0, 9.0]))
    assert z == pytest.approx([1, 3])
    assert multipliers == pytest.approx([3, 1, 0])


def test_random_polyhedra_give_an_optimum_or_are_empty():
    generator, solved = np.random.default_rng(1), 0
    for _ in range(150):
        rows, size = generator.integers(1, 14), generator.integers(1, 7)
        normals = generator.integers(-2, 3, (rows, size)).astype(float)  # Small whole numbers make ties and repeats.
        limits = generator.integers(-2, 4, rows).astype(float)
        answer = nearest(normals, limits)
        assert (answer is not None) == linprog(np.zeros(size), normals, limits, bounds=(None, None)).success
        if answer:
            (z, multipliers), solved = answer, solved + 1
            assert (normals @ z <= limits + 1e-9).all()
            assert multipliers.min() >= -1e-12
            assert z == pytest.approx(-multipliers @ normals, abs=1e-9)
            assert multipliers * (normals @ z - limits) == pytest.approx(0, abs=1e-8)
    assert 30 < solved < 120
