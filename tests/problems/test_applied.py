"""The problems from physics, against their published formulas and optima."""

import itertools

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import pdist

from islands import InputError, problems


def energy(x):
    distances = pdist(x.reshape(-1, 3))
    return (distances**-12 - 2 * distances**-6).sum()


def wave(x):
    phases = np.arange(101) * 2 * np.pi / 100
    return x[0] * np.sin(x[1] * phases + x[2] * np.sin(x[3] * phases + x[4] * np.sin(x[5] * phases)))


def wave_error(x):
    return ((wave(x) - wave([1, 5, -1.5, 4.8, 2, 4.9])) ** 2).sum()


@pytest.mark.parametrize(
    ("name", "dim", "formula"),
    [("sound_wave", 6, wave_error), *(("lennard_jones", dim, energy) for dim in (6, 39, 120))],
)
def test_values_are_the_published_formulas_whatever_the_batch(name, dim, formula):
    problem = problems.get(name, dim)
    rows = np.random.default_rng(0).uniform(*problem.bounds[0], (50, dim))
    values = problem(rows)
    np.testing.assert_allclose(values, [formula(row) for row in rows], rtol=1e-11)
    assert [problem(row.copy()) for row in rows] == values.tolist()
    assert np.isnan(problem(np.where(np.arange(dim) == 1, np.nan, rows[0])))


def test_the_sound_wave_matches_itself():
    problem = problems.get("sound_wave", 6)
    assert problem(problem.x_optimum) == pytest.approx(problem.optimum, abs=1e-25)


GOLDEN = (1 + 5**0.5) / 2
SIGNS = list(itertools.product((-1, 1), repeat=2))
OCTAHEDRON = np.vstack([np.eye(3), -np.eye(3)]) / 2**0.5
ICOSAHEDRON = [[0, 0, 0]] + [np.roll([0, a, b * GOLDEN], k) / 2 for a, b in SIGNS for k in range(3)]
LATTICE = np.array([p for p in itertools.product(range(-2, 3), repeat=3) if sum(p) % 2 and np.dot(p, p) <= 5])


@pytest.mark.parametrize("atoms", [OCTAHEDRON, ICOSAHEDRON, LATTICE / 2**0.5], ids=len)
def test_the_known_shapes_relax_to_the_optimum_within_the_bounds(atoms):
    problem = problems.get("lennard_jones", np.size(atoms))
    relaxed = minimize(problem, np.ravel(atoms), bounds=problem.bounds, tol=1e-13)
    assert relaxed.fun == pytest.approx(problem.optimum, abs=1e-6)


def test_atoms_in_one_place_have_infinite_energy():
    assert problems.get("lennard_jones", 9)(np.zeros(9)) == np.inf


@pytest.mark.parametrize(
    ("name", "dim", "seeds", "cause"),
    [
        ("lennard_jones", 13, {}, r"must be 6, 9, \.\.\., 120, not 13"),
        ("lennard_jones", 123, {}, "120, not 123"),
        ("sound_wave", 10, {}, "must be 6, not 10"),
        ("sound_wave", 6, {"shift": 0}, "no shift or rotate"),
        ("lennard_jones", 6, {"rotate": 1}, "no shift or rotate"),
    ],
)
def test_sizes_and_moves_that_they_lack_are_refused(name, dim, seeds, cause):
    with pytest.raises(InputError, match=cause):
        problems.get(name, dim, **seeds)
