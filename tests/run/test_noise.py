"""Noise is noticed, averaged, and kept out of the reported value."""

import zlib

import numpy as np
import pytest

import islands

BOX = [(-5, 5)] * 4


def bowl(x):
    return float(((x - 1) ** 2).sum())


class Noisy:
    """Each visit to a point has its own draw, which does not depend on the order of the calls."""

    def __init__(self, size=1.0, stop_at=None):
        self.size, self.stop_at, self.visits, self.calls = size, stop_at, {}, 0

    def __call__(self, x):
        if self.calls == self.stop_at:
            self.stop_at = None
            raise KeyboardInterrupt
        self.calls += 1
        key = zlib.crc32(x.tobytes())
        visit = self.visits[key] = self.visits.get(key, 0) + 1
        return bowl(x) + self.size * np.random.default_rng([key, visit]).normal()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"max_evals": 300},
        {"noisy": True, "algorithm": "PSO"},
        {"max_generations": 30},
        {"patience": 8},
        {"migration": islands.Migration(asynchronous=True)},
    ],
    ids=str,
)
def test_the_reported_value_is_no_lucky_one(settings):
    result = islands.minimize(noisy := Noisy(), BOX, **{"max_evals": 5000, "seed": 1} | settings)
    assert 0.02 < result.fun_error < 0.6 and abs(result.fun - bowl(result.x)) < 3.5 * result.fun_error
    assert bowl(result.x) < 2 and "noisy" in result.message
    assert result.nfev == noisy.calls <= settings.get("max_evals", 5000)
    assert result.alternatives["value"].to_pylist() == [result.fun]


def test_the_answer_is_far_below_the_noise_in_both_directions():
    noisy = Noisy()
    result = islands.maximize(lambda x: -noisy(x), BOX, max_evals=8000, seed=1, keep_evaluations=True)
    assert bowl(result.x) < 0.1 and result.nfev == len(result.evaluations) == 8000


def test_a_target_is_met_by_the_mean_and_not_by_luck():
    unreachable = islands.minimize(Noisy(), BOX, max_evals=4000, target=-1, seed=1)
    assert (unreachable.success, unreachable.stop, unreachable.nfev) == (False, "max_evals", 4000)
    reached = islands.minimize(Noisy(), BOX, max_evals=20_000, target=0.5, seed=1)
    assert (reached.stop, reached.success) == ("target", True) and bowl(reached.x) < 0.8


KINDS_OF_RUN = [{}, {"max_evals": 150}, {"parallel": 4}, {"migration": islands.Migration(asynchronous=True)}]


@pytest.mark.parametrize("settings", KINDS_OF_RUN, ids=str)
def test_a_target_that_the_first_values_meet_by_luck_is_tested(settings):
    for seed in range(4):
        result = islands.minimize(noisy := Noisy(30), BOX, **{"max_evals": 1000} | settings, target=15, seed=seed)
        assert 0 < result.fun_error < 20 and abs(result.fun - bowl(result.x)) < 4 * result.fun_error
        assert result.nfev == noisy.calls


@pytest.mark.parametrize("settings", KINDS_OF_RUN, ids=str)
def test_an_exact_target_that_is_met_at_once_costs_at_most_one_more_call(settings):
    settings = {"max_evals": 1000, "target": 200, "seed": 1} | settings
    checked, told = islands.minimize(bowl, BOX, **settings), islands.minimize(bowl, BOX, noisy=False, **settings)
    assert (checked.stop, checked.fun_error, checked.fun) == ("target", 0, bowl(checked.x))
    assert checked.nfev <= told.nfev + 1


@pytest.mark.parametrize("size", [0, 30])
def test_a_run_that_stops_while_it_repeats_the_point_at_its_target_resumes(tmp_path, size):
    settings = {"max_evals": 1000, "target": 200, "seed": 1}
    calls = islands.minimize(Noisy(size), BOX, noisy=False, **settings).nfev
    noisy = Noisy(size, stop_at=calls)
    assert islands.minimize(noisy, BOX, out=tmp_path, **settings).stop == "interrupted"
    resumed = islands.minimize(noisy, BOX, out=tmp_path, resume=True, allow_changed=True, **settings)
    whole = islands.minimize(Noisy(size), BOX, **settings)
    assert (resumed.stop, resumed.nfev, resumed.fun) == ("target", whole.nfev, whole.fun)


def test_ask_and_tell_tests_a_target_that_is_met_by_luck():
    noisy, archipelago = Noisy(30), islands.Archipelago(BOX, max_evals=1000, target=15, seed=1)
    while not archipelago.done:
        archipelago.tell([noisy(x) for x in archipelago.ask()])
    assert 0 < archipelago.result.fun_error < 20


@pytest.mark.parametrize("seed", range(6))
def test_luck_meets_no_target_under_asynchronous_migration(seed):
    migration = islands.Migration(asynchronous=True)
    result = islands.minimize(Noisy(5), BOX, max_evals=2000, target=-5, migration=migration, seed=seed)
    assert (result.stop, result.nfev) == ("max_evals", 2000) and result.fun_error > 0


def test_a_repeated_call_that_fails_is_no_sign_of_noise():
    seen = set()

    def flaky(x):
        if x.tobytes() in seen:
            raise OSError("the licence server is down")
        seen.add(x.tobytes())
        return islands.Outcome(bowl(x), constraints=[x[0] - 8])

    result = islands.minimize(flaky, BOX, max_evals=3000, on_error="skip", seed=1)
    assert result.fun_error == 0 and result.fun == bowl(result.x)


@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_constraint_holds_in_the_mean(seed):
    random, settings = np.random.default_rng(0), {"max_evals": 6000, "seed": seed}
    result = islands.minimize(bowl, BOX, constraints=lambda x: 2 - x[0] + 0.1 * random.normal(), **settings)
    assert result.success and result.x[0] > 1.99 and result.fun < 1.3


@pytest.mark.parametrize("size", [0, 1e-13])
def test_finding_out_costs_three_evaluations_and_jitter_is_no_noise(size):
    result = islands.minimize(noisy := Noisy(size), BOX, max_evals=3000, x0=[3, 3, 3, 3], seed=1)
    assert result.fun_error == 0 and result.fun < 1e-10
    assert size or result.fun == bowl(result.x)
    islands.minimize(noisy := Noisy(size), BOX, max_evals=100, seed=1)
    assert 1 <= noisy.calls - len(noisy.visits) <= 3


@pytest.mark.parametrize("stop_at", [700, 2890])
def test_a_resumed_run_ends_as_the_undisturbed_one_and_stays_there(tmp_path, stop_at):
    settings = {"max_evals": 3000, "seed": 1, "out": tmp_path, "resume": True}
    noisy = Noisy(stop_at=stop_at)
    stopped, resumed, again = (islands.minimize(noisy, BOX, **settings) for _ in range(3))
    assert np.isnan(stopped.fun_error) and stopped.fun > -0.5
    assert (resumed.nfev, resumed.fun) == (3000, again.fun) and islands.load(
        tmp_path
    ).fun_error == resumed.fun_error > 0
    if stop_at < 2000:  # A test that is cut off makes its last calls again, and they draw other numbers.
        assert resumed.fun == islands.minimize(Noisy(), BOX, max_evals=3000, seed=1).fun
    assert islands.resume(tmp_path, noisy, max_evals=4000).nfev == 4000


def test_ask_and_tell_and_workers_test_the_finalists_too():
    search, noisy = islands.Archipelago(BOX, max_evals=2000, seed=1), Noisy()
    while not search.done:
        search.tell([noisy(x) for x in search.ask()])
    assert search.result.fun == islands.minimize(Noisy(), BOX, max_evals=2000, seed=1).fun
    on_ray = islands.minimize(lambda x: bowl(x) + np.random.normal(), BOX, max_evals=2000, workers=2)
    assert on_ray.nfev == 2000 and on_ray.fun_error > 0


@pytest.mark.parametrize("seed", [1, 2])
def test_a_lucky_known_result_does_not_hide_noise(seed):
    lucky = [{"x": [1.5] * 4, "value": -9.0}]
    result = islands.minimize(Noisy(), BOX, known=lucky, max_evals=100, seed=seed)
    assert 0 < result.fun_error < 1 and abs(result.fun - bowl(result.x)) < 4 * result.fun_error
