"""The GA's operators, against steps worked by hand and against their distributions."""

import numpy as np
import pytest
from scipy import stats

from islands.algorithms import stream as random
from islands.algorithms.operators import coding, crossover, mutation, selection
from islands.algorithms.operators.breeding import pair_off
from islands.algorithms.operators.choice import choose
from islands.algorithms.operators.survival import remember, survival_for, survive
from islands.algorithms.recipe import Habitat
from islands.evaluation.ranking import cost_of, rank

INF = np.inf
SLIGHTLY, BADLY = cost_of(0.0, 1.0, 1.0), cost_of(0.0, 3.0, 1.0)  # Infeasible.


def floats(*values):
    return np.array(values, dtype=float)


def test_ranking_equals_a_stable_sort():
    generator = np.random.default_rng(0)
    for _ in range(300):
        costs = generator.choice([-1e308, 0, 1, 2, 3, 4, 5, INF], generator.integers(1, 40))
        rank(costs, order := np.empty(generator.integers(len(costs) + 1), dtype=np.int64))
        assert order.tolist() == np.argsort(costs, kind="stable")[: len(order)].tolist()


@pytest.mark.parametrize(
    ("spec", "costs", "weights"),
    [
        ("tournament", [3, 1, 4, 2], [3, 7, 1, 5]),  # Of the 16 pairs, the k-th best wins 2 (4 - k) + 1.
        ("tournament(size=3)", [1, 2], [7, 1]),
        ("rank(pressure=2)", [3, 1, 1e200], [1, 2, 0]),
        ("rank(pressure=1.5)", [3, 1, INF], [1, 1.5, 0.5]),
        ("roulette", [-10, -7, -6, -9], [4, 1, 0, 3]),
        ("roulette", [-1.7e308, 0, -0.85e308], [2, 0, 1]),
        ("roulette", [5, 5, SLIGHTLY, INF], [1, 1, 0, 0]),
        ("roulette", [SLIGHTLY, BADLY, cost_of(0.0, 2.0, 1.0), INF], [2, 0, 1, 0]),
        ("roulette", [INF, INF], [1, 1]),
        # These fitnesses have mean 5 and deviation 2, so F' = F - 3.
        ("sigma_truncation(a=1)", [-2, -4, -4, -4, -5, -5, -7, -9], [0, 1, 1, 1, 2, 2, 4, 6]),
        ("sigma_truncation", [7, 7, 7], [1, 1, 1]),
        # F is 0, 0, 1, 7 with mean 2. The best gets twice that, so the slope is 0.4.
        ("linear_scaling", [0, 0, -1, -7], [1.2, 1.2, 1.6, 4]),
        ("linear_scaling", [0, -3, -4], [0, 3, 4]),  # Any steeper, and the worst would be negative.
        ("power_scaling(k=3)", [0, -1, -2], [0, 1, 8]),
    ],
)
def test_selection_picks_in_the_proportions_worked_by_hand(spec, costs, weights):
    _, select, strength = choose("selection", spec, selection.SELECTIONS)
    picks, wheel = np.zeros(200_000, dtype=np.int64), selection.wheel_for(strength, len(costs))
    select(floats(*costs), picks, wheel, random.start(1))
    shares = np.bincount(picks, minlength=len(costs)) / len(picks)
    assert shares == pytest.approx(floats(*weights) / sum(weights), abs=0.004)
    assert ((shares == 0) == (floats(*weights) == 0)).all()


def test_the_fittest_of_the_rest_evens_an_odd_count_of_mates():
    costs, counts = floats(5, 4, 3, 0, 1, 2), []
    for seed in range(200):
        key = np.uint64(random.word(random.start(seed)))
        mates = sum(random.uniform_at(key, k) < 0.3 for k in range(6))
        pairs = pair_off(costs, picks := np.arange(6), 0.3, random.start(seed))
        fittest = [mates + costs[mates:].argmin()] if mates % 2 else []
        assert picks[: 2 * pairs].tolist() == [*range(mates), *fittest]
        assert sorted(picks) == list(range(6))
        counts.append(mates)
    assert {0, 1, 2, 3} <= set(counts)


def cross(spec, mother, father, cuts=None, pairs=4000, bounds=(-10, 10), generation=0):
    name, operator, strength = choose("crossover", spec, crossover.CROSSOVERS)
    mothers, fathers = (np.tile(floats(*parent), (pairs, 1)) for parent in (mother, father))
    low, high = (np.full(len(mother), float(bound)) for bound in bounds)
    mating = crossover.mating_for(name, strength, np.array(cuts or range(len(mother) + 1)), low, high)
    operator(mothers, fathers, mating, generation, random.start(1))
    return mothers, fathers


@pytest.mark.parametrize(
    ("spec", "cuts", "children"),
    [
        ("one_point", [0, 1, 2, 3, 4], "0001 0011 0111"),
        ("one_point", [0, 1, 3, 4], "0001 0111"),
        ("one_point", [0, 4], "0000"),
        ("two_point", [0, 1, 2, 3, 4], "0010 0100 0110"),
        ("two_point", [0, 2, 3, 5, 6], "000110 001000 001110"),
        ("two_point", [0, 1, 2], "01"),
        ("two_point", [0, 1], "0"),
        ("uniform", [0, 1, 2], "00 01 10 11"),
        ("uniform", [0, 2, 3], "000 001 110 111"),
    ],
)
def test_swapping_crossovers_give_just_these_children_equally_often(spec, cuts, children):
    daughters, sons = cross(spec, [0] * cuts[-1], [1] * cuts[-1], cuts)
    kinds, counts = np.unique(daughters.astype(int), axis=0, return_counts=True)
    assert ["".join(map(str, kind)) for kind in kinds] == children.split()
    assert counts == pytest.approx(counts.mean(), rel=0.1)
    assert (daughters + sons == 1).all()


def test_blend_is_uniform_on_the_widened_interval_and_keeps_to_the_bounds():
    for children in cross("blend(alpha=0.25)", [1, -9], [5, 9], pairs=200_000):
        assert stats.kstest(children[:, 0], stats.uniform(0, 6).cdf).pvalue > 0.01
        assert (children[:, 1].min(), children[:, 1].max()) == (-10, 10)


@pytest.mark.parametrize("high", [[2, 2, 2], [2, 3, 4]])
def test_every_pair_blends_by_its_own_draws_within_each_genes_own_bounds(high):
    mothers, fathers = np.ones((5000, 3)), np.full((5000, 3), 2.0)
    mating = crossover.mating_for("blend", 3.0, np.arange(4), np.zeros(3), floats(*high))
    crossover.CROSSOVERS["blend"][0](mothers, fathers, mating, 0, random.start(1))
    assert mothers.max(axis=0).tolist() == fathers.max(axis=0).tolist() == high
    inside = mothers[(mothers > 0) & (mothers < 2)]
    assert len(np.unique(inside)) > 0.85 * len(inside)
    assert (mothers == 1).sum() < 3


@pytest.mark.parametrize("spec", ["blend", "sbx"])
def test_a_group_mixes_as_one(spec):
    daughters, _ = cross(spec, [0, 0, 0], [1, 2, 1], cuts=[0, 2, 3])
    assert daughters[:, 1] == pytest.approx(2 * daughters[:, 0])
    assert daughters[:, 2] != pytest.approx(daughters[:, 0])


def test_sbx_spreads_about_the_parents_mean():
    assert crossover.sbx_shares(0.125, 0.1, 1.0) == (0.25, 0.25)  # beta = sqrt(1/4)
    assert crossover.sbx_shares(0.875, 0.1, 1.0) == (-0.5, -0.5)  # beta = sqrt(4)
    assert crossover.sbx_shares(0.875, 0.3, 1.0) == (1.5, 1.5)
    daughters, sons = cross("sbx", [1], [3])
    assert daughters + sons == pytest.approx(4)
    assert (daughters == 1).mean() == pytest.approx(0.5, abs=0.03)


def test_ordered_crossover_by_hand():
    parents, settings = ([0.1, 0.5, 0.9, 0.3, 0.2], [0.51, 0.7, 0.11, 0.71, 0.4]), {"cuts": [0, 2, 5], "bounds": (0, 1)}
    daughters, sons = cross("ordered", *parents, **settings)
    assert (daughters == [0.1, 0.5, 0.7, 0.4, 0.4]).all()  # Only 0.7 and 0.4 pass, and the last place is the father's.
    assert (sons == [0.51, 0.7, 0.1, 0.9, 0.3]).all()
    daughters, _ = cross("ordered", *parents, generation=300, **settings)  # By now epsilon is 0.005.
    assert (daughters == [0.1, 0.5, 0.51, 0.7, 0.11]).all()


def test_ordered_crossover_equals_a_plain_scan():
    generator = np.random.default_rng(0)
    for _ in range(100):
        (mother, father), cut, epsilon = generator.random((2, 40)), generator.integers(1, 40), generator.random() / 9
        child = list(mother[:cut])
        for gene in father:
            if len(child) < 40 and np.abs(gene - floats(*child)).min() > epsilon:
                child.append(gene)
        spec = {"name": "ordered", "epsilon": epsilon}
        daughters, _ = cross(spec, mother, father, [0, cut, 40], pairs=2, bounds=(0, 1))
        assert (daughters == [*child, *father[len(child) :]]).all()


def mutate(spec, genes, rate=1.0, rows=5000):
    _, change, strength = choose("mutation", spec, mutation.MUTATIONS)
    how = mutation.Mutating(rate, strength, np.full(len(genes), -10.0), np.full(len(genes), 10.0))
    mutation.at_rate(change)(mutants := np.tile(genes, (rows, 1)), how, random.start(1))
    return mutants


@pytest.mark.parametrize(
    ("spec", "cdf"),
    [
        ("gaussian(sigma=0.05)", stats.norm(2, 1).cdf),
        ("uniform", stats.uniform(-10, 20).cdf),
        ("increment(delta=0.1)", stats.uniform(0, 4).cdf),
        ("polynomial(eta=20)", lambda x: 0.5 + np.sign(x - 2) * (1 - (1 - abs(x - 2) / 20) ** 21) / 2),
    ],
)
def test_a_mutation_has_its_distribution_and_keeps_to_the_bounds(spec, cdf):
    mutants = mutate(spec, floats(2, 10, -10))
    assert stats.kstest(mutants[:, 0], cdf).pvalue > 0.01
    assert np.abs(mutants).max() <= 10


def test_an_increment_that_would_leave_the_range_is_dropped():
    mutants = mutate("increment(delta=0.1)", floats(9))
    assert (mutants == 9).mean() == pytest.approx(0.25, abs=0.02)
    assert mutants.max() < 10


@pytest.mark.parametrize(("gene", "expected"), [(0, [0.75, 15, 0]), (1, [0.5, 10, 6]), (2, [0.5, 10, 6])])
def test_neighbours_swap_as_shares_of_their_ranges(gene, expected):
    how, genes = mutation.Mutating(1.0, 0.0, floats(0, 10, 0), floats(1, 20, 8)), floats(0.5, 17.5, 0)
    mutation.swap(genes, gene, how, random.start(1))
    assert genes.tolist() == expected


@pytest.mark.parametrize("rate", [1e-300, 0.003, 0.4, 1.0])
def test_each_bit_flips_independently_at_the_rate(rate):
    bits = np.array([0, 1, 1, 0, 1], dtype=np.uint8)
    flipped = mutate("bit_flip", bits, rate, rows=200_000) != bits
    assert flipped.mean(axis=0) == pytest.approx(rate, rel=0.15, abs=1e-9)
    assert flipped.sum(axis=1).var() == pytest.approx(5 * rate * (1 - rate), rel=0.05, abs=1e-9)


def test_a_mutant_has_from_one_gene_to_its_share_changed():
    mutants, how = np.zeros((6000, 10)), mutation.Mutating(0.3, 0.1, np.full(10, -1.0), np.full(10, 1.0))
    mutation.at_some_genes(mutation.increment)(mutants, how, np.arange(10), random.start(1))
    assert np.bincount((mutants != 0).sum(axis=1)) == pytest.approx([0, 2000, 2000, 2000], rel=0.06)
    assert (mutants != 0).mean(axis=0) == pytest.approx(0.2, abs=0.03)


def code_for(name, precision, bounds, discrete=False, size=1):
    low, high = floats(*bounds).T.copy()
    habitat = Habitat(low, high, np.full(len(low), discrete), size, True, None, 0, np.empty((0, len(low))))
    return coding.code_for(name, precision, habitat)


def test_a_variable_takes_the_fewest_bits_that_cover_its_values():
    code = code_for("binary", [1e-6, 1e-4, 0.1, 0.1, 5], [(-1, 2), (-3, 12.1), (0.1, 0.8), (0, 0.8), (0, 1)])
    assert np.diff(code.starts).tolist() == [22, 18, 3, 4, 1]
    code = code_for("binary", 1e-6, [(-0.5, 1.5), (2.5, 10.5), (2.5, 11.5)], discrete=True)
    assert np.diff(code.starts).tolist() == [1, 3, 4]


@pytest.mark.parametrize(("name", "bits"), [("binary", [1, 1, 0, 0, 1]), ("gray", [1, 0, 1, 0, 1])])
def test_codes_by_hand(name, bits):
    code, points = code_for(name, 1, [(10, 17), (0, 1.5 * 1.5)]), floats([15.8, 0.8])  # The integers 6 of 7 and 1 of 3.
    coding.snap(points, code)
    assert (code.bits.tolist(), points.tolist()) == ([bits], [[16, 0.75]])


def test_neighbouring_gray_codes_differ_in_one_bit_and_long_ones_decode():
    code, points = code_for("gray", 1, [(0, 2**50 - 1)], size=64), 2.0**49 + np.arange(-32, 32)[:, None]
    coding.snap(snapped := points.copy(), code)
    assert snapped == pytest.approx(points, abs=0.25)
    assert ((code.bits[1:] != code.bits[:-1]).sum(axis=1) == 1).all()


def test_codes_between_whole_values_are_repaired():
    code, points = code_for("binary", None, [(2.5, 8.5)], discrete=True, size=8), np.zeros((8, 1))
    code.bits[:] = np.unpackbits(np.arange(8, dtype=np.uint8)[:, None], axis=1)[:, -3:]
    coding.decode(points, code)
    assert points.ravel().tolist() == [3, 4, 4, 5, 6, 7, 7, 8]


@pytest.mark.parametrize(
    ("elites", "children", "survivors"),
    [
        (0, [7, 9, 8], [7, 8, 9]),
        (1, [7, 9, 8], [-1, 7, 8]),
        (2, [0, 9, 2], [-1, 0, 2]),
        (1, [1, 0, 1], [0, 1, 1]),
        (3, [4, 9, 2, INF, 0], [-1, 0, 2]),
        (3, [4], [-3, -1, 4]),
    ],
)
def test_survival_by_hand(elites, children, survivors):
    """A parent's position is minus its cost, and a child's is its cost."""
    positions, costs, child_costs = floats([-5], [-1], [-3]), floats(5, 1, 3), floats(*children)
    survive(positions, costs, child_costs[:, None].copy(), child_costs, survival_for(elites, len(children)))
    assert sorted(positions.ravel()) == survivors
    assert costs.tolist() == np.abs(positions.ravel()).tolist()


@pytest.mark.parametrize("size", [1, 63, 64, 65, 200])
def test_a_personal_best_yields_to_any_cost_as_low(size):
    held, new = np.random.default_rng(size).choice([0, 1, INF], (2, size))
    remember(bests := np.zeros((size, 3)), costs := held.copy(), np.ones((size, 3)), new)
    assert (costs == np.minimum(held, new)).all()
    assert (bests == (new <= held)[:, None]).all()
