"""Migrants follow the graph and the policy, as seen through `islands.minimize`."""

from collections import Counter, defaultdict
from types import SimpleNamespace

import networkx
import numpy as np
import pytest

import islands
import topologies
from islands import Migration

BOX = [(-5, 5)] * 3


def sphere(x):
    return float(x @ x)


class Still(islands.Recipe):
    """No variation: each generation is the members as they are. It notes who was there when migrants came."""

    def __init__(self):
        self.welcomed = []

    def start(self, habitat):
        positions = np.random.default_rng(habitat.seed).uniform(habitat.low, habitat.high, (habitat.size, habitat.dim))
        return SimpleNamespace(positions=positions, costs=np.full(habitat.size, np.inf))

    def ask(self, state):
        return state.positions

    def tell(self, state, candidates, costs):
        state.positions[:], state.costs[:] = candidates, costs

    def receive(self, state, slots, positions, costs):
        self.welcomed.append((state.costs.copy(), slots.copy(), costs.copy()))
        super().receive(state, slots, positions, costs)


def edges_by_epoch(result):
    edges = defaultdict(list)
    for row in result.migrations.to_pylist():
        edges[row["epoch"]].append((row["source"], row["target"]))
    return {epoch: sorted(pairs) for epoch, pairs in edges.items()}


def edges_of(graph):
    return sorted(map(tuple, graph.edges.tolist()))


def run(topology="ring", n_islands=6, epochs=4, algorithm=None, **policy):
    migration = Migration(**{"interval": 1, "delay": 0} | policy)
    settings = {"n_islands": n_islands, "population": 8, "max_generations": epochs, "seed": 1}
    return islands.minimize(
        sphere, BOX, algorithm=algorithm or Still(), topology=topology, migration=migration, **settings
    )


@pytest.mark.parametrize(
    ("topology", "epochs"), [("one_way_ring", 63), ("ring", 32), ("torus", 8), ("hypercube", 6), ("complete", 1)]
)
def test_one_good_individual_takes_over_64_islands(topology, epochs):
    settings = {"algorithm": Still(), "n_islands": 64, "population": 2, "max_generations": epochs + 2, "batch": True}
    migration = Migration(interval=1, delay=0)
    result = islands.minimize(
        lambda X: X[:, 0] != 0, [(0, 1)], x0=[0], topology=topology, migration=migration, **settings
    )
    holders = Counter(row["epoch"] for row in result.history.to_pylist() if row["current"] == 0)
    assert holders[0] == 1
    assert min(epoch for epoch, count in holders.items() if count == 64) == epochs


@pytest.mark.parametrize("name", topologies.fixed.FIXED)
def test_each_edge_and_no_other_carries_a_migrant_each_epoch(name):
    expected = edges_of(topologies.build(name, 8, seed=5))
    assert edges_by_epoch(run({"name": name, "seed": 5}, 8)) == dict.fromkeys((1, 2, 3) if expected else (), expected)


def test_migrants_follow_a_changing_graph_after_their_delay():
    left = {epoch: edges_of(topologies.Doubling().at(6, epoch, {}, 0)) for epoch in range(4)}
    assert edges_by_epoch(run("doubling", epochs=7, delay=2)) == {epoch + 3: edges for epoch, edges in left.items()}


def test_a_graph_sees_the_islands_statistics():
    class FromTheLeader:
        def at(self, n, epoch, statistics, seed):
            return [(statistics["best"].argmin(), island) for island in range(n)]

    result = run(FromTheLeader(), epochs=2)
    leader = np.argmin(result.history["best"].to_pylist()[:6])
    assert edges_by_epoch(result) == {1: [(leader, island) for island in range(6) if island != leader]}


def test_a_graph_sets_the_number_of_islands_and_refuses_another():
    assert set(run(networkx.path_graph(4), None).history["island"].to_pylist()) == {0, 1, 2, 3}
    with pytest.raises(islands.InputError, match="the graph has 4 nodes, but 6 are needed"):
        run(networkx.path_graph(4), 6)


def test_rings_of_one_and_two_have_no_self_or_double_edges():
    assert edges_by_epoch(run("ring", 1)) == {}
    assert edges_by_epoch(run("ring", 2))[1] == [(0, 1), (1, 0)]


@pytest.mark.parametrize("topology", ["shuffled(graph=small_world)", topologies.Alternating(["star", [(0, 5)]], 2)])
def test_a_built_in_changing_graph_is_stored_and_resumes_on_ray(topology, tmp_path, assert_same):
    settings = {"algorithm": "PSO", "n_islands": 6, "topology": topology, "migration": Migration(2), "seed": 1}
    islands.minimize(sphere, BOX, max_generations=7, out=tmp_path, **settings)
    whole = islands.minimize(sphere, BOX, max_generations=20, **settings)
    assert_same(islands.resume(tmp_path, sphere, max_generations=20, workers=2), whole)


def test_the_interval_and_the_size():
    result = run(epochs=12, interval=4, size=3)
    assert result.history["generation"].to_pylist()[::6] == [4, 8, 12]
    assert edges_by_epoch(result) == dict.fromkeys((1, 2), sorted(3 * edges_of(topologies.build("ring", 6))))
    assert len(run(size=0).migrations) == 0


def test_to_one_sends_to_one_neighbour_drawn_afresh():
    by_epoch = edges_by_epoch(run("star", epochs=60, to="one"))
    assert all([source for source, _ in edges] == list(range(6)) for edges in by_epoch.values())
    assert sorted({edge for edges in by_epoch.values() for edge in edges}) == edges_of(topologies.build("star", 6))


@pytest.mark.parametrize(("select", "mean_rank"), [("best", 0), ("tournament", 140 / 64), ("random", 3.5)])
def test_who_leaves(select, mean_rank):
    """Island 0 only sends, so its 8 members stay. The better of two draws has the mean rank sum(k * k) / 64."""
    result = islands.minimize(
        lambda X: X[:, 0],
        [(0, 7)],
        x0=[[rank] for rank in (3, 7, 0, 5, 1, 6, 2, 4) for _ in range(2)],
        **{"algorithm": Still(), "population": 8, "topology": [(0, 1)], "max_generations": 1000, "batch": True},
        migration=Migration(interval=1, select=select),
        seed=1,
    )
    assert np.mean(result.migrations["value"]) == pytest.approx(mean_rank, rel=0.08)


@pytest.mark.parametrize("select", ["best", "tournament", "random"])
def test_nobody_leaves_twice(select):
    assert len(set(run([(0, 1)], 2, epochs=2, size=8, select=select).migrations["value"].to_pylist())) == 8


@pytest.mark.parametrize("replace", ["better", "worst", "random"])
def test_whom_they_replace(replace):
    result = run("one_way_ring", epochs=8, algorithm=(still := Still()), select="random", replace=replace)
    took_the_worst = all(residents[slots] == residents.max() for residents, slots, _ in still.welcomed)
    were_better = all(costs < residents[slots] for residents, slots, costs in still.welcomed)
    accepted = result.migrations["accepted"].to_pylist()
    assert sum(accepted) == len(still.welcomed)
    assert (took_the_worst, were_better, all(accepted)) == (
        replace != "random",
        replace == "better",
        replace != "better",
    )


def test_an_arrivals_value_belongs_to_its_position_and_changing_it_leaves_the_source_alone():
    class Meddling(Still):
        def receive(self, state, slots, positions, costs):
            assert [sphere(position) for position in positions] == costs.tolist()
            super().receive(state, slots, positions, costs)
            positions[:] = state.positions[slots] = 5

    result = run([(0, 1), (0, 2), (0, 3)], 4, epochs=6, algorithm=(meddling := Meddling()), size=2, replace="worst")
    assert len(meddling.welcomed) == 3 * 5
    assert len({(row["current"], row["mean"]) for row in result.history.to_pylist() if row["island"] == 0}) == 1


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("algorithm", ["hgapso", "GA", "PSO"])
def test_every_value_that_travels_was_returned_for_a_candidate(algorithm, workers):
    result = islands.minimize(
        sphere, BOX, algorithm=algorithm, max_evals=8000, keep_evaluations=True, workers=workers, seed=1
    )
    assert set() < set(result.migrations["value"].to_pylist()) <= set(result.evaluations["value"].to_pylist())
