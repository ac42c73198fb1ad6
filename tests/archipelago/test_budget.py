"""Every evaluation is counted once, and none of the budget is left unused."""

import numpy as np
import pytest

import islands
from islands.archipelago import log

BOX = [(-5, 5)] * 3
PROBLEM = islands.problems.get("rastrigin", 3, shift=1)


@pytest.mark.parametrize("workers", [0, 2])
def test_the_share_of_an_island_that_stops_goes_to_the_others(workers):
    algorithm = [islands.GA(mean_target=1e9), islands.PSO(), islands.PSO(population=7)]
    result = islands.minimize(PROBLEM, algorithm=algorithm, max_evals=10_000, seed=1, workers=workers)
    assert (result.nfev, result.stop) == (10_000, "max_evals")
    assert result.fun == islands.minimize(PROBLEM, algorithm=algorithm, max_evals=10_000, seed=1).fun


@pytest.mark.parametrize("asynchronous", [False, True])
def test_the_evaluations_table_has_a_row_a_call(asynchronous, tmp_path):
    calls = []
    settings = {"migration": islands.Migration(2, asynchronous=asynchronous), "keep_evaluations": True, "seed": 1}
    for max_evals in (2500, 2777):
        result = islands.minimize(
            lambda x: calls.append(x[0]) or x @ x, BOX, max_evals=max_evals, out=tmp_path, resume=True,
            allow_changed=True, **settings,
        )  # fmt: skip
        assert sorted(x[0] for x in result.evaluations["x"].to_pylist()) == sorted(calls)
        assert result.nfev == len(calls) == max_evals


def test_a_long_run_thins_its_tables_and_keeps_its_improvements(monkeypatch):
    settings = {
        "algorithm": "PSO",
        "population": 4,
        "migration": islands.Migration(1),
        "max_generations": 4000,
        "seed": 1,
    }
    whole = islands.minimize(PROBLEM, **settings)
    monkeypatch.setattr(log, "MOST_ROWS", 2000)
    thinned = islands.minimize(PROBLEM, **settings)
    assert len(thinned.history) < len(whole.history) / 5
    assert thinned.improvements.equals(whole.improvements) and thinned.history[-4:].equals(whole.history[-4:])
    assert len(thinned.plot().axes) >= 4


@pytest.mark.parametrize("seed", range(6))
def test_islands_stepped_together_end_as_they_would_one_by_one(seed, assert_same):
    random = np.random.default_rng(seed)
    settings = {
        "algorithm": [islands.PSO(), islands.GA(stall=int(random.integers(5, 60)))] * int(random.integers(1, 5)),
        "population": int(random.integers(3, 12)),
        "migration": islands.Migration(*random.integers(1, 4, 3).tolist(), select="tournament", replace="random"),
        "max_evals": int(random.integers(500, 5000)),
        "target": [None, 1.0][seed % 2],
        "seed": seed,
    }
    in_python = islands.minimize(lambda x: PROBLEM(x), PROBLEM.bounds, **settings)
    assert_same(islands.minimize(PROBLEM, **settings), in_python)
