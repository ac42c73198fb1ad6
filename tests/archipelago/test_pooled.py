import numpy as np
import pytest

import islands
from islands import Archipelago, InputError

BOX = [(-5, 5)] * 4


def sphere(x):
    return float(((x - 0.3) ** 2).sum())


@pytest.mark.parametrize("parallel", [3, 32, 200])
@pytest.mark.parametrize(
    "settings",
    [{}, {"algorithm": "pso"}, {"algorithm": "GA"}, {"algorithm": "PSO", "n_islands": 1}, {"population": 10}],
)
def test_rounds_are_full_under_any_algorithm(settings, parallel):
    search, widths = Archipelago(BOX, parallel=parallel, max_evals=10**5, target=-1, seed=0, **settings), []
    for _ in range(30):
        widths.append(len(asked := search.ask()))
        search.tell([*map(sphere, asked)])
    assert max(widths) == parallel
    assert np.mean(widths) >= 0.95 * parallel


def test_the_budget_still_follows_the_islands_shares():
    def shares(**settings):
        history = islands.minimize(sphere, BOX, algorithm="pso", max_evals=3000, seed=0, **settings).history
        return np.array(history.group_by("island").aggregate([("nfev", "max")]).sort_by("island")["nfev_max"]) / 3000

    assert shares(parallel=4) == pytest.approx(shares(), abs=0.25)


@pytest.mark.parametrize("width", [{"parallel": 8}, {"repeatable": False}])
@pytest.mark.parametrize("limit", [{"target": 0.01}, {"patience": 2}, {"max_generations": 7}, {"max_evals": 1001}])
def test_every_limit_ends_a_pooled_run(limit, width):
    calls = []
    result = islands.minimize(
        lambda x: calls.append(x) or max(sphere(x), 1e-3), BOX, keep_evaluations=True, **limit, **width
    )
    assert result.stop in limit
    assert result.nfev == len(calls) == len(result.evaluations) == limit.get("max_evals", result.nfev)


@pytest.mark.parametrize("at", [1, 30, 333])
@pytest.mark.parametrize("algorithm", ["hgapso", "GA"])
def test_a_run_that_breaks_off_within_a_round_resumes_to_the_same_calls(tmp_path, algorithm, at):
    settings, calls = {"parallel": 8, "max_evals": 800, "seed": 1, "algorithm": algorithm}, []

    def failing(x):
        if len(calls) == at:
            raise OSError("the licence server is down")
        calls.append(x)
        return sphere(x)

    with pytest.raises(OSError, match="licence"):
        islands.minimize(failing, BOX, out=tmp_path, **settings)
    assert islands.load(tmp_path).nfev == at
    with pytest.raises(InputError, match="another parallel"):
        islands.resume(tmp_path, sphere, parallel=4)
    resumed, whole = islands.resume(tmp_path, sphere), islands.minimize(sphere, BOX, keep_evaluations=True, **settings)
    assert resumed.evaluations == whole.evaluations
    assert resumed.history["nfev"] == whole.history["nfev"]


def test_rounds_of_orders_are_full():
    search, widths = Archipelago(islands.Permutation(12), parallel=64, max_evals=10**4, seed=0), []
    for _ in range(20):
        widths.append(len(asked := search.ask()))
        search.tell(abs(np.diff(asked)).sum(axis=1))
    assert np.mean(widths) >= 0.9 * 64
