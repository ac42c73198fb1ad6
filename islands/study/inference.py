"""Tests of pairs of samples, the correction for many tests, and the median's interval."""

import math
from typing import Any

import numpy as np
from scipy import stats

from islands.study.effects import LEVEL

FEWEST_FOR_INTERVAL = 6  # With fewer, even the range of the runs holds the median less than 95% of the time.


def holm(p: list[float]) -> list[float]:
    """P-values adjusted so that the chance of any false finding among them stays within the level."""
    order = np.argsort(p, kind="stable")
    stepped = np.maximum.accumulate(np.array(p)[order] * np.arange(len(p), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)].tolist()


def decided(tests: list[dict[str, Any]], choices: int = 1) -> list[dict[str, Any]]:
    """The tests of pairs as one family, each with its adjusted p-value and its winner, if it has one."""
    for row, adjusted in zip(tests, holm([choices * row["p"] for row in tests]), strict=True):
        row |= {"p_holm": adjusted, "better": row["a" if row["a12"] > 0.5 else "b"] if adjusted < LEVEL else None}
    return tests


def median_with_interval(values: np.ndarray) -> tuple[float, float, float]:
    """The 95% percentile bootstrap, from a fixed seed. NaN where there are too few values."""
    median = float(np.median(values))
    if len(values) < FEWEST_FOR_INTERVAL:
        return median, math.nan, math.nan
    with np.errstate(over="ignore"):  # In the standard error, which is not used.
        found = stats.bootstrap((values,), np.median, n_resamples=2000, method="percentile", rng=0)
    return median, float(found.confidence_interval.low), float(found.confidence_interval.high)


def mann_whitney(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the two-sided p-value, and Vargha and Delaney's chance that a run of `a` beats one of `b`."""
    n, m = a.shape[1], b.shape[1]
    test = stats.mannwhitneyu(b, a, axis=1)
    least = 2 / math.comb(n + m, n)  # With ties and few runs, the normal approximation falls below what is possible.
    return np.clip(np.nan_to_num(test.pvalue, nan=1.0), least, 1), test.statistic / (n * m)
