"""Users' recipes and subclasses: their methods are called, and their states survive a checkpoint."""

import random
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest

import islands

BOX = [(-5, 5)] * 3


class State(NamedTuple):
    positions: np.ndarray
    costs: np.ndarray
    random: np.random.Generator
    notes: dict
    totals: tuple


class Sampling(islands.Recipe):
    def start(self, habitat):
        notes = {"more": [np.random.default_rng(habitat.seed + 1)], "last": None}
        generator = np.random.default_rng(habitat.seed)
        return State(np.zeros((10, 3)), np.full(10, np.inf), generator, notes, (np.zeros(3),))

    def ask(self, state):
        shift = state.notes["last"].shift if state.notes["last"] else 0
        return state.random.uniform(-4, 4, (10, 3)) + state.notes["more"][0].random() + shift + state.totals[0]

    def tell(self, state, candidates, costs):
        state.positions[:], state.costs[:] = candidates, costs
        state.notes["last"] = SimpleNamespace(shift=costs[0] / 100)
        state.totals[0][:] += candidates[0] / 1000


def sphere(x):
    return float(x @ x)


def test_generators_and_arrays_anywhere_in_a_state_go_on_where_they_were(tmp_path, assert_same):
    settings = {"algorithm": Sampling(), "keep_evaluations": True, "migration": islands.Migration(5), "seed": 1}
    islands.minimize(sphere, BOX, max_evals=1000, out=tmp_path, **settings)
    resumed = islands.minimize(sphere, BOX, max_evals=2000, out=tmp_path, resume=True, **settings)
    assert_same(resumed, islands.minimize(sphere, BOX, max_evals=2000, **settings))


@pytest.mark.parametrize("held", [random.Random(1), {1, 2}, iter([1])])
def test_a_state_that_cannot_be_stored_is_refused_before_any_call(tmp_path, held):
    class Holding(Sampling):
        def start(self, habitat):
            return super().start(habitat)._replace(notes={"held": held})

    with pytest.raises(islands.InputError, match=r"state\.notes\.held is a"):
        islands.minimize(lambda x: 1 / 0, BOX, algorithm=Holding(), out=tmp_path)


@pytest.mark.parametrize("kind", [islands.PSO, islands.GA, islands.CMAES])
@pytest.mark.parametrize("method", ["ask", "tell"])
def test_a_subclass_has_its_own_steps_called(kind, method):
    calls, problem = [], islands.problems.get("sphere", 3)

    def own(self, *args):
        calls.append(method)
        return getattr(kind, method)(self, *args)

    settings = {"n_islands": 2, "max_generations": 9, "x0": [1, 2, 3], "seed": 1}
    result = islands.minimize(problem, algorithm=type("Own", (kind,), {method: own})(), **settings)
    assert len(calls) == 18
    assert result.fun == islands.minimize(problem, algorithm=kind(), **settings).fun


def test_a_subclass_may_give_its_costs_in_single_precision():
    def best(kind):
        class Rounding(islands.GA):
            def observe(self, state, batch, costs, sign):
                return costs.astype(np.float32).astype(kind)

        return islands.minimize(sphere, BOX, constraints=lambda x: -1, algorithm=Rounding(), max_evals=800, seed=1).fun

    assert best(np.float32) == best(float)
