"""The random stream's statistical quality. Seeds are fixed, and each test would fail one good stream in 10,000."""

import numpy as np
import pytest
from scipy import stats

from islands.algorithms import stream as random
from islands.compiling.jit import kernel

N = 200_000
RARE = 1e-4


@kernel
def draw(stream, n):
    """Columns: uniform, a word's two halves, normal, and below(7)."""
    drawn = np.empty((n, 5))
    for i in range(n):
        drawn[i, 0] = random.uniform(stream)
        drawn[i, 1], drawn[i, 2] = random.halves(random.word_at(random.reserve(stream, 1), 0))
        drawn[i, 3], drawn[i, 4] = random.normal(stream), random.below(stream, 7)
    return drawn


def uniforms(seed, n=N):
    random.scatter(random.start(seed), np.zeros(100), np.ones(100), points := np.empty((n // 100, 100)))
    return points.ravel()


def independence(*columns, cells=16):
    """The p-value of the columns filling their unit cube evenly."""
    counts, _ = np.histogramdd(np.column_stack(columns), bins=cells, range=[(0, 1)] * len(columns))
    return stats.chisquare(counts.ravel()).pvalue


def test_the_words_are_splitmix64s():
    first = [6457827717110365317, 3203168211198807973, 9817491932198370423]  # From the seed 1234567.
    assert [random.word_at(np.uint64(1234567), index) for index in range(3)] == first


def test_each_draw_has_its_distribution_and_is_independent_of_the_others():
    uniform, upper, lower, normal, below = draw(random.start(0), N).T
    for column in (uniform, upper, lower, stats.norm.cdf(normal)):
        assert stats.kstest(column, "uniform").pvalue > RARE
    assert stats.binomtest(int((abs(normal) > 3.5).sum()), N, 2 * stats.norm.sf(3.5)).pvalue > RARE
    assert stats.chisquare(np.bincount(below.astype(int))).pvalue > RARE
    assert set(below) == set(range(7))
    assert independence(uniform, upper, lower) > RARE
    assert independence(upper * 2**28 % 1, lower * 2**28 % 1) > RARE  # Their lowest bits.


@pytest.mark.parametrize("lag", [1, 2, 10, 30, 256, 7680])
def test_numbers_a_row_or_a_generation_apart_are_independent(lag):
    triples = uniforms(1, 15 * 7680 * 3).reshape(-1, 3, lag)
    assert independence(*(triples[:, k].ravel() for k in range(3))) > RARE


@pytest.mark.parametrize("seeds", [(0, 1, 2), [random.derive(5, "island", island) for island in range(3)]])
def test_neighbouring_seeds_and_islands_are_independent(seeds):
    assert independence(*map(uniforms, seeds)) > RARE


def test_the_check_itself_sees_a_counter_that_is_not_mixed():
    counter = np.arange(N) * 0.6180339887498949 % 1
    assert independence(counter[::2], counter[1::2]) < RARE


def test_the_extreme_words_stay_below_one():
    top = np.uint64(2**64 - 1)
    assert random.fraction(np.uint64(0)) == 0
    assert max(random.fraction(top), *random.halves(top)) < 1
