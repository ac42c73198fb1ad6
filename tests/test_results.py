"""What a result promises, whatever the algorithm."""

import logging
import random

import numpy as np
import pytest

import islands

BOX = [(-5, 5)] * 3


def sphere(x):
    return float(x @ x)


class Counted:
    def __init__(self, function=sphere):
        self.function, self.values = function, []

    def __call__(self, x):
        self.values.append(self.function(x))
        return self.values[-1]


@pytest.mark.parametrize("budget", [1, 3, 40, 103, 799, 800, 801, 2500])
def test_the_budget_is_met_exactly_and_the_best_is_the_lowest_seen(budget):
    counted = Counted()
    result = islands.minimize(counted, BOX, n_islands=4, population=10, max_evals=budget, seed=budget)
    assert len(result.history) > 0
    assert result.nfev == len(counted.values) == budget
    assert result.fun == min(counted.values) == sphere(result.x)
    assert "max_evals" in result.message


def test_global_random_states_are_untouched_and_without_effect():
    def run(state):
        random.seed(state)
        np.random.seed(state)
        before = random.getstate(), np.random.get_state()[1].tolist()
        result = islands.minimize(sphere, BOX, max_evals=500, seed=1)
        assert before == (random.getstate(), np.random.get_state()[1].tolist())
        return result.x.tolist()

    assert run(1) == run(2)


def test_unseeded_runs_differ_and_each_seed_replays():
    first, second = (islands.minimize(lambda x: float(np.sin(x**3).sum()), BOX, max_evals=60) for _ in range(2))
    replay = islands.minimize(lambda x: float(np.sin(x**3).sum()), BOX, max_evals=60, seed=first.seed)
    assert first.x.tolist() == replay.x.tolist() != second.x.tolist()


def test_epochs_do_not_disturb_a_lone_swarm():
    def run(interval):
        settings = {"algorithm": islands.PSO(), "n_islands": 1, "max_generations": 20, "seed": 5}
        return islands.minimize(sphere, BOX, migration=islands.Migration(interval), **settings)

    assert (run(20).epochs, run(5).epochs) == (1, 4)
    assert run(20).x.tolist() == run(5).x.tolist()


def test_maximising_speaks_in_the_objectives_own_terms():
    seen = []
    result = islands.maximize(lambda x: 3 - sphere(x), BOX, target=3 - 1e-6, callback=seen.append, seed=1)
    assert result.success
    assert result.stop == "target"
    assert 3 - 1e-6 <= result.fun <= 3
    assert [so_far.fun for so_far in seen] == sorted(so_far.fun for so_far in seen)
    assert seen[-1].fun == max(result.history["best"].to_pylist()) == result.fun


def test_a_quiet_run_leaves_no_trace(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    handlers = list(logging.root.handlers)
    islands.minimize(sphere, BOX, max_evals=500)
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())
    assert logging.root.handlers == handlers


def test_a_count_of_islands_that_is_left_open_suits_the_graph():
    result = islands.minimize(sphere, BOX, topology="hypercube", max_evals=3000)
    assert set(result.history["island"].to_pylist()) == set(range(8))


def test_a_presets_small_islands_send_as_many_migrants_as_they_have():
    result = islands.minimize(sphere, BOX, migration=islands.Migration(size=50), max_evals=3000, seed=1)
    assert result.fun < 1e-8
    assert result.migrations["kind"].to_pylist().count("migrant") > 10 * result.epochs


@pytest.mark.parametrize(("generations", "epochs"), [(30, 6), (400, 20)])
def test_a_short_run_migrates_more_often(generations, epochs):
    result = islands.minimize(sphere, BOX, algorithm=islands.PSO(), population=4, max_generations=generations)
    assert result.epochs == epochs
    assert len(result.migrations) == 8 * (epochs - 2)


@pytest.mark.parametrize("count", [islands.Integer(0, 4), islands.Integer(1, 9, log=True)])
def test_alternatives_hold_each_whole_number_s_optimum_once(count):
    result = islands.minimize(lambda x: ((x - 1) ** 2).sum(), [count, (-5, 5), (-5, 5)], max_evals=5000, seed=1)
    optima = np.round(result.alternatives["x"].to_pylist(), 2).tolist()
    assert optima[0] == [1, 1, 1]
    assert all(optima.count(x) == 1 for x in optima)


def test_inactive_variables_make_no_alternatives():
    space = {"k": islands.Choice({1: {"a": (0, 4)}, 2: {"b": (0, 1)}, 3: {"c": (0, 1)}}), "z": (-1, 1)}
    result = islands.minimize(lambda x: (x.get("a", 3) - 1) ** 2 + x["z"] ** 2, space, max_evals=3000, seed=1)
    assert (result.alternatives["value"].to_numpy() < 1e-6).sum() == 1
