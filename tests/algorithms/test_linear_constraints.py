"""Linear constraints hold at every point that is evaluated."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import LinearConstraint

import islands
from islands.algorithms.linear_constraints import linear_constraints
from islands.evaluation.constraints import normalise
from islands.space.space import Space

WANTED = np.array([0.9, 0.5, 0.1, -0.2, -0.4, 0.3])
SIMPLEX = [LinearConstraint(np.ones(6), 1, 1), LinearConstraint([[1, 1, 0, 0, 0, 0]], ub=0.7)]


def run(function, bounds, constraints, **settings):
    """The result, and every point that the function got."""
    seen = []

    def recorded(x):
        seen.append(np.hstack([*x.values()]) if isinstance(x, dict) else x.copy())
        return function(seen[-1])

    return islands.minimize(recorded, bounds, constraints=constraints, **{"seed": 1} | settings), np.array(seen)


def distance(x):
    return (x - WANTED) @ (x - WANTED)


@pytest.mark.parametrize("algorithm", ["hgapso", "GA", "PSO", "CMAES", "SQP"])
def test_no_recipe_evaluates_a_point_outside_them(algorithm):
    result, seen = run(distance, [(0, 1)] * 6, SIMPLEX, algorithm=algorithm, max_evals=1000, x0=[0.5] * 6)
    assert len(seen) == result.nfev == 1000
    assert abs(seen.sum(axis=1) - 1).max() < 1e-12
    assert seen[:, :2].sum(axis=1).max() <= 0.7
    assert seen.min() >= 0


def test_a_descent_finds_the_optimum_on_an_edge_of_them():
    result, _ = run(distance, [(0, 1)] * 6, SIMPLEX, algorithm="SQP", n_islands=1, max_evals=100)
    assert result.x == pytest.approx([0.55, 0.15, 0.05, 0, 0, 0.25], abs=1e-5)
    assert result.active.tolist() == [True, True]


def test_they_mix_with_other_constraints_at_any_scale():
    constraints = [lambda x: x @ x - 1, LinearConstraint(sparse.csr_array([[1e6, -1e6, 0], [0, 0, 1e-6]]), 0, [0, 1])]
    result, seen = run(lambda x: x[0] + x[1] - x[2], [(-2, 2)] * 3, constraints, algorithm="SQP", max_evals=600)
    assert result.fun == pytest.approx(-np.sqrt(3), abs=1e-7)
    assert result.active.tolist() == [True, True, False]
    assert abs(seen[:, 0] - seen[:, 1]).max() < 1e-12


def test_they_hold_over_named_arrays_and_log_scales_and_whole_numbers():
    space = {
        "a": islands.Real(0, 4, size=2),
        "b": islands.Real(0.01, 10, log=True),
        "n": islands.Integer(0, 10, step=2),
    }
    budget = LinearConstraint([[1, 1, 1, 1]], 9, 9)
    result, seen = run(lambda x: ((x - [1, 1, 1, 4.4]) ** 2).sum(), space, budget, algorithm="SQP", max_evals=800)
    assert abs(seen.sum(axis=1) - 9).max() < 1e-12
    assert result.x["n"] == 4
    assert result.x["b"] == pytest.approx(5 / 3, abs=1e-4)


def test_bits_keep_a_count_and_a_capacity():
    weights, values = np.arange(1, 13), np.array([3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8])
    constraints = LinearConstraint([np.ones(12), weights], [4, 0], [4, 24])
    result, seen = run(lambda x: -values @ x, islands.Boolean(size=12), constraints, max_evals=500)
    assert (seen.sum(axis=1) == 4).all()
    assert (seen @ weights).max() <= 24
    assert result.fun == -25


def test_a_feasible_start_is_evaluated_as_it_is():
    start = [0.4, 0.3, 0.1, 0.1, 0.1, 0.0]
    assert start in run(distance, [(0, 1)] * 6, SIMPLEX, algorithm="PSO", max_evals=200, x0=start)[1].tolist()


def test_random_polytopes_are_reached_and_repairs_are_final():
    generator = np.random.default_rng(1)
    for _ in range(40):
        dim, rows = generator.integers(2, 12), generator.integers(1, 9)
        widths = 10.0 ** generator.integers(-2, 3, dim)
        matrix = generator.integers(-3, 4, (rows, dim)) / widths * 10.0 ** generator.integers(-4, 5, (rows, 1))
        sums, slack = matrix @ (widths * generator.random(dim)), generator.choice([0, 0.1, np.inf], rows)
        spans = abs(matrix) @ widths + 1e-9
        constraint = normalise(LinearConstraint(matrix, sums - slack * spans, sums + slack.clip(0, 0.01) * spans))
        linear = linear_constraints([constraint], Space([(0, width) for width in widths]))
        points = linear.repair(generator.random((10, dim)) * widths)
        values = np.array([constraint.function(point) for point in points])
        assert ((constraint.low <= values) & (values <= constraint.high)).all()
        assert ((points >= 0) & (points <= widths)).all()
        assert (linear.repair(points) == points).all()


def test_constraints_that_contradict_each_other_are_reported():
    result, _ = run(distance, [(0, 1)] * 6, LinearConstraint(np.ones(6), 7, 7), algorithm="SQP", max_evals=300)
    assert not result.success
    assert result.violation == pytest.approx(1, abs=1e-3)


def test_a_matrix_of_the_wrong_width_is_refused():
    with pytest.raises(islands.InputError, match="has 6 columns, but there are 5 variables"):
        islands.minimize(distance, [(0, 1)] * 5, constraints=SIMPLEX)
