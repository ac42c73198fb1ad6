"""Answers that are masked, infinite or missing, and constraints that take long."""

import time

import numpy as np
import pytest

import islands

BOX = [(-5, 5)] * 3


def masked(X):
    return np.ma.masked_where(X[..., 0] > 0, np.where(X[..., 0] > 0, 0, 1 + (X * X).sum(axis=-1)))


@pytest.mark.filterwarnings("ignore:.*masked element")
@pytest.mark.parametrize("wrap", [lambda answer: answer, islands.Outcome, list])
def test_a_masked_row_of_a_batch_has_failed(wrap):
    result = islands.minimize(lambda X: wrap(masked(X)), BOX, batch=True, max_evals=600, seed=1)
    assert result.fun >= 1 and result.n_failures > 50


def test_a_masked_constraint_does_not_hold():
    def constraint(x):
        return np.ma.array([0.0], mask=[x[0] < 1])

    assert islands.minimize(lambda x: x @ x, BOX, constraints=[constraint], max_evals=600, seed=1).x[0] >= 1


def test_values_that_are_infinite_in_the_wanted_direction_are_reported():
    result = islands.maximize(lambda p: np.inf if p["n"] == 3 else 1.0, {"n": islands.Integer(0, 9)}, max_evals=200)
    assert f"{result.n_failures} of the values were +inf" in result.message
    assert "x = {'n': 3}" in result.message


@pytest.mark.parametrize("outside", [lambda: np.nan, lambda: 1 / 0])
def test_the_violation_guides_the_search_where_there_is_no_value(outside):
    def loss(x):
        return outside() if x.sum() > 1 else -float(x.sum())

    settings = {"constraints": [lambda x: x.sum() - 1], "on_error": "skip", "max_evals": 5000, "seed": 1}
    result = islands.minimize(loss, [(0, 1)] * 10, **settings)
    assert result.success and result.fun < -0.99


@pytest.mark.parametrize("batch", [False, True])
def test_slow_constraints_stop_at_max_time_and_lose_no_call(tmp_path, batch):
    valued, checked = [], []

    def loss(x):
        valued.extend(np.atleast_2d(x))
        return (x * x).sum(axis=-1)

    def slow(x):
        checked.append(time.sleep(0.03))
        return x[0]

    settings = {"algorithm": "PSO", "n_islands": 1, "population": 40, "max_evals": 40, "allow_changed": True}
    islands.minimize(loss, BOX, batch=batch, constraints=[lambda x: 0], **settings)  # Compile, outside the time.
    valued.clear()
    settings |= {"batch": batch, "constraints": [slow], "out": tmp_path, "resume": True}
    assert islands.minimize(loss, BOX, max_time=0.3, **settings).nfev == len(checked) < 40
    assert islands.minimize(loss, BOX, **settings).nfev == len(checked) == len(valued) == 40
