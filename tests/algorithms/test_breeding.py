"""GAs breed enhanced elites, swarms fly their children, and the run keeps its distinct optima."""

import numpy as np
import pytest

import islands
from islands.algorithms.operators.elites import BRED, Elites, admit
from islands.algorithms.recipe import Individuals

HIMMELBLAU = [(3, 2), (-2.805118, 3.131312), (-3.779310, -3.283186), (3.584428, -1.848126)]


def himmelblau(X):
    return (X[:, 0] ** 2 + X[:, 1] - 11) ** 2 + (X[:, 0] + X[:, 1] ** 2 - 7) ** 2


def started(recipe, dim=12):
    size = recipe.default_size(dim)
    return recipe.start(
        islands.Habitat(np.zeros(dim), np.ones(dim), np.zeros(dim, bool), size, False, None, 1, np.empty((0, dim)))
    )


def test_a_pool_keeps_the_best_of_close_points_and_then_the_best_of_all():
    pool = Elites(np.zeros((2, 1)), np.full(2, np.inf), np.array([10.0]), 0.1)
    offers = [(1.0, 5.0), (1.5, 6.0), (1.5, 4.0), (7.0, 9.0), (4.0, 9.5), (4.0, 1.0)]
    assert [admit(pool, np.array([x]), cost) >= 0 for x, cost in offers] == [True, False, True, True, False, True]
    assert sorted(zip(pool.costs, pool.positions[:, 0], strict=True)) == [(1, 4), (4, 1.5)]


def test_children_mix_two_elites_and_favour_the_better():
    state = started(ga := islands.EliteGA())
    assert not len(ga.children(state, 5, 1).costs)
    parents = np.array([[0.25] * 12, [0.75] * 12])
    assert ga.take_exchanged(state, Individuals(parents, np.array([1.0, 2.0]), parents, np.zeros(2))).all()
    genes, costs, spreads, origins = ga.children(state, 500, 1)
    mutated = (genes != 0.25) & (genes != 0.75)
    assert np.mean(genes == 0.75) == pytest.approx(0.28, abs=0.03)
    assert set(mutated.sum(axis=1)) == {0, 1, 2}
    assert 0.15 <= spreads.min() < spreads.max() <= 0.3
    assert (set(costs), set(origins)) == ({1}, {BRED})


def test_a_swarm_flies_around_a_child_and_reports_an_enhanced_elite():
    state, child = started(swarm := islands.EnhancingPSO()), np.full((1, 12), 0.3)
    starts = []
    for _ in range(1500):
        swarm.take_exchanged(state, Individuals(child, np.ones(1), np.full((1, 12), 0.02), np.array([BRED])))
        flights, candidates = state.scalars["flights"].item(), swarm.ask(state)
        starts += [abs(candidates - child).max()] * (state.scalars["flights"].item() - flights)
        swarm.tell(state, candidates, ((candidates - 0.33) ** 2).sum(axis=1))
    assert 0.5 < np.mean(np.array(starts) < 0.1) < 1  # The others start at random.
    finds = swarm.finds(state)
    assert finds.costs[finds.origins == BRED].min() < 1e-8


@pytest.mark.parametrize(("dim", "budget"), [(2, 1000), (10, 3000), (30, 5000), (5, 50_000)])
def test_children_go_to_swarms_and_enhanced_elites_come_back(dim, budget):
    result = islands.minimize(islands.problems.get("rastrigin", dim, shift=1), max_evals=budget, seed=1)
    names = [recipe["name"] for recipe in result.run["plan"]["recipes"]]
    moves = [move for move in result.migrations.to_pylist() if move["kind"] != "migrant" and move["accepted"]]
    legs = {(move["kind"], names[move["source"]], names[move["target"]]) for move in moves}
    assert legs == {("elite", "EliteGA", "EnhancingPSO"), ("enhanced", "EnhancingPSO", "EliteGA")}


def test_breeding_beats_the_same_swarms_without_it():
    problem = islands.problems.get("schwefel", 20)
    bred, unbred = (
        [islands.minimize(problem, n_islands=2, exchange=exchange, max_evals=200_000, seed=seed) for seed in range(3)]
        for exchange in (True, False)
    )
    assert sum(result.fun for result in bred) < 0.8 * sum(result.fun for result in unbred)
    assert all(result.alternatives["bred"][0].as_py() for result in bred)
    assert not any(any(result.alternatives["bred"].to_pylist()) for result in unbred)
    assert set(unbred[0].migrations["kind"].to_pylist()) == {"migrant"}


def test_elites_migrate_between_gas_along_the_users_graph():
    def between_gas(topology):
        result = islands.minimize(
            islands.problems.get("sphere", 20), max_evals=9000, n_islands=24, topology=topology, seed=1
        )
        gas = {number for number, recipe in enumerate(result.run["plan"]["recipes"]) if recipe["name"] == "EliteGA"}
        return {(m["source"], m["target"]) for m in result.migrations.to_pylist() if {m["source"], m["target"]} <= gas}

    assert [len(between_gas(topology)) for topology in ("isolated", "ring", "complete")] == [0, 10, 30]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("sign", [1, -1])
def test_the_alternatives_are_the_distinct_optima_best_first(sign, seed):
    search = islands.minimize if sign > 0 else islands.maximize
    result = search(lambda X: sign * himmelblau(X), [(-5, 5)] * 2, batch=True, max_evals=20_000, seed=seed)
    points, values = np.array(result.alternatives["x"].to_pylist()), result.alternatives["value"].to_numpy()
    np.testing.assert_allclose(sorted(points.tolist()), sorted(HIMMELBLAU), atol=0.05)  # A flight's end is rough.
    assert (points[0].tolist(), values[0]) == (result.x.tolist(), result.fun)
    assert (sign * values).tolist() == sorted(himmelblau(points))


@pytest.mark.parametrize("seed", range(4))
def test_no_descent_reports_a_point_on_a_slope_as_an_optimum(seed):
    problem, steps = islands.problems.get("rastrigin", 4), 1e-3 * np.r_[np.eye(4), -np.eye(4)]
    found = islands.minimize(problem, algorithm=[islands.Polish()], max_evals=5000, seed=seed).alternatives.to_pylist()
    assert len(found) >= 4
    for optimum in found:
        assert min(problem(optimum["x"] + step) for step in steps) > optimum["value"] - 1e-4


@pytest.mark.parametrize("budget", [3000, 100_000])
def test_a_bowl_has_no_second_optimum(budget):
    assert len(islands.minimize(islands.problems.get("sphere", 6, shift=1), max_evals=budget, seed=1).alternatives) == 1


def test_variables_that_end_on_a_bound_are_named():
    space = {name: islands.Real(1, 2) for name in ("low", "inside", "high")}
    result = islands.minimize(lambda p: p["low"] + (p["inside"] - 1.3) ** 2 - p["high"], space, max_evals=3000, seed=1)
    assert result.at_bounds == ["low", "high"]
    assert ("low" in result.message, "inside" in result.message) == (True, False)
    assert islands.minimize(lambda x: x[0] ** 2 - x[1], [(-1, 1)] * 2, max_evals=2000, seed=1).at_bounds == [1]
