"""Callbacks in our form and in SciPy's, and going on after one has stopped a run."""

import numpy as np
import pytest

import islands

BOX = [(-5, 5)] * 3


def sphere(x):
    return float(x @ x)


def test_stop_iteration_stops_the_run():
    def callback(*, intermediate_result):
        if intermediate_result.epochs == 2:
            raise StopIteration

    result = islands.minimize(sphere, BOX, callback=callback, seed=1)
    assert (result.stop, result.epochs) == ("callback", 2)


def test_scipys_older_forms_get_the_point():
    seen = []
    result = islands.minimize(
        sphere, BOX, callback=lambda xk, convergence: seen.append((xk, convergence)), max_evals=900
    )
    np.testing.assert_equal(seen[-1], (result.x, 1.0))
    islands.minimize(sphere, BOX, callback=lambda xk: seen.append(xk), max_evals=900)
    assert seen[-1].shape == (3,)
    islands.minimize(sphere, BOX, callback=lambda result, verbose=False: seen.append(result), max_evals=900)
    assert seen[-1].nfev == 900


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("stop", [{"target": 1e-2}, {"callback": lambda result: result.epochs >= 3}])
def test_a_stopped_run_called_again_gives_the_same_result(tmp_path, stop, asynchronous, assert_same):
    settings = {"algorithm": "PSO", "migration": islands.Migration(2, asynchronous=asynchronous), "seed": 1}
    first, *later = (islands.minimize(sphere, BOX, out=tmp_path, resume=True, **settings, **stop) for _ in range(3))
    assert first.stop in stop
    for result in later:
        assert_same(result, first)
