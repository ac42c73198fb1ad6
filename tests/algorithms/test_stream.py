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


@kernel
def blocks(stream, count, length):
    """Blocks under successive keys, as a flight draws them. The last axis holds a pair, scaled to [0, 1)."""
    drawn, room = np.empty((count, length, 2)), random.room()
    for i in range(count):
        random.fill(stream, room, length)
        for k in range(length):
            drawn[i, k, 0], drawn[i, k, 1] = random.pair(room[k])
    return drawn / random.HALF


@kernel
def normals(stream, n):
    return np.array([random.normal(stream) for _ in range(n)])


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


@pytest.mark.parametrize("scale", [1, 2**12], ids=["highest bits", "lowest bits"])
def test_pairs_are_independent_within_a_block_between_blocks_and_between_islands(scale):
    seeds = [random.derive(5, "island", island) for island in range(3)]
    islands = np.array([blocks(random.start(seed), 600, 480) for seed in seeds]) * scale % 1
    own = islands[0]
    assert independence(own[:, ::2, 0].ravel(), own[:, ::2, 1].ravel(), own[:, 1::2, 0].ravel()) > RARE
    for half in (own[..., 0], own[..., 1]):
        for lag in (1, 2, 10, 32):
            assert independence(*half.reshape(-1, 3, lag).swapaxes(0, 1).reshape(3, -1)) > RARE
        assert independence(*(half[k::3].ravel() for k in range(3))) > RARE
    assert independence(*islands.reshape(3, -1)) > RARE


def test_keys_that_start_the_same_counter_give_independent_blocks():
    keys = [np.uint64(random.word_at(np.uint64(1), k) << 32 & 2**64 - 1) for k in range(2)]
    assert independence(*([random.uniform_at(key, k) for k in range(20_000)] for key in keys)) > RARE


def test_the_ziggurats_layers_have_equal_areas_and_its_wedges_and_tail_are_normal():
    areas = random.WIDTHS[1:-1] * np.diff(np.exp(-(random.WIDTHS[1:] ** 2) / 2))
    assert areas == pytest.approx(areas[0], rel=1e-9)
    drawn = normals(random.start(2), 4_000_000)
    assert independence(stats.norm.cdf(drawn), cells=1024) > RARE
    tail = abs(drawn[abs(drawn) > 3])
    assert stats.binomtest(len(tail), len(drawn), 2 * stats.norm.sf(3)).pvalue > RARE
    for edge in (3, random.TAIL):
        assert stats.kstest(tail[tail > edge], stats.truncnorm(edge, np.inf).cdf).pvalue > RARE


def test_the_check_itself_sees_a_counter_that_is_not_mixed():
    counter = np.arange(N) * 0.6180339887498949 % 1
    assert independence(counter[::2], counter[1::2]) < RARE


def test_the_extreme_words_stay_below_one():
    top = np.uint64(2**64 - 1)
    assert random.fraction(np.uint64(0)) == 0
    assert max(random.fraction(top), *random.halves(top)) < 1
