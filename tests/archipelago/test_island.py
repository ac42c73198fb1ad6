"""An island under orders, and whom it lets in and out."""

import copy
import math

import numpy as np
import pytest

import islands
from islands.archipelago import mail, statistics
from islands.archipelago.island import Island
from islands.archipelago.messages import Order
from islands.archipelago.migration import REPLACEMENTS, SELECTIONS
from islands.run.search import Search
from islands.settings import Settings

PROBLEM = islands.problems.get("rastrigin", 3, shift=1)
SETTINGS = {"algorithm": islands.PSO(), "n_islands": 3, "population": 8, "max_evals": 2000, "seed": 1}


def fresh():
    search = Search(PROBLEM, None, 1.0, Settings.of(SETTINGS))
    return Island(0, search.plan), search.objective


def order(epoch, arriving=(), max_evals=math.inf):
    arrivals = np.zeros((len(arriving), mail.HEADER + 3))
    arrivals[:, mail.COST] = arriving
    return Order(0, epoch, arrivals, 5.0 * (epoch + 1), math.inf, math.inf, float(max_evals), -math.inf)


def obey(island, objective, *orders):
    island.orders.extend(orders)
    return [island.advance(objective) for _ in orders][-1]


def test_an_order_given_twice_is_carried_out_once():
    island, objective = fresh()
    first = obey(island, objective, order(0), order(1, [-1.0, 1e9]))
    assert first.arrived[:, mail.ACCEPTED].tolist() == [1, 0]
    assert (first.summaries[0, statistics.NFEV], first.summaries[0, statistics.HELD]) == (80, -1)
    np.testing.assert_equal(obey(island, objective, order(1, [-1.0, 1e9])), first)


def test_scored_a_row_at_a_time_with_a_report_and_a_restart_after_each_it_ends_as_the_compiled_loop_does():
    expected = obey(*fresh(), order(0), order(1, [2.0]))
    island, _ = fresh()
    island.orders.extend([order(0), order(1, [2.0])])
    spent = 0
    while island.orders:
        if not (report := island.advance()):
            row, spent = island.wanted()[-1], spent + 1
            island.batch.values[row], island.batch.scored[row] = PROBLEM(island.batch.genes[row]), True
            assert island.report().summaries[0, statistics.NFEV] == island.progress()[0] == spent
            orders, island = island.orders, Island(0, island.plan, copy.deepcopy(island.store()))
            island.orders = orders
    np.testing.assert_equal(report, expected)


def test_a_budget_that_ends_within_a_generation_can_be_raised():
    island, objective = fresh()
    halted = obey(island, objective, order(0, max_evals=19))
    assert halted.summaries[0, [statistics.HALT, statistics.NFEV]].tolist() == [statistics.MAX_EVALS, 19]
    later = obey(island, objective, order(1, [2.0], max_evals=19))
    assert (later.epoch, later.summaries[0, statistics.NFEV], len(later.improvements), len(later.arrived)) == (
        1,
        19,
        0,
        0,
    )
    np.testing.assert_equal(obey(island, objective, order(0)), obey(*fresh(), order(0)))


class Deferring(islands.Migration):
    def choose(self, positions, costs, seed):
        return super().choose(positions, costs, seed).tolist()

    def place(self, positions, costs, arriving, seed):
        return super().place(positions, costs, arriving, seed).tolist()


@pytest.mark.parametrize(("select", "replace"), list(zip(SELECTIONS, REPLACEMENTS, strict=True)))
def test_a_policy_that_defers_to_the_built_in_one_gives_the_same_run(select, replace):
    own, built_in = (
        islands.minimize(PROBLEM, migration=policy(interval=3, size=2, select=select, replace=replace), **SETTINGS)
        for policy in (Deferring, islands.Migration)
    )
    assert own.migrations.num_rows > 100
    assert own.migrations.equals(built_in.migrations) and own.history.equals(built_in.history)


def test_the_best_leave_and_the_worst_are_replaced():
    costs, arriving = np.array([3.0, 1.0, 9.0, 2.0, 7.0]), np.array([8.0, 0.0, 5.0])
    assert islands.Migration(size=2).choose(None, costs, 0).tolist() == [1, 3]
    assert islands.Migration().place(None, costs, arriving, 0).tolist() == [-1, 2, 4]
    assert islands.Migration(replace="worst").place(None, costs, arriving, 0).tolist() == [0, 2, 4]


def test_any_number_are_ranked_as_a_stable_sort_would():
    random = np.random.default_rng(0)
    for n, size in random.integers(0, 40, (200, 2)).tolist():
        costs = random.choice([0, 1, 2, 3, math.inf], n)
        assert (
            islands.Migration(size=size).choose(None, costs, 0).tolist() == costs.argsort(stable=True)[:size].tolist()
        )
        slots = islands.Migration(replace="worst").place(None, costs, np.zeros(size), 0)
        assert slots.tolist() == [*(-costs).argsort(stable=True)[:size], *[-1] * (size - n)]


@pytest.mark.parametrize("method", ["choose", "place"])
def test_a_policy_cannot_point_outside_the_island(method):
    policy = type("Wild", (islands.Migration,), {method: lambda *_: [8, 8]})(interval=3)
    with pytest.raises(islands.InputError, match=f"the policy's {method} must return"):
        islands.minimize(PROBLEM, migration=policy, **SETTINGS)
