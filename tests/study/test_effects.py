"""Effects of factors and their interactions, on made-up results."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.study_calibration import found_in, planted, results_of

A, B, BC = frozenset("a"), frozenset("b"), frozenset("bc")


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


@pytest.mark.parametrize("size", [1, 6])
def test_a_planted_effect_and_interaction_are_named_and_nothing_else(size):
    results = results_of(planted(12, size, np.random.default_rng(0)))
    effect, interaction = (row for row in results.effects.to_pylist() if row["significant"])
    assert (effect["factor"], effect["by"], effect["best"], effect["worst"]) == ("a", None, "a 0", "a 3")
    assert effect["low"] - 0.01 < stats.norm.cdf(size / 2**0.5) - 0.5 < effect["high"] + 0.01
    assert {interaction["factor"], interaction["by"]} == BC and interaction["wins"] > 0.5 > interaction[
        "wins_elsewhere"
    ]
    assert results.findings[0] == "A matters. The effect of b depends on c." or "c depends on b." in results.findings[0]
    assert f"It beat a 3 in {effect['wins']:.0%} of runs" in results.findings[1]


@pytest.mark.parametrize("shape", [(10, 2, 3, 2, 2), (4, 1, 2, 2)])
def test_with_none_planted_one_is_claimed_at_most_one_time_in_twenty(shape):
    """A seed's luck with a setting carries over from one problem to the next."""
    trials = (noise(*shape, seed=n) + noise(shape[0], 1, *shape[2:], seed=1000 + n) for n in range(150))
    assert np.mean([bool(found_in(values)) for values in trials]) <= 0.05


def test_effects_that_add_up_on_some_scale_do_not_interact():
    logs = noise(25, 1, 3, 3) + np.array([0, 1, 4])[:, None] + np.array([0, 2, 3])
    assert found_in(np.exp(logs)) == found_in(logs) == {A, B}


def test_a_factor_that_changes_nothing_does_not_multiply_the_evidence():
    values = np.broadcast_to(np.array([0.0, 1.0])[:, None] + 0.1 * noise(4, 1, 2, 1), (4, 1, 2, 9))
    assert results_of(values).effects["p"][0].as_py() == pytest.approx(stats.chi2.sf(4, 1))


def test_an_effect_that_turns_with_the_problem_is_not_called_absent():
    values = noise(12, 2, 2, 2) + 2 * np.outer([1, -1], [1, -1])[..., None]
    assert results_of(values).findings[0] == "The effect of a depends on the problem. No effect of b was found."


def test_one_factor_has_friedmans_p_where_the_seeds_agree_with_it():
    values = np.arange(4.0) + 0.01 * noise(9, 1, 4)
    (row,) = results_of(values).effects.to_pylist()
    assert row["p"] == pytest.approx(stats.friedmanchisquare(*values[:, 0].T).pvalue)
    assert (row["wins"], row["high"]) == (1, pytest.approx(0.5)) and 0 < row["low"] < 0.3


def test_missing_runs_make_no_interaction():
    results = results_of(noise(20, 2, 2, 3) + np.array([0, 5])[:, None])
    kept = results.runs.filter([not (r["a"] == r["b"] == 0 and r["seed"] % 2) for r in results.runs.to_pylist()])
    rows = type(results)(results.description, kept, None, None, None).effects.to_pylist()
    assert [(row["factor"], row["by"]) for row in rows if row["significant"]] == [("a", None)]


def test_two_seeds_are_too_few_to_test():
    results = results_of(noise(2, 1, 2, 2))
    assert results.effects["p"].null_count == 3 and results.findings[0].startswith("No factor could be tested")


def test_the_best_and_its_ties_are_marked_on_each_problem():
    values = noise(15, 1, 2, 2) + np.array([[0, 0.1], [9, 9]])
    assert sorted(results_of(values).summary["standing"].to_pylist()) == ["behind", "behind", "best", "tied"]
