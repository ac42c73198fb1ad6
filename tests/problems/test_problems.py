"""The built-in problems, against their published formulas."""

import pickle
from decimal import Decimal, localcontext

import numpy as np
import pytest
from numpy import cos, e, exp, pi, sin, sqrt

from islands import InputError, problems
from islands.problems import rotation, waves


def levy(x, i):
    w = 1 + (x - 1) / 4
    middle = ((w[:-1] - 1) ** 2 * (1 + 10 * sin(pi * w[:-1] + 1) ** 2)).sum()
    return sin(pi * w[0]) ** 2 + middle + (w[-1] - 1) ** 2 * (1 + sin(2 * pi * w[-1]) ** 2)


def schaffer(x, i):
    squares = x[:-1] ** 2 + x[1:] ** 2
    return (0.5 + (sin(sqrt(squares)) ** 2 - 0.5) / (1 + 0.001 * squares) ** 2).sum()


def lunacek(x, i):
    s = 1 - 1 / (2 * sqrt(len(x) + 20) - 8.2)
    funnels = ((x - 2.5) ** 2).sum(), len(x) + s * ((x + sqrt((2.5**2 - 1) / s)) ** 2).sum()
    return min(funnels) + 10 * (1 - cos(2 * pi * (x - 2.5))).sum()


PUBLISHED = {
    "sphere": lambda x, i: x @ x,
    "rosenbrock": lambda x, i: (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum(),
    "rastrigin": lambda x, i: (x**2 - 10 * cos(2 * pi * x) + 10).sum(),
    "ackley": lambda x, i: 20 + e - 20 * exp(-0.2 * sqrt((x**2).mean())) - exp(cos(2 * pi * x).mean()),
    "griewank": lambda x, i: 1 + x @ x / 4000 - cos(x / sqrt(i)).prod(),
    "schwefel": lambda x, i: (418.9828872724338 - x * sin(sqrt(abs(x)))).sum(),
    "ellipsoid": lambda x, i: 1e6 ** ((i - 1) / max(len(x) - 1, 1)) @ x**2,
    "bent_cigar": lambda x, i: x[0] ** 2 + 1e6 * x[1:] @ x[1:],
    "discus": lambda x, i: 1e6 * x[0] ** 2 + x[1:] @ x[1:],
    "quadric": lambda x, i: (x.cumsum() ** 2).sum(),
    "zakharov": lambda x, i: x @ x + (i @ x / 2) ** 2 + (i @ x / 2) ** 4,
    "step": lambda x, i: (np.floor(x + 0.5) ** 2).sum(),
    "levy": levy,
    "styblinski_tang": lambda x, i: (x**4 - 16 * x**2 + 5 * x).sum() / 2,
    "salomon": lambda x, i: 1 - cos(2 * pi * sqrt(x @ x)) + 0.1 * sqrt(x @ x),
    "schaffer": schaffer,
    "lunacek": lunacek,
}
NAMES = [name for name, entry in problems.CATALOGUE.items() if not entry.optima]  # The rest are in test_applied.py.


def anywhere(problem, n):
    return np.random.default_rng(0).uniform(*problem.bounds[0], (n, problem.dim))


@pytest.mark.parametrize("name", NAMES)
def test_values_are_the_published_formulas_far_from_the_optimum_and_near_it(name):
    for dim in (problems.CATALOGUE[name].min_dim, 3, 10, 37, 3000):
        problem = problems.get(name, dim)
        for scale in (1, 1e-2, 1e-4, 1e-5, 1e-6, 0):
            rows = problem.x_optimum + scale * (anywhere(problem, 5) - problem.x_optimum)
            expected = [PUBLISHED[name](x, np.arange(1, dim + 1)) for x in rows]
            noise = dim * (1e-12 if name == "schwefel" else 1e-14)  # Of the formulas, which cancel.
            np.testing.assert_allclose(problem(rows), expected, rtol=1e-11, atol=noise)


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"step", "styblinski_tang"}))
def test_progress_shows_down_to_the_last_digits_of_x(name):
    problem = problems.get(name, 13, shift=1)
    direction = np.random.default_rng(1).integers(1, 8, 13) * 2.0**-40  # Exact when added to the optimum.
    near, nearer = problem(problem.x_optimum + 2 * direction), problem(problem.x_optimum + direction)
    assert near / nearer == pytest.approx(2 if name in ("ackley", "salomon") else 4, rel=1e-3)


def test_the_optima_that_have_no_closed_form_are_right_to_the_last_digit():
    [at] = problems.get("schwefel", 1).x_optimum
    assert sin(sqrt(at)) + sqrt(at) * cos(sqrt(at)) / 2 == pytest.approx(0, abs=5e-14)
    tang = problems.get("styblinski_tang", 1)
    with localcontext(prec=40):
        at = Decimal(tang.x_optimum[0])
        assert abs(4 * at**3 - 32 * at + 5) < 2e-14
    assert tang.optimum == pytest.approx(-39.16616570377141, abs=2e-14)


@pytest.mark.parametrize(
    ("name", "rotate"), [(name, None) for name in NAMES] + [("schwefel", 2), ("rosenbrock", 2), ("griewank", 2)]
)
def test_a_moved_optimum_is_the_minimum_and_rows_do_not_depend_on_batch_or_address(name, rotate):
    for dim in (2, 30, 130):
        problem = problems.get(name, dim, shift=3, rotate=rotate)
        (low, high), rows = problem.bounds[0], anywhere(problem, 2000 // dim + 20)
        assert ((low < problem.x_optimum) & (problem.x_optimum < high)).all()
        values = problem(rows)
        assert problem(problem.x_optimum) == problem.optimum <= values.min()
        assert [problem(row) for row in rows[:20]] == values[:20].tolist()
        for offset in (1, 3, 4):
            moved = np.empty(rows.size + offset)[offset:].reshape(rows.shape)
            moved[:] = rows
            assert (problem(moved[offset:]) == values[offset:]).all()


@pytest.mark.parametrize("dim", [1, 2, 9, 100, 230])
def test_a_rotation_keeps_lengths_and_mixes_variables(dim):
    turned = np.empty((dim, dim))
    rotation.turn(np.eye(dim), np.zeros(dim), rotation.draw(np.random.RandomState(0), dim), turned)
    np.testing.assert_allclose(turned @ turned.T, np.eye(dim), atol=1e-14)
    assert (np.count_nonzero(turned, axis=1) >= min(dim, rotation.GROUP)).all()


def test_a_rotated_problem_is_the_formula_on_turned_axes():
    problem = problems.get("rosenbrock", 7, shift=1, rotate=2)
    drawn = rotation.draw(np.random.RandomState(np.random.PCG64([1, 2])), 7)
    order, axes = drawn[:7].astype(int), drawn[7:].reshape(8, 8)[:7, :7]
    rows = anywhere(problem, 40)
    expected = [PUBLISHED["rosenbrock"](1 + z[order] @ axes, None) for z in rows - problem.x_optimum]
    np.testing.assert_allclose(problem(rows), expected, rtol=1e-12)


def test_seeds_name_problems():
    def value(**seeds):
        return pickle.loads(pickle.dumps(problems.get("griewank", 5, **seeds)))(np.ones(5))

    assert len({value(), value(shift=0), value(shift=1), value(rotate=0), value(rotate=1), value(rotate=1)}) == 5


def test_the_sines_match_the_c_librarys():
    turns = np.random.default_rng(0).uniform(-3, 3, 2000)
    np.testing.assert_allclose([waves.sine(t) for t in turns], sin(pi * turns), atol=2e-15, rtol=0)
    np.testing.assert_allclose([waves.sine_squared(t) for t in turns], sin(pi * turns) ** 2, atol=2e-15, rtol=0)
    assert waves.sine(1e-100) == pytest.approx(pi * 1e-100, rel=1e-15, abs=0)


@pytest.mark.parametrize("name", NAMES)
def test_nan_in_gives_nan_out(name):
    assert np.isnan(problems.get(name, 3)([1, np.nan, 1]))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: problems.get("rastrigen", 2), "rastrigin"),
        (lambda: problems.get("rosenbrock", 1), "dim of rosenbrock"),
        (lambda: problems.get("sphere", 10**12), "limit"),
        (lambda: problems.get("sphere", 2, shift=-1), "shift"),
        (lambda: problems.get("sphere", 2)([1, 2, 3]), "takes 2 variables"),
        (lambda: problems.get("sphere", 2)(np.zeros((2, 2, 2))), "takes 2 variables"),
    ],
)
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
