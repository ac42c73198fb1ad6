"""The presets find good answers, whatever the units, and suit any layout that a user asks for."""

import itertools

import ioh
import numpy as np
import pytest

import islands
from benchmarks.quality.designs import DESIGNS
from islands.algorithms.presets import PRESETS

OPTIMUM = np.linspace(-3, 3.3, 8)
BOX = [(-5, 5)] * 8


def bowl(X):
    return ((X - OPTIMUM) ** 2).sum(axis=-1)


def valley(X):
    Z = X - OPTIMUM + 1
    return (100 * (Z[..., 1:] - Z[..., :-1] ** 2) ** 2 + (Z[..., :-1] - 1) ** 2).sum(axis=-1)


def best(function, bounds=BOX, **settings):
    return islands.minimize(function, bounds, **{"batch": True, "max_evals": 10_000, "seed": 1} | settings)


@pytest.mark.parametrize("function", [1, 2, 8])
def test_bbob_problems_are_solved_on_two_workers(function):
    problem = ioh.get_problem(function, 1, 10)
    target = problem.optimum.y + 1e-8
    result = islands.minimize(problem, [(-5, 5)] * 10, workers=2, max_evals=100_000, target=target, seed=1)
    assert result.success
    assert problem(result.x) <= target


@pytest.mark.parametrize("function", [4, 13, 17])
def test_rugged_and_sharp_bbob_problems_are_solved(function):
    problem = ioh.get_problem(function, 1, 10)
    assert best(problem, [(-5, 5)] * 10, max_evals=100_000, target=problem.optimum.y + 1e-8).success


@pytest.mark.parametrize("kinds", [("AdaptiveGA", "AdaptivePSO"), ("GA", "PSO")], ids=["adaptive", "textbook"])
def test_lent_elites_go_to_a_swarm_and_come_back_improved(kinds):
    often = islands.Migration(interval=3)  # In long epochs, differential evolution overtakes the elites that it lent.
    result = best(valley, algorithm=list(kinds), exchange=True, migration=often, max_evals=None, max_generations=200)
    names = [recipe["name"] for recipe in result.run["plan"]["recipes"]]
    moves = result.migrations.to_pylist()
    elites, enhanced = ([move for move in moves if move["kind"] == kind] for kind in ("elite", "enhanced"))
    assert {(names[move["source"]][-2:], names[move["target"]][-3:]) for move in elites} == {("GA", "PSO")}
    assert any(move["accepted"] for move in enhanced)
    for back in enhanced:
        way_out = (back["epoch"] - 2, back["target"], back["source"], True)  # One epoch as a guest, one in the mail.
        lent = [e["value"] for e in elites if (e["epoch"], e["source"], e["target"], e["accepted"]) == way_out]
        assert back["value"] < max(lent)


@pytest.mark.parametrize(("preset", "n_islands"), list(itertools.product(PRESETS, [1, 2, 7])))
def test_any_layout_works(preset, n_islands):
    layout = {"n_islands": n_islands, "population": 12, "topology": "complete", "migration": islands.Migration(5, 2)}
    result = best(bowl, algorithm=preset, **layout)
    assert result.fun < 0.1
    assert set(result.history["island"].to_pylist()) == set(range(n_islands))
    assert set(result.history["population"].to_pylist()) == {12}


def test_a_limit_in_generations_keeps_sizes_steady():
    result = best(bowl, max_evals=None, max_generations=50)
    assert set(result.history["population"].to_pylist()) == {30}
    assert result.fun < 1e-12


def test_with_no_budget_it_converges_and_its_epochs_lengthen():
    problem = islands.problems.get("rosenbrock", 2, shift=1)
    result = islands.minimize(problem, max_time=600, callback=lambda so_far: so_far.nfev > 400_000, seed=1)
    assert result.fun < 1e-12
    assert result.epochs < 700  # At their first length there would be 2,000.


def test_a_start_is_polished_and_many_starts_are_all_scored():
    assert best(valley, x0=OPTIMUM + 0.01, max_evals=600).fun < 1e-8
    starts = np.random.default_rng(0).uniform(-5, 5, (200, 8))
    assert best(lambda X: 1.0 * (starts[-1] != X).any(axis=1), x0=starts, max_evals=2000).fun == 0


@pytest.mark.parametrize(("factor", "offset"), [(1e-200, 0), (1e200, 0), (1, -1e4)])
def test_the_values_units_do_not_matter(factor, offset):
    assert valley(best(lambda X: factor * valley(X) + offset).x) < 1e-8


def test_the_variables_units_do_not_matter():
    units = np.logspace(-100, 100, 8)
    assert best(lambda X: valley(X / units - 100), np.outer(units, [95, 105])).fun < 1e-8


def test_plateaus_noise_failures_and_bounds_do_not_stall_it():
    noise = np.random.default_rng(0)
    assert best(lambda X: np.floor(abs(X - OPTIMUM)).sum(axis=1)).fun == 0
    assert bowl(best(lambda X: bowl(X) * noise.lognormal(0, 0.3, len(X))).x) < 1e-6
    assert best(lambda X: np.where(X.sum(axis=1) > OPTIMUM.sum() + 0.01, np.nan, bowl(X))).fun < 1e-12
    np.testing.assert_allclose(best(lambda X: bowl(X / 2)).x, (2 * OPTIMUM).clip(-5, 5), atol=1e-6)


def test_whole_numbers_keep_moving_beside_converged_reals():
    result = best(lambda X: bowl(X - [7, 70, 700, 0, 0, 0, 0, 0]), [islands.Integer(0, 1000)] * 3 + BOX[3:])
    np.testing.assert_allclose(result.x, [4, 68, 699, *OPTIMUM[3:]], atol=1e-6)


@pytest.mark.parametrize(
    ("function", "equality", "dim", "lowest"),
    [(np.sum, lambda x: x @ x - 1, 2, -(2**0.5)), (lambda x: x @ x, lambda x: x.sum() - 1, 5, 0.2)],
    ids=["circle", "plane"],
)
def test_equality_constraints_are_followed(function, equality, dim, lowest):
    result = best(function, [(-2, 2)] * dim, batch=False, constraints=islands.Equality(equality))
    assert result.success
    assert result.fun == pytest.approx(lowest, abs=1e-5)


@pytest.mark.parametrize("name", DESIGNS)
def test_engineering_designs_reach_their_best_known_values(name):
    outcome, bounds, best_known = DESIGNS[name]
    settings = {"batch": False, "max_evals": 50_000, "target": 1.001 * best_known}
    results = [best(outcome, bounds, seed=seed, **settings) for seed in range(10)]
    assert sum(result.success for result in results) >= 9
    assert min(result.fun for result in results) > best_known * (1 - 1e-6)
