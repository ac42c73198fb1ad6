"""Every recipe searches on from `x0`, and takes any number of points."""

import numpy as np
import pytest

import islands

PROBLEM = islands.problems.get("rastrigin", 10, shift=1)


@pytest.mark.parametrize("algorithm", ["CMAES", "AdaptivePSO", "Polish", "hgapso"])
def test_a_start_beside_the_optimum_leads_to_it(algorithm):
    for seed in range(3):
        settings = {"algorithm": algorithm, "x0": PROBLEM.x_optimum + 0.05, "max_evals": 3000, "seed": seed}
        assert islands.minimize(PROBLEM, n_islands=None if algorithm == "hgapso" else 1, **settings).fun < 1e-3


@pytest.mark.parametrize("settings", [{"population": 16, "n_islands": 1, "algorithm": "PSO"}, {"max_evals": 70}, {}])
def test_any_number_of_points_is_evaluated(settings):
    x0 = np.random.default_rng(0).uniform(-5, 5, (60, 10))
    result = islands.minimize(PROBLEM, x0=x0, keep_evaluations=True, seed=1, **{"max_evals": 500} | settings)
    assert {*map(tuple, x0.tolist())} <= {*map(tuple, result.evaluations["x"].to_pylist())}


def test_many_poor_points_do_no_harm():
    problem, x0 = islands.problems.get("sphere", 10, shift=1), np.random.default_rng(0).uniform(-5, 5, (240, 10))
    assert islands.minimize(problem, algorithm="CMAES", n_islands=1, x0=x0, max_evals=3000, seed=1).fun < 1e-6
