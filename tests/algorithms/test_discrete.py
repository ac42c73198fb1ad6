"""Searching bits, categories, orders and mixtures of them."""

import numba
import numpy as np
import pytest

import islands
from islands import Boolean, Choice, Integer, Permutation, Real
from islands.algorithms import catalogue, stream
from islands.algorithms.operators import memo, mixed, moves, permutations
from islands.algorithms.pareto_recipe import ParetoRecipe
from islands.evaluation.decoder import decode, decoder_of
from islands.run.search import objective_from
from islands.settings import Settings
from islands.space.space import Space

MIXED = {
    "order": Permutation(["a", "b", "c", "d", "e"]),
    "use": Boolean(size=4),
    "n": Integer(0, 20, step=5),
    "model": Choice({"x": {"rate": Real(1e-3, 1, log=True)}, "y": {"inner": Permutation(3)}, "z": {}}),
}
ANGLES = np.random.default_rng(0).permutation(24) * 2 * np.pi / 24
CIRCLE = abs(np.exp(1j * ANGLES)[:, None] - np.exp(1j * ANGLES))


def checked_cost(point):
    assert sorted(point["order"]) == [*"abcde"]
    assert (point["use"].dtype, point["use"].shape, point["n"] in range(0, 21, 5)) == (bool, (4,), True)
    assert point.keys() - {*MIXED} == {"x": {"rate"}, "y": {"inner"}, "z": set()}[point["model"]]
    assert sorted(point.get("inner", range(3))) == [0, 1, 2]
    misplaced = sum(item != wanted for item, wanted in zip(point["order"], "edcba", strict=True))
    return misplaced + point["use"].sum() + abs(point["n"] - 10) / 5 + abs(np.log10(point.get("rate", 1)) + 2)


@numba.njit
def tour(order, distances):
    total = 0.0
    for k in range(len(order)):
        total += distances[order[k - 1], order[k]]
    return total


@pytest.mark.parametrize(
    "algorithm", [name for name, kind in catalogue.RECIPES.items() if not issubclass(kind, ParetoRecipe)]
)
def test_every_recipe_gives_only_valid_candidates(algorithm):
    result = islands.minimize(checked_cost, MIXED, algorithm=algorithm, n_islands=1, max_evals=90, seed=1)
    assert checked_cost(result.x) == result.fun


def test_the_default_solves_a_mixed_space():
    assert islands.minimize(checked_cost, MIXED, max_evals=2500, seed=1).fun < 0.01


def test_offspring_are_valid_and_mostly_new():
    space, generator = Space(MIXED), np.random.default_rng(0)
    first, second = generator.uniform(space.low, space.high, (2, 500, space.dim))
    for crossing in (0.0, 1.0):
        children = mixed.offspring(space.genome, first, second, crossing, stream.start(1))
        active, canonical = space.active(children), space.canonical(children)
        assert np.array_equal(children[active], canonical[active])
        assert (canonical != space.canonical(first)).any(axis=1).mean() > 0.9


@pytest.mark.parametrize("way", range(3))
def test_a_crossover_of_orders_gives_an_order_and_keeps_equal_parents(way):
    generator, random, child = np.random.default_rng(way), stream.start(1), np.zeros(9)
    for _ in range(100):
        first, second = generator.permutation(9) * 1.0, generator.permutation(9) * 1.0
        permutations.cross_orders(first, second, child, way, mixed.scratch_for(9), random)
        assert sorted(child) == [*range(9)]
        permutations.cross_orders(first, first, child, way, mixed.scratch_for(9), random)
        assert mixed.distances(Space(Permutation(9)).genome, first[None], child[None]) == 0


def test_each_kind_has_its_own_distance():
    def distance(bounds, *points):
        space = Space(bounds, list(points))
        return mixed.distances(space.genome, space.x0[:1], space.x0[1:]).item()

    assert distance(Permutation(5), [0, 1, 2, 3, 4], [2, 1, 0, 4, 3]) == 0  # The same tour.
    assert distance(Permutation(8), range(8), [0, 1, 5, 4, 3, 2, 6, 7]) == 0.5  # Two of eight edges.
    assert distance([Choice([1, 2, 3], ordered=False)], [1], [2]) == 1
    assert distance([Choice([1, 2, 3])], [1], [2]) == 0.5


@pytest.mark.parametrize("way", [moves.REVERSAL, moves.RUN, moves.DIRECTED_RUN])
def test_the_model_of_moves_learns_a_tour_exactly(way):
    space, random, errors = Space(Permutation(7)), stream.start(1), []
    around, row = moves.neighbourhood_of(space.genome, 1), np.arange(7.0)
    for _ in range(3000):
        moves.stand_at(around, row)
        move, moved = moves.draw(around, row, way, random), row.copy()
        moves.make(around, moved, move, random)
        change = tour.py_func(moved.argsort(), CIRCLE) - tour.py_func(row.argsort(), CIRCLE)
        if moves.is_usable(around, row, move):
            errors.append(moves.learn(around.model, moves.features(around, row, move), change))
        row = moved
    assert np.abs(errors[-100:]).mean() < 0.01 * np.abs(errors[:20]).mean()


def test_a_compiled_tour_stays_in_the_loop_and_runs_as_python_does():
    assert objective_from(tour, Permutation(24), Settings.of({"args": (CIRCLE,)}), 1.0).compiled
    settings = {"args": (CIRCLE,), "max_evals": 4000, "seed": 1}
    compiled, plain = (islands.minimize(each, Permutation(24), **settings) for each in (tour, tour.py_func))
    assert compiled.fun == tour(compiled.x, CIRCLE) == pytest.approx(48 * np.sin(np.pi / 24))
    assert plain.fun == pytest.approx(compiled.fun)
    values = compiled.alternatives["value"].to_numpy()
    assert np.count_nonzero(values < compiled.fun + 1e-9) == 1  # From any start, it is one tour.


@pytest.mark.parametrize(
    "bounds",
    [
        Boolean(size=5),
        Integer(-7, 30, step=4, size=3),
        Permutation([4, 9, 2, 7]),
        [Real(0, 1), Integer(3, 3), Permutation(3), Choice([0.5, 9, 2]), Permutation(2), Boolean(), Integer(-2, 5)],
    ],
)
def test_the_compiled_loop_decodes_as_the_space_does(bounds):
    space = Space(bounds)
    decoder, generator = decoder_of(space), np.random.default_rng(0)
    for genes in [*generator.uniform(space.low, space.high, (200, space.dim)), space.low, space.high]:
        decode(decoder, genes, x := np.zeros_like(decoder.fixed), np.zeros(space.dim, dtype=np.int64))
        assert np.array_equal(x, space.point(genes))


def test_whole_numbers_of_two_values_are_searched_as_bits_are():
    weights = np.random.default_rng(0).normal(size=60)
    runs = [
        islands.minimize(lambda x: x @ weights, bounds, max_evals=600, seed=1)
        for bounds in (Boolean(size=60), [Integer(0, 1)] * 60)
    ]
    assert runs[0].improvements["value"] == runs[1].improvements["value"]
    assert runs[0].x.tolist() == (weights < 0).tolist()


def test_a_wide_round_keeps_more_than_one_of_its_gains():
    result = islands.minimize(np.sum, Boolean(size=120), parallel=40, max_evals=800, seed=1)
    assert result.fun < 15  # One gain a round would leave about 40.


def test_a_knapsack_is_filled_within_its_constraint():
    generator = np.random.default_rng(0)
    weights, values = generator.integers(5, 30, (2, 40))
    best = np.zeros(151)
    for weight, value in zip(weights, values, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
    room = {"constraints": [lambda x: x @ weights - 150], "max_evals": 3000, "seed": 1}
    result = islands.maximize(lambda x: x @ values, Boolean(size=40), **room)
    assert (result.violation, result.fun > 0.95 * best[-1]) == (0, True)


@pytest.mark.parametrize("algorithm", ["GA", "PSO", "HGAPSO", "ga"])
def test_the_textbook_recipes_make_progress_on_bits_and_orders(algorithm):
    settings = {"algorithm": algorithm, "n_islands": 1, "max_evals": 2400, "seed": 1, "batch": True}
    assert islands.minimize(lambda X: X.sum(axis=1), Boolean(size=40), **settings).fun <= 3  # At random, about 9.
    sorting = islands.minimize(lambda X: abs(X - np.arange(15)).sum(axis=1), Permutation(15), **settings)
    assert sorting.fun <= 14  # At random, about 28.


def test_a_resumed_search_of_orders_is_the_unbroken_one(tmp_path):
    settings = {"args": (CIRCLE,), "max_evals": 900, "seed": 1}
    whole = islands.minimize(tour.py_func, Permutation(24), **settings)
    stop = {"callback": lambda result: result.nfev > 300, "out": tmp_path / "run"}
    assert islands.minimize(tour.py_func, Permutation(24), **settings | stop).nfev < 900
    resumed = islands.resume(tmp_path / "run", tour.py_func, args=(CIRCLE,))
    assert (resumed.nfev, resumed.x.tolist()) == (900, whole.x.tolist())


def test_a_small_space_has_a_small_memo_that_recalls_what_a_large_one_does():
    small, large = (memo.empty_memo(Space(islands.Boolean(size=size))) for size in (9, 40))
    keys = [memo.key_of(row) for row in Space(islands.Boolean(size=9)).candidates()]
    for cost, key in enumerate(keys):
        memo.note(small, key, float(cost))
        memo.note(large, key, float(cost))
    recalled = [memo.recall(small, key) for key in keys]
    np.testing.assert_array_equal(recalled, [memo.recall(large, key) for key in keys])
    assert (len(small.keys), recalled[-1]) == (1024, 511)


def test_a_tiny_space_has_a_small_checkpoint(tmp_path):
    islands.minimize(lambda x: x.sum(), islands.Boolean(size=5), max_evals=1000, out=tmp_path, seed=1)
    assert (tmp_path / "checkpoint.bin").stat().st_size < 120_000
