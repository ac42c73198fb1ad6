"""The one order of evaluations, and the measures that are read from a run's tables."""

import itertools

import numpy as np
import pytest

import islands
from islands.record.convergence import columns_of, course_of
from islands.study import Study
from islands.study.records import takeover


@pytest.mark.parametrize("sign", [1, -1])
def test_the_course_is_that_of_every_evaluation_taken_in_turns(sign):
    result = (islands.minimize if sign > 0 else islands.maximize)(
        lambda x: float(np.sin(3 * x).sum().round(2)),
        [(-4, 4)] * 3,
        algorithm=[islands.PSO(population=5), islands.GA(population=11), islands.PSO(population=8)],
        migration=islands.Migration(interval=2),
        max_evals=503,
        keep_evaluations=True,
        seed=3,
    )
    rows, order = result.evaluations.to_pylist(), []
    for epoch in range(result.epochs):
        queues = [[row for row in rows if (row["epoch"], row["island"]) == (epoch, island)] for island in range(3)]
        order += [row for turn in itertools.zip_longest(*queues) for row in turn if row]
    expected = []
    for place, row in enumerate(order, 1):
        if not expected or sign * row["value"] < sign * expected[-1][2]:
            expected.append((place, row["island"], row["value"]))

    course = course_of(columns_of(result.history), columns_of(result.improvements), sign)
    assert len(order) == 503 and len(expected) > 4
    assert list(zip(course.evaluation, course.island, course.value, strict=True)) == expected


def test_takeover_counts_epochs_until_the_last_island_catches_up():
    leader = -np.arange(20.0)
    assert takeover(np.column_stack([leader, leader + 1, leader + 3])) == 3
    assert takeover(np.column_stack([leader, np.ones(20)])) == np.inf
    assert takeover(leader[:, None]) is None


def test_a_lone_swarm_is_measured_by_its_neighbourhood():
    settings = {"n_islands": 1, "population": 9, "max_evals": 90}
    results = Study(["sphere(dim=2)"], {"neighbourhood": ["gbest", "von_neumann", "ring"]}, settings, seeds=1).run()
    assert results.runs["diameter"].to_pylist() == [1, 2, 4]
    assert np.bincount(results.links["run"]).tolist() == [72, 36, 18]


def test_links_add_up_to_the_migrations_and_follow_the_graph():
    settings = {"algorithm": "PSO", "n_islands": 6, "population": 8, "max_evals": 3000, "migration": {"interval": 3}}
    results = Study(["rastrigin(dim=4)"], {"topology": ["one_way_ring"]}, settings, seeds=[5]).run()
    alone = islands.minimize(islands.problems.get("rastrigin", 4), topology="one_way_ring", seed=5, **settings)
    (run,), links, moves = results.runs.to_pylist(), columns_of(results.links), alone.migrations.to_pylist()
    best = {(row["epoch"], row["island"]): row["best"] for row in alone.history.to_pylist()}

    assert run["value"] == alone.fun
    assert (run["diameter"], run["mean_path"]) == (5, 3)
    assert ((links["target"] - links["source"]) % 6 == 1).all()
    assert run["accepted_share"] == np.mean([move["accepted"] for move in moves])
    assert 0 < links["improved"].sum() == sum(m["value"] < best[m["epoch"] - 1, m["target"]] for m in moves)


def test_there_is_no_takeover_where_nothing_reaches_every_island():
    pairs = {"n": 4, "edges": [[0, 1], [1, 0], [2, 3], [3, 2]], "title": "pairs"}
    settings = {"algorithm": "PSO", "n_islands": 4, "population": 8, "max_evals": 3000, "migration.interval": 3}
    results = Study(["sphere(dim=2)"], {"topology": ["isolated", pairs, "ring"]}, settings, seeds=1).run()
    assert [time is None for time in results.runs["takeover"].to_pylist()] == [True, True, False]
    assert not any("caught up" in sentence for sentence in results.findings)
