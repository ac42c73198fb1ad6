"""A user's Numba function as the objective."""

import numba
import numpy as np
import pytest

import islands
from islands.evaluation import jitted

BOUNDS = [(-5, 5)] * 4


def search(function, **settings):
    settings = {"algorithm": islands.PSO(), "n_islands": 2, "population": 10, "max_evals": 1005, "seed": 1} | settings
    return islands.minimize(function, BOUNDS, **settings)


@numba.njit
def distance(x, centre, scale, calls):
    calls[0] += 1
    total = 0.0
    for j in range(len(x)):
        total += scale * (x[j] - centre[j]) ** 2
        x[j] = 99.0  # It writes to its input.
    return total


@numba.njit
def brittle(x):
    if x[0] > 4:
        raise OverflowError("too far right")
    return x[1]


def test_it_runs_without_python_and_gives_what_python_would(monkeypatch):
    expected = search(distance.py_func, args=(np.ones(4), 2.0, np.zeros(1)))
    monkeypatch.setattr("islands.evaluation.objective._calls", None)
    result = search(distance, args=(np.ones(4), 2.0, calls := np.zeros(1)))
    assert (result.fun, result.x.tolist(), result.nfev) == (expected.fun, expected.x.tolist(), calls[0])
    assert result.history.equals(expected.history)

    compiled = jitted._wrapper.cache_info().misses
    assert search(distance, args=(np.full(4, -2.0), 3.0, calls), max_evals=5000).x == pytest.approx(-2, abs=1e-3)
    assert jitted._wrapper.cache_info().misses == compiled


def test_its_exception_arrives_with_its_input_or_is_skipped():
    with pytest.raises(OverflowError, match="too far right") as caught:
        search(brittle)
    assert caught.value.x[0] > 4
    result, expected = search(brittle, on_error="skip"), search(brittle.py_func, on_error="skip")
    assert (result.fun, result.nfev) == (expected.fun, 1005)
    assert result.n_failures == expected.n_failures > 0


def test_a_batch_is_compiled_too_and_its_shape_is_checked(monkeypatch):
    @numba.njit
    def column(rows, drop):
        return rows[drop:, 0]

    with pytest.raises(islands.InputError, match="needs 10 values"):
        search(column, args=(1,), batch=True)
    monkeypatch.setattr("islands.evaluation.objective._calls", None)
    assert search(column, args=(0,), batch=True).fun == -5


def test_what_cannot_be_compiled_in_is_called_from_python():
    with pytest.raises(islands.InputError, match="one number"):
        search(numba.njit(lambda x: (x[0], x[1])))
    assert search(numba.jit(lambda x, table: x[table["column"]], forceobj=True), args=({"column": 2},)).fun == -5
