"""The default's budget follows success, and is met exactly whatever the layout."""

import numpy as np
import pytest

import islands
from islands.archipelago.allocator import Allocator, Success
from islands.archipelago.planning import make_plan
from islands.archipelago.statistics import BEST_COST, NFEV, first_rows
from islands.settings import Settings
from islands.space.space import Space

RASTRIGIN = islands.problems.get("rastrigin", 5, shift=1, rotate=1)
KINDS, FADING = np.arange(3), [1, 1, 4]


def after(*epochs):
    """The standing after these islands' best costs, with the run a fifth longer in each epoch."""
    success = Success(np.zeros(3))
    for epoch, costs in enumerate(epochs):
        success.credit(np.array(costs, dtype=float), np.full(3, 100 * 1.2**epoch), KINDS, FADING)
    return success


def test_a_kind_that_keeps_breaking_the_record_earns_the_budget():
    np.testing.assert_allclose(after(*([50, 40 - k, 60] for k in range(20))).earned, [0, 1, 0], atol=1e-3)


def test_refining_the_last_digits_of_another_kinds_record_earns_nothing():
    success = after([1, 5, 9], *([1, 5, 1 - 1e-6 * k] for k in range(1, 10)))
    assert (success.leader, success.earned[2]) == (0, 0)
    assert after([1, 5, 9], [1, 5, 0.5]).leader == 2


def test_an_idle_lead_fades_and_a_local_searchs_fades_sooner():
    wide, local = after(*[[1, 5, 9]] * 8).earned[0], after(*[[9, 5, 1]] * 8).earned[2]
    assert 0 < local < 0.1 < wide < 0.5


def test_success_ignores_units_and_bears_failures():
    epochs = np.minimum.accumulate(np.random.default_rng(0).normal(size=(30, 3)))
    assert after(*epochs).earned.tolist() == after(*(epochs * 2.0**600)).earned.tolist()
    assert not after(*[[np.inf] * 3] * 3).earned.any()


@pytest.mark.parametrize("winner", ["DifferentialEvolution", "EnhancingPSO"])
def test_grants_go_to_the_kind_that_succeeds_and_its_islands_divide_them(winner):
    plan = make_plan(Settings.of({"max_evals": 10**6}), Space(RASTRIGIN.bounds), 1.0, 1)
    allocator, summaries = Allocator(plan, 10**6, np.zeros(8)), first_rows(range(8), 5)
    winners = np.flatnonzero([type(recipe).__name__ == winner for recipe in plan.recipes])
    for epoch in range(60):
        summaries[:, NFEV], summaries[:, BEST_COST] = allocator.grant(epoch).until, 1.0
        summaries[winners[0], BEST_COST] = -epoch
        allocator.review(epoch, summaries)
    granted = allocator.grant(61).until - allocator.grant(60).until
    assert 0.75 < granted[winners].sum() / granted.sum() < 0.9
    assert np.ptp(granted[winners]) <= 1


def test_an_island_whose_turn_comes_later_expects_its_later_share():
    plan = make_plan(Settings.of({"max_evals": 50_000}), Space(RASTRIGIN.bounds), 1.0, 1)
    island = [type(recipe) for recipe in plan.recipes].index(islands.DifferentialEvolution)
    grant = Allocator(plan, 50_000, np.zeros(8)).grant(0)
    assert grant.until[island] / grant.until.sum() < 0.05
    assert 0.3 < grant.outlook[island] / 50_000 < 0.5


def test_a_run_stopped_early_is_the_start_of_a_longer_one():
    short, long = (
        islands.minimize(RASTRIGIN, max_evals=evals, callback=lambda so_far: so_far.nfev > 5000, noisy=False, seed=1)
        for evals in (10**6, 10**8)
    )
    assert (short.nfev, short.fun) == (long.nfev, long.fun)


@pytest.mark.parametrize("case", range(30))
def test_any_layout_meets_its_budget_exactly(case):
    pick = np.random.default_rng(case).choice
    budget, migration = int(pick([1, 7, 100, 1001, 8003])), {"interval": pick([None, None, 1, 7, 500])}
    migration |= {"delay": pick([None, 0, 3]), "asynchronous": bool(pick(5) == 0)}
    result = islands.minimize(
        RASTRIGIN,
        max_evals=budget,
        n_islands=pick([None, 1, 2, 3, 13, 120]),
        population=pick([None, None, 5, 64]),
        x0=pick([None, 1, 30]) and np.random.default_rng(0).uniform(-5, 5, (min(budget, pick([1, 30])), 5)),
        migration=islands.Migration(**migration),
        seed=case,
    )
    assert (result.nfev, result.stop) == (budget, "max_evals")


@pytest.mark.parametrize("interval", [None, 5])
@pytest.mark.parametrize(("first", "then"), [(3000, 3001), (3000, 20_000), (10**6, 9000), (None, 20_000)])
def test_a_limit_may_be_raised_or_lowered_on_resume(first, then, interval, tmp_path):
    stops = [True]
    settings = {"max_evals": first, "max_time": 600, "migration": islands.Migration(interval), "seed": 1}
    settings["callback"] = lambda so_far: so_far.nfev > 5000 and stops and stops.pop()
    earlier = islands.minimize(RASTRIGIN, out=tmp_path, **settings)
    result = islands.resume(tmp_path, max_evals=then, callback=lambda so_far: False)
    assert result.nfev == then
    assert result.fun <= earlier.fun
    assert then < earlier.nfev + 100 or result.epochs > earlier.epochs + 2


def test_a_very_short_run_still_has_epochs_to_learn_from():
    assert islands.minimize(RASTRIGIN, max_evals=100, n_islands=8, seed=1).epochs >= 4


def test_an_interval_is_the_generations_between_an_islands_migrations():
    history = islands.minimize(RASTRIGIN, max_evals=30_000, migration=islands.Migration(7), seed=1).history
    counts = history["generation"].to_numpy().reshape(-1, 8)[:-3]
    assert np.diff(counts, axis=0).max() <= 14
    assert np.mean(counts % 7 == 0) > 0.9
