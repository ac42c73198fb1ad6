"""Searching under constraints: descents that follow them, units that do not matter, and which are active."""

import math

import numpy as np
import pytest
from scipy.optimize import NonlinearConstraint

import islands

BOX = [(-2, 2)] * 3
ROOT = math.sqrt(3)


def hs71(x):
    """Problem 71 of Hock and Schittkowski. Its least value is 17.0140173."""
    return x[0] * x[3] * x[:3].sum() + x[2]


def in_ball(x):
    return x @ x - 1


HS71_FORMS = {
    "functions": (hs71, [lambda x: 25 - x.prod(), islands.Equality(lambda x: x @ x - 40)]),
    "objects": (hs71, NonlinearConstraint(lambda x: [x.prod(), x @ x], [25, 40], [np.inf, 40])),
    "dicts": (hs71, [{"type": "ineq", "fun": lambda x: x.prod() - 25}, {"type": "eq", "fun": lambda x: x @ x - 40}]),
    "outcome": (lambda x: islands.Outcome(hs71(x), [25 - x.prod(), abs(x @ x - 40) - 1e-6]), ()),
}


@pytest.mark.parametrize("form", HS71_FORMS)
def test_the_default_follows_a_curved_equality_in_every_form(form):
    function, constraints = HS71_FORMS[form]
    result = islands.minimize(function, [(1, 5)] * 4, constraints=constraints, max_evals=2500, target=17.01402, seed=1)
    assert result.stop == "target"
    assert result.fun == pytest.approx(17.0140173, abs=1e-5)
    assert result.active.tolist() == [True, True]


def descend(function, bounds=BOX, search=islands.minimize, **settings):
    return search(function, bounds, **{"algorithm": "SQP", "n_islands": 1, "max_evals": 300, "seed": 1} | settings)


def test_a_descent_maximises_too():
    assert descend(np.sum, search=islands.maximize, constraints=in_ball).fun == pytest.approx(ROOT, abs=1e-8)


def test_a_descent_needs_no_constraints():
    assert descend(lambda x: (x - 0.5) @ (x - 0.5)).fun < 1e-12


def test_a_descent_reaches_a_limit_past_which_there_are_no_values():
    result = descend(lambda x: islands.Outcome(x.sum() if in_ball(x) <= 0 else math.nan, [in_ball(x)]))
    assert result.fun == pytest.approx(-ROOT, abs=1e-5)


def test_a_descent_bears_constraints_that_are_checked_first():
    result = descend(lambda x: x @ x, [(-5, 5)] * 5, constraints=lambda x: 6 - x.sum(), check_first=True)
    assert result.fun == pytest.approx(7.2, abs=1e-5)


def test_a_descent_bears_calls_that_fail_at_random():
    def flaky(x):
        if hash(tuple(x)) % 10 == 0:
            raise RuntimeError("no licence")
        return islands.Outcome(x.sum(), [in_ball(x)])

    result = descend(flaky, on_error="skip", max_evals=500)
    assert result.n_failures > 20
    assert result.fun == pytest.approx(-ROOT, abs=1e-6)


def test_a_descent_bears_values_that_are_printed_with_six_digits():
    def printed(x):
        return islands.Outcome(float(f"{10 + x.sum():.6g}"), [float(f"{x @ x:.6g}") - 1])

    assert descend(printed, max_evals=500).fun == pytest.approx(10 - ROOT, abs=1e-3)


@pytest.mark.parametrize("beyond", [5.0, math.nan])
def test_a_descent_goes_on_along_a_jump_or_a_region_that_fails(beyond):
    def priced(x):
        return ((x - [0.2, 0.4, 0.6, 0.8, 1]) ** 2).sum() + (beyond if x[4] > 0.3 else 0)

    result = descend(priced, [(-1, 1)] * 5, constraints=lambda x: x[:4].sum() - 1, max_evals=500)
    assert result.fun == pytest.approx(0.74, abs=2e-3)


def test_many_whole_numbers_are_relaxed_and_then_rounded():
    loads, units = np.array([61, 37, 19, 7, 1, 12, 25, 3]), np.array([0.1] * 6 + [1, 1])
    bounds = [islands.Integer(1, 200)] * 6 + [(0.1, 20)] * 2
    result = descend(lambda x: units @ x, bounds, constraints=lambda x: loads @ (units * x) ** -3 - 1, max_evals=800)
    assert result.fun == pytest.approx((loads**0.25).sum() ** (4 / 3), rel=1e-3)  # The optimum with no rounding.


def test_a_whole_number_and_a_real_on_a_log_scale_reach_their_optimum():
    space = {"n": islands.Integer(1, 30), "r": islands.Real(0.01, 10, log=True)}
    result = descend(lambda p: p["n"] + 4 * p["r"], space, constraints=lambda p: 49 - p["n"] * p["r"], max_evals=600)
    assert result.x == {"n": 14, "r": pytest.approx(3.5)}


def test_a_descent_that_is_resumed_anywhere_goes_on_as_if_unbroken(tmp_path):
    settings = {"constraints": in_ball, "keep_evaluations": True}
    whole = descend(np.sum, max_evals=90, **settings)
    for budget in (16, 27, 90):
        parts = descend(np.sum, out=tmp_path / "run", resume=True, max_evals=budget, **settings)
    assert parts.evaluations["value"].equals(whole.evaluations["value"])
    assert islands.load(tmp_path / "run").active.tolist() == [True]


def narrow(scale):
    """Few points are feasible, so that most comparisons are between violations."""
    return [lambda x: scale * (x @ x - 1), lambda x: 1.7 - x.sum(), lambda x: x[0] - 1.9]


@pytest.mark.parametrize("algorithm", ["hgapso", "ga", "pso", "GA"])
def test_multiplying_a_constraint_changes_nothing(algorithm):
    settings = {"algorithm": algorithm, "max_evals": 1500, "seed": 1, "noisy": False, "keep_evaluations": True}
    plain, scaled = (islands.minimize(np.prod, BOX, constraints=narrow(k), **settings) for k in (1, 2**20))
    assert scaled.evaluations["value"].equals(plain.evaluations["value"])


def test_violations_are_reported_in_the_users_units():
    constraints = [lambda x: 1e6 * (x @ x + 1), lambda x: x[0] + 3]
    result = islands.minimize(np.sum, BOX, constraints=constraints, max_evals=1500, seed=1, keep_evaluations=True)
    assert not result.success
    assert result.violation == pytest.approx(result.constraints.sum())
    assert result.violation > 1e6
    evaluated = result.evaluations["violation"].to_numpy()
    for table in (result.migrations, result.history, result.alternatives):
        violations = table["violation"].drop_null().to_numpy()
        assert len(violations := violations[np.isfinite(violations)])
        assert all(np.isclose(evaluated, violation, rtol=1e-12).any() for violation in violations)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_active_constraints_are_told_from_slack_ones_at_any_scale(scale):
    constraints = [lambda x: scale * in_ball(x), lambda x: scale * (x[0] - 0.5), lambda x: scale * (-0.6 - x[1])]
    assert descend(np.sum, constraints=constraints).active.tolist() == [True, False, False]


def test_without_constraints_none_is_active():
    assert descend(np.sum, max_evals=20).active.shape == (0,)


@pytest.mark.parametrize(("algorithm", "tolerance"), [("CMAES(scope='local')", 1e-4), ("AdaptiveGA", 0.15)])
def test_populations_slide_along_a_curved_equality(algorithm, tolerance):
    """Ranked by violation alone, differential evolution ends 0.2 to 1 above the optimum."""
    sphere = islands.Equality(in_ball, 1e-4)
    result = descend(np.sum, algorithm=algorithm, constraints=sphere, max_evals=5000)
    assert result.success
    assert result.fun == pytest.approx(-ROOT, abs=tolerance)


def test_a_small_budget_goes_mostly_to_descents_once_an_outcome_shows_constraints():
    result = islands.minimize(HS71_FORMS["outcome"][0], [(1, 5)] * 4, max_evals=200, seed=1, keep_evaluations=True)
    assert result.fun == pytest.approx(17.0140173, abs=1e-5)
    assert np.bincount(result.evaluations["island"])[0] == 170
