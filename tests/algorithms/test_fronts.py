"""The recipes for several objectives, and their operators."""

import moocore
import numpy as np
import pytest

import islands
from islands.algorithms.operators import local_model
from islands.algorithms.operators.directions import directions
from islands.algorithms.operators.dominance import fronts_of, standings_of
from islands.algorithms.operators.indicator import fittest
from islands.evaluation.ranking import costs_of

ALGORITHMS = ["hgapso", "NSGA-II", "NSGA-III", "MOEA/D", "MOPSO(neighbourhood=von_neumann)"]


@pytest.mark.parametrize("objectives", [2, 3, 6])
def test_fronts_agree_with_moocore_even_with_ties(objectives):
    values = np.random.default_rng(objectives).integers(6, size=(200, objectives)).astype(float)
    expected = moocore.pareto_rank(values)
    assert fronts_of(values, np.zeros(200))[0].tolist() == (expected - expected.min()).tolist()


def test_crowding_and_violation_worked_by_hand():
    values = np.array([[0.0, 8], [1, 4], [3, 2], [4, 0], [4, 4], [0, 0], [0, 0]])
    standings = standings_of(values, costs_of(np.zeros(7), np.array([0.0, 0, 0, 0, 0, 2, 1]), 1.0))
    assert standings == pytest.approx([0, 0.5 / (1 + 3 / 4 + 6 / 8), 0.5 / (1 + 3 / 4 + 4 / 8), 0, 1, 3, 2])


def test_the_indicator_drops_the_dominated_and_then_the_crowded():
    scaled = np.array([[0, 1], [0.6, 0.6], [0.5, 0.5], [0.49, 0.53], [1, 0]])
    assert fittest(scaled, 0.02)[-2:].tolist() == [3, 1]


@pytest.mark.parametrize(("count", "objectives"), [(5, 2), (91, 3), (100, 3), (100, 10), (2, 4)])
def test_directions_are_distinct_and_hold_the_corners(count, objectives):
    points = directions(count, objectives)
    assert len(np.unique(points, axis=0)) == count
    assert points.sum(axis=1) == pytest.approx(1)
    assert np.count_nonzero(points == 1) == min(count, objectives)


def test_a_model_recovers_a_quadratic():
    z = np.random.default_rng(0).normal(size=(2, 20))
    y = 1 + 2 * z[0] - z[1] + 3 * z[0] * z[1] + 2 * z[1] ** 2
    level, slope, curvature = local_model.fit(z, y[None], np.ones(20))
    assert [*level, *slope[0], curvature[0, 1, 0], *curvature[0, :, -1]] == pytest.approx([1, 2, -1, 3, 0, 4], abs=1e-5)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_each_recipe_spreads_over_a_constrained_front_in_any_units(algorithm):
    problem, units = islands.problems.get("dtlz2", 6), np.array([1e6, 1, 1e-6])
    settings = {"algorithm": algorithm, "n_islands": 2, "max_evals": 4000, "seed": 0, "batch": True}

    def scaled(rows):
        return islands.Outcome((values := problem(rows)) * units, values[:, :1] - 0.9)

    result = islands.minimize(scaled, problem.bounds, objectives=3, **settings)
    assert result.fun[:, 0].max() <= 0.9e6
    assert moocore.hypervolume(result.fun / units, ref=1.1) > 0.68  # Random points reach 0.60.
    assert result.migrations["accepted"].to_numpy().any()


@pytest.mark.parametrize("algorithm", ALGORITHMS[:4])
@pytest.mark.parametrize("population", [1, 3])
def test_tiny_populations_and_flat_objectives_are_served(algorithm, population):
    settings = {"algorithm": algorithm, "population": population, "max_evals": 100, "seed": 0, "n_islands": 2}
    result = islands.minimize(lambda x: (x[0], 1.0), [(0, 1)], objectives=2, **settings)
    assert (result.nfev, result.fun.shape) == (100, (1, 2))


@pytest.mark.parametrize("algorithm", ALGORITHMS[:2])
def test_a_policy_that_always_replaces_is_obeyed(algorithm):
    migration = islands.Migration(interval=1, size=2, select="random", replace="random")
    settings = {"algorithm": algorithm, "population": 10, "max_evals": 400, "seed": 0, "migration": migration}
    result = islands.minimize(problem := islands.problems.get("zdt1", 4), **settings)
    assert result.migrations["accepted"].to_numpy().all()
    assert set(result.history["population"].to_pylist()) == {10}
    assert problem(result.x).tolist() == result.fun.tolist()


def test_the_default_converges_with_eight_objectives():
    result = islands.minimize(islands.problems.get("dtlz2", 12, objectives=8), max_evals=2000, seed=0)
    assert np.median(np.linalg.norm(result.fun, axis=1)) < 1.1  # Random points lie at 1.3.
    assert result.fun.max(axis=0).min() > 0.9
