"""A swarm's forms, neighbourhoods, bounds and starts, against steps worked by hand."""

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist

import islands
import topologies
from islands import PSO
from islands.algorithms import stream as random
from islands.algorithms.operators.boundaries import BOUNDARIES
from islands.algorithms.operators.neighbourhoods import elect
from islands.algorithms.operators.starts import STARTS, spread
from islands.algorithms.recipe import Habitat
from islands.compiling.jit import kernel

CHI = 0.7298437881283576


@kernel
def block(key, n):
    return [random.bits_at(key, k) for k in range(n)]


def habitat(size, dim=1, low=-100.0, high=100.0, budget=None, seed=1):
    box = np.full(dim, low), np.full(dim, high), np.zeros(dim, dtype=bool)
    return Habitat(*box, size, True, budget, seed, np.empty((0, dim)))


def trio(recipe):
    """Three particles at 0, 1 and 2, with bests at 3, 5 and 9, of which the second is the lowest."""
    swarm = recipe.start(habitat(3, budget=12))
    recipe.tell(swarm, swarm.candidates, np.array([2.0, 1.0, 3.0]))
    swarm.candidates[:, 0], swarm.positions[:, 0], swarm.flight.velocities[:, 0] = [0, 1, 2], [3, 5, 9], [1, -2, 4]
    return swarm, [np.uint64(random.word_at(swarm.stream[0], k)) for k in range(9)]


@pytest.mark.parametrize(
    ("recipe", "w", "c1", "c2", "limit"),
    [
        (PSO(), CHI, CHI * 2.05, CHI * 2.05, np.inf),
        (PSO(cognitive=3, social=1.5), 0.5, 1.5, 0.75, np.inf),
        (PSO(form="original"), 1, 2, 2, np.inf),
        (PSO(form="original", velocity_limit=0.01), 1, 2, 2, 2),
        (PSO(inertia=0.6, cognitive=1, social=3), 0.6, 1, 3, np.inf),
        (PSO(form="inertia"), 0.9 - 0.5 / 4, 1.49618, 1.49618, np.inf),  # It is the first step of a budget of four.
    ],
)
def test_a_step_by_hand(recipe, w, c1, c2, limit):
    swarm, words = trio(recipe)
    r1, r2 = np.divide(np.divmod(block(words[1], 3), random.HALF), random.HALF)
    v = (w * np.array([1, -2, 4]) + c1 * r1 * [3, 4, 7] + c2 * r2 * [5, 4, 3]).clip(-limit, limit)
    assert recipe.ask(swarm)[:, 0] == pytest.approx(np.arange(3) + v)
    assert swarm.flight.velocities[:, 0] == pytest.approx(v)


def test_a_fully_informed_step_by_hand():
    swarm, words = trio(recipe := PSO("chain", form="fully_informed", include_self=False))
    r = [random.uniform_at(word, 0) for word in words]
    pulls = np.array([r[0] * 5, (r[1] * 2 + r[2] * 8) / 2, r[3] * 3])
    assert recipe.ask(swarm)[:, 0] == pytest.approx(np.arange(3) + CHI * ([1, -2, 4] + 4.1 * pulls))


@pytest.mark.parametrize(("size", "dim"), [(101, 10), (9, 70), (3, 600), (3, 2500)])
def test_each_block_of_a_large_swarm_follows_its_own_leaders(size, dim):
    swarm = (recipe := PSO(inertia=0, cognitive=0, social=1)).start(habitat(size, dim))
    recipe.tell(swarm, x := swarm.candidates.copy(), -np.arange(size, dtype=float))
    shares = (recipe.ask(swarm) - x)[1:-1] / (x[2:] - x[1:-1])
    assert 0 <= shares.min() < shares.max() < 1
    distinct = -random.HALF * np.expm1(-shares.size / random.HALF)  # As many as chance gives, so no block repeats.
    assert len(np.unique((shares * random.HALF).round())) == pytest.approx(distinct, rel=0.01)


@pytest.mark.parametrize(("size", "dim"), [(101, 10), (3, 600), (3, 2500)])
def test_each_gene_of_a_large_swarm_stops_at_its_own_bound(size, dim):
    high = np.arange(1.0, dim + 1)
    swarm = PSO().start(habitat(size, dim, 0.0, high))
    PSO().tell(swarm, swarm.candidates, np.zeros(size))
    swarm.flight.velocities[:] = 1e9
    assert (PSO().ask(swarm) == high).all()


@pytest.mark.parametrize(
    ("neighbourhood", "include_self", "leaders"),
    [
        ("ring", True, [1, 1, 1, 4, 4]),
        ("lbest", False, [1, 0, 1, 4, 0]),
        ("ring(k=2)", True, [1] * 5),
        ("gbest", True, [1] * 5),
        ("complete", False, [1, 4, 1, 1, 1]),
        (nx.complete_graph(5), False, [1, 4, 1, 1, 1]),
        ({"name": "star"}, True, [1, 1, 0, 0, 4]),
        ("isolated", False, [0, 1, 2, 3, 4]),
        (topologies.Topology(5, [(3, 0), (1, 3)]), False, [3, 1, 2, 1, 4]),
        (np.eye(5, k=1), True, [0, 1, 1, 2, 4]),
    ],
)
def test_each_particle_follows_the_best_that_it_hears(neighbourhood, include_self, leaders):
    neighbours = PSO(neighbourhood, include_self).start(habitat(5)).flight.neighbours
    elect(np.array([3.0, 1, 4, 5, 2]), neighbours)
    assert neighbours.leaders.tolist() == leaders


def test_gbest_needs_no_graph():
    assert PSO("gbest").start(habitat(200_000)).flight.neighbours.sources.size == 0


def test_a_graph_sets_the_swarms_size_and_is_stored_with_the_run(tmp_path):
    settings = {"algorithm": PSO(nx.petersen_graph()), "n_islands": 1, "seed": 1}
    problem = islands.problems.get("sphere", 2)
    assert islands.minimize(problem, max_generations=3, out=tmp_path, **settings).nfev == 30
    assert (
        islands.resume(tmp_path, max_generations=9).fun == islands.minimize(problem, max_generations=9, **settings).fun
    )


@pytest.mark.parametrize(
    ("rule", "above", "far_below"),
    [
        ("absorb", (10, 0), (2, 0)),
        ("clamp", (10, 4), (2, -30)),
        ("reflect", (7, -4), (10, 30)),
        ("wrap", (5, 4), (3, -30)),
        ("redraw", (4, 0), (4, 0)),
    ],
)
def test_bound_rules_by_hand(rule, above, far_below):
    moves = [(13.0, 4.0), (-21.0, -30.0), (10.0, 4.0), (3.0, -1.0)]
    assert [BOUNDARIES[rule](x, v, 2.0, 10.0, 0.25) for x, v in moves] == [above, far_below, (10, 4), (3, -1)]


def test_an_arrival_is_its_own_best_and_keeps_the_velocity_of_the_one_it_replaces():
    swarm, _ = trio(PSO())
    PSO().receive(swarm, np.array([2]), np.array([[7.0]]), np.array([0.5]))
    assert (swarm.candidates[2], swarm.positions[2], swarm.costs[2], swarm.flight.velocities[2]) == (7, 7, 0.5, 4)


@pytest.mark.parametrize("name", STARTS)
@pytest.mark.parametrize(("size", "dim"), [(1, 1), (7, 3), (33, 50)])
def test_a_start_lies_within_the_bounds_and_follows_from_the_seed(name, size, dim):
    first, again, other = (spread(name, habitat(size, dim, 2.0, 3.0, seed=seed)) for seed in (1, 1, 2))
    assert first.shape == (size, dim)
    assert 2 <= first.min() <= first.max() <= 3
    assert first.tolist() == again.tolist() != other.tolist()


@pytest.mark.parametrize("name", ["latin_hypercube", "sobol"])
def test_an_even_start_has_a_point_in_each_slice_of_each_variable(name):
    slices = spread(name, habitat(16, 3, 0.0, 16.0)).astype(int)
    assert (np.sort(slices, axis=0) == np.arange(16)[:, None]).all()
    assert slices[:, 0].tolist() != slices[:, 1].tolist()


def test_a_voronoi_start_nears_the_centres_of_equal_cells():
    assert np.sort(spread("voronoi", habitat(3, 1, 0.0, 6.0)).ravel()) == pytest.approx([1, 3, 5], abs=0.4)
    assert pdist(spread("voronoi", habitat(25, 2, 0.0, 5.0))).min() > 0.6
