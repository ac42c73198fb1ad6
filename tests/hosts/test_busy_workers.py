import time

import pytest

import islands

BOX = [(-5, 5)] * 3


def sphere(x):
    return float(x @ x)


@pytest.mark.parametrize(
    "settings",
    [{"parallel": 5}, {"parallel": 5, "noisy": True}, {"check_first": True, "constraints": lambda x: 1 - x[0]}],
)
def test_rounds_are_the_same_on_workers(settings, assert_same):
    settings = settings | {"max_evals": 500, "seed": 1, "keep_evaluations": True}
    alone, shared = (islands.minimize(sphere, BOX, workers=workers, **settings) for workers in (0, 2))
    assert_same(shared, alone)
    assert alone.busy is None
    assert 0 < shared.busy <= 1


def test_one_slow_call_holds_nobody_up_and_the_run_resumes(tmp_path):
    def stalling(x):
        try:
            (tmp_path / "stalled").mkdir()
        except FileExistsError:
            return sphere(x)
        time.sleep(600)

    settings = {"algorithm": "GA", "n_islands": 1, "population": 6, "max_evals": 90, "repeatable": False, "workers": 2}
    stopped = islands.minimize(
        stalling,
        BOX,
        out=tmp_path / "run",
        callback=lambda result: result.nfev > 40,
        **settings,
        migration={"interval": 2},
    )
    assert stopped.stop == "callback"
    resumed = islands.resume(tmp_path / "run", stalling)
    assert (resumed.nfev, len(resumed.evaluations), resumed.stop) == (90, 90, "max_evals")


def test_idle_workers_are_reported_with_the_setting_that_would_help():
    settings = {"algorithm": "GA", "parallel": 1, "workers": 2, "n_islands": 1, "population": 4, "max_evals": 1000}
    with pytest.warns(UserWarning, match="2 workers were .* busy: parallel=2") as warned:
        settings |= {"migration": {"interval": 1}, "callback": lambda result: len(warned) > 0}
        result = islands.minimize(lambda x: time.sleep(0.05) or sphere(x), BOX, **settings)
    assert result.busy < 0.7
    assert "parallel=2" in result.message
