import itertools

import numpy as np
import pytest
from scipy.optimize import NonlinearConstraint

import islands
from islands import Choice, InputError, Integer, Permutation, Real

BOX = [(-5, 5)] * 3
GRID = [Integer(0, 4), Integer(0, 3), Choice([1, 5, 2])]
WIDTHS = [{}, {"parallel": 8}, {"repeatable": False}]


def recorded(bounds, **settings):
    calls = []

    def sphere(x):
        calls.append(tuple(x.tolist()))
        return float(((x - 0.3) ** 2).sum())

    return islands.minimize(sphere, bounds, seed=3, **settings), calls


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("algorithm", ["hgapso", "ga", "pso"])
def test_a_finite_space_is_visited_once_and_ends_the_run(algorithm, width):
    result, calls = recorded(GRID, algorithm=algorithm, noisy=False, **width)
    assert sorted(calls) == sorted(itertools.product(range(5), range(4), [1, 5, 2]))
    assert (result.nfev, result.stop, result.success, result.x.tolist()) == (60, "exhausted", True, [0, 0, 1])
    assert "every candidate" in result.message


def test_orders_and_branches_are_counted_as_they_decode():
    calls, model = [], Choice({"a": {"n": Integer(1, 3)}, "b": {}})
    result = islands.minimize(lambda x: calls.append(str(x)) or 1.0, {"m": model, "p": Permutation(3)}, noisy=False)
    assert len(calls) == len(set(calls)) == result.nfev == 24


def test_a_mixed_space_pays_twice_only_to_look_for_noise():
    result, calls = recorded([*GRID, Real(1, 2)], max_evals=3000)
    assert len(calls) == result.nfev == 3000
    assert len(set(calls)) >= 2997


def test_noise_turns_the_cache_off():
    generator = np.random.default_rng(0)
    for noisy in (True, None):
        result = islands.minimize(
            lambda x: x.sum() + generator.normal(), [Integer(0, 9)] * 3, noisy=noisy, max_evals=3000
        )
        assert (result.nfev, result.stop) == (3000, "max_evals")


def test_a_textbook_recipe_stays_as_it_is():
    result, calls = recorded(GRID, algorithm="GA", max_evals=500)
    assert len(calls) == result.nfev == 500


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("algorithm", ["hgapso", "GA", "PSO"])
def test_the_objective_never_gets_a_candidate_that_fails_the_first_check(algorithm, width):
    settings = {"constraints": lambda x: 6 - x.sum(), "check_first": True, "max_evals": 800}
    result, calls = recorded(BOX, algorithm=algorithm, **settings, **width)
    assert len(calls) == result.nfev == 800
    assert min(6 - np.array(calls).sum(axis=1) <= 0)
    assert result.fun < 1.15 * 3 * 1.7**2


def test_keep_feasible_holds_for_its_own_constraint_alone():
    kept = NonlinearConstraint(lambda x: x[0], 1, np.inf, keep_feasible=True)
    result, calls = recorded(BOX, constraints=[lambda x: 1 - x[1], kept], max_evals=800)
    assert np.min(calls, axis=0)[0] >= 1 > np.min(calls, axis=0)[1]
    assert result.x == pytest.approx([1, 1, 0.3], abs=0.1)


def test_a_tiny_region_is_found_by_its_violation():
    result, _ = recorded(BOX, constraints=lambda x: ((x - 2) ** 2).sum() - 1e-4, check_first=True, max_evals=1000)
    assert result.success


@pytest.mark.parametrize("settings", [{}, {"algorithm": "GA"}, {"parallel": 4}])
def test_a_region_that_cannot_be_hit_ends_the_run(settings):
    result, calls = recorded(BOX, constraints=lambda x: 20 - x.sum(), check_first=True, **settings)
    assert (calls, result.stop, result.success) == ([], "unreachable", False)
    assert "no feasible point was found" in result.message


def test_a_finite_space_is_used_up_with_its_refused_candidates():
    result, calls = recorded(GRID, constraints=lambda x: 10.5 - x.sum(), check_first=True, noisy=False)
    assert (sorted(calls), result.stop) == ([(3, 3, 5), (4, 2, 5), (4, 3, 5)], "exhausted")


def test_check_first_needs_constraints():
    with pytest.raises(InputError, match="check_first needs constraints"):
        recorded(BOX, check_first=True)


def test_a_resumed_run_checks_its_objective_only_where_it_may(tmp_path):
    settings = {"constraints": lambda x: 12 - x.sum(), "check_first": True, "max_evals": 900, "out": tmp_path}
    recorded(BOX, callback=lambda result: True, **settings)
    _, calls = recorded(BOX, resume=True, **settings)
    assert min(12 - np.array(calls).sum(axis=1) <= 0)


@pytest.mark.parametrize(
    ("settings", "rows"), [({}, 50), ({"keep_evaluations": False}, 0), ({"max_evals": 30_000, "target": 5}, 0)]
)
def test_a_folder_keeps_the_evaluations_of_a_small_budget(tmp_path, settings, rows):
    settings = {"max_evals": 50, "algorithm": "ga"} | settings
    assert recorded(BOX, out=tmp_path, **settings)[1] == recorded(BOX, **settings)[1]
    assert len(islands.load(tmp_path).evaluations) == rows


def test_models_follow_refused_candidates_into_a_tiny_region():
    def outside(x):
        return (x - 2) @ (x - 2) - 1e-3

    result = islands.minimize(np.sum, [(-5, 5)] * 3, constraints=outside, check_first=True, max_evals=30, seed=1)
    assert result.nfev == 30 and result.fun == pytest.approx(6 - np.sqrt(3e-3), abs=1e-3)
