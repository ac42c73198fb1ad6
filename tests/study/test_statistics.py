"""The statistics, on runs whose values are given."""

import math

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

from islands.study import Results
from islands.study.inference import holm
from islands.study.tables import OUTCOMES


def results_of(values, times=None, sign=1.0, violations=None):
    """`values` has shape (problems, settings, seeds). Runs with a time reached the target, in a budget of 1,000."""
    values = np.array(values, dtype=float)
    problem, setting, seed = np.indices(values.shape).reshape(3, -1)
    given = {"value": values.ravel(), "violation": np.ravel(violations or 0 * values), "nfev": 0 * seed + 1000}
    given |= {"evals_to_target": np.ravel(times).tolist()} if times else {}
    columns = {name: pa.array(given.get(name, [None] * len(seed)), kind) for name, kind in OUTCOMES.items()}
    keys = {"run": range(len(seed)), "problem": [f"P{p}" for p in problem], "setting": ["ABCDEF"[s] for s in setting]}
    description = {
        "problems": [{"label": f"P{p}", "sign": sign, "optimum": None, "target": 0.0} for p in range(len(values))],
        "settings": [{"label": label} for label in "ABCDEF"[: values.shape[1]]],
        "seeds": list(range(values.shape[2])),
    }
    return Results(description, pa.table(keys | {"seed": seed} | columns), None, None, None)


def test_holm_worked_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_tests_and_effects_are_scipys_on_the_raw_values():
    values = np.random.default_rng(0).lognormal(size=(5, 3, 12)) * [[1], [2], [9]]
    analysis = results_of(values).analysis
    first, row = analysis.pairs[0], analysis.summary[0]
    assert first["p"] == pytest.approx(stats.mannwhitneyu(values[0, 0], values[0, 1]).pvalue)
    assert first["a12"] == pytest.approx((values[0, 0, :, None] < values[0, 1]).mean())
    assert row["low"] < row["median"] == np.median(values[0, 0]) < row["high"]
    mean_ranks = stats.rankdata(values.reshape(5, -1), axis=1).reshape(values.shape).mean(axis=2)
    assert analysis.friedman.p == pytest.approx(stats.friedmanchisquare(*mean_ranks.T).pvalue)
    assert analysis.friedman.critical_difference == pytest.approx(2.343 * math.sqrt(3 * 4 / (6 * 5)), rel=1e-3)


def test_a_setting_differs_from_itself_about_one_time_in_twenty():
    samples = np.random.default_rng(1).lognormal(sigma=3, size=(600, 1, 2, 25))
    assert 0.025 < np.mean([results_of(values).analysis.found_difference for values in samples]) < 0.07


@pytest.mark.parametrize(("sign", "winner"), [(1.0, "A"), (-1.0, "B")])
def test_a_planted_difference_is_found(sign, winner):
    results = results_of(np.random.default_rng(2).normal([[0], [1.5]], size=(1, 2, 25)), sign=sign)
    assert [row["better"] for row in results.analysis.pairs] == [winner]
    assert f"{winner} did best" in results.findings[1]
    assert all(row["low"] < row["median"] < row["high"] for row in results.analysis.summary)


def test_runs_that_all_tie_show_no_difference():
    results = results_of(np.ones((4, 3, 10)))
    assert results.findings[0].startswith("No difference found")
    assert {(row["p"], row["a12"]) for row in results.analysis.pairs} == {(1, 0.5)}
    assert results.analysis.friedman.p == 1


def test_runs_at_the_optimum_are_compared_by_speed_and_not_by_rounding():
    values = [[[-1e-20] * 8, [-1e-12] * 8]]
    assert not results_of(values, [[[50] * 8, [50] * 8]]).analysis.found_difference
    faster = results_of(values, [[list(range(10, 18)), list(range(50, 58))]])
    assert "every run reached the target, and A was fastest" in faster.findings[1]


def test_expected_running_time_counts_the_runs_that_missed():
    hit, missed = results_of([[[0, 0, 3, 4], [1, 2, 3, 4]]], [[[100, 300, None, None], [None] * 4]]).analysis.summary
    assert (hit["success_rate"], hit["ert"], hit["median_evals"]) == (0.5, 1200, math.inf)
    assert (missed["success_rate"], missed["ert"]) == (0, math.inf)


def test_too_few_seeds_are_said_to_be_too_few():
    results = results_of([[[1, 1, 1], [9, 9, 9]]])
    assert results.analysis.pairs[0]["p"] == pytest.approx(0.1)
    assert "too few seeds" in results.findings[0] and "fewer than 4" in results.cautions[0]
    assert results.analysis.summary[0]["low"] is None


def test_infeasible_runs_rank_last_whatever_their_value():
    results = results_of([[[0] * 8, [5] * 8]], violations=[[[1.0] * 8, [0.0] * 8]])
    assert results.analysis.pairs[0]["better"] == "B"
    assert [row["median"] for row in results.analysis.summary] == [None, 5]
