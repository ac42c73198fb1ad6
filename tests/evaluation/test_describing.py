"""Problems as users state them, in this process and on Ray."""

import functools
import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint

import islands
from islands import Choice, Integer, Real

anywhere = pytest.mark.parametrize("workers", [0, 2])
any_algorithm = pytest.mark.parametrize("algorithm", ["hgapso", "portfolio", "GA", "PSO"])


def shifted(x, centre=0.0):
    return float(np.sum((x - centre) ** 2))


def inputs(result):
    return result.evaluations["x"].to_pylist()


@anywhere
def test_equal_bounds_fix_a_variable(workers):
    result = islands.minimize(
        shifted, [(1, 1), (-5, 5)], max_evals=1000, keep_evaluations=True, workers=workers, seed=1
    )
    assert {x[0] for x in inputs(result)} == {1}
    assert np.isfinite(inputs(result)).all()
    assert result.fun == pytest.approx(1)


@any_algorithm
@pytest.mark.parametrize("sign", [1, -1])
def test_a_long_run_that_presses_on_its_bounds_never_crosses_them(algorithm, sign):
    low, high = np.array([0.001, 5]), np.array([0.5, 30])

    def asserting(X):
        assert ((low <= X) & (high >= X)).all()
        return sign * (X[:, 0] - X[:, 1])

    result = islands.minimize(asserting, Bounds(low, high), batch=True, algorithm=algorithm, max_evals=30_000, seed=1)
    assert result.x == pytest.approx([0.001, 30] if sign > 0 else [0.5, 5], abs=1e-3)


@anywhere
def test_integers_and_choices_are_real_ints_and_listed_values_and_reach_both_ends(workers):
    def checking(p):
        assert (type(p["n"]), type(p["size"]), type(p["rate"])) == (int, int, float)
        assert 1e-3 <= p["rate"] <= 10
        return p["rate"]

    space = {"n": Integer(3, 10), "size": Choice([500, 1000, 2000]), "rate": Real(1e-3, 10, log=True)}
    result = islands.minimize(checking, space, max_evals=500, keep_evaluations=True, workers=workers, seed=1)
    assert {x["n"] for x in inputs(result)} == set(range(3, 11))
    assert {x["size"] for x in inputs(result)} == {500, 1000, 2000}
    assert checking(result.x) == result.fun


@any_algorithm
def test_a_needle_at_x0_is_the_result(algorithm):
    x0 = {"a": 0.123, "rate": 0.07, "n": 4, "kind": None}
    space = {"a": (-1, 1), "rate": Real(1e-3, 1, log=True), "n": Integer(1, 9), "kind": Choice(["x", None])}
    result = islands.minimize(lambda p: float(p != x0), space, x0=x0, algorithm=algorithm, max_evals=300)
    assert (result.fun, result.x) == (0, x0)


@anywhere
def test_an_impossible_constraint_gives_the_nearest_point_and_no_success(workers):
    result = islands.minimize(
        shifted, [(0, 1)], constraints=lambda x: 2 - x[0], max_evals=1000, workers=workers, seed=1
    )
    assert not result.success
    assert (result.x[0], result.violation) == pytest.approx((1, 1), abs=1e-3)
    assert "no feasible point" in result.message


@pytest.mark.parametrize(
    "constraint",
    [
        lambda x: 2 - x.sum(),
        lambda x: [1 - x[0], 1 - x[1]],
        islands.Equality(lambda x: x.sum() - 2, tolerance=1e-3),
        NonlinearConstraint(np.sum, 2, np.inf),
        LinearConstraint([[1, 1]], 2, 3),
        Bounds([1, 1], np.inf),
        {"type": "ineq", "fun": lambda x, least: x.sum() - least, "args": (2,)},
    ],
)
def test_each_form_of_constraint(constraint):
    result = islands.minimize(shifted, [(-5, 5)] * 2, constraints=constraint, max_evals=4000, seed=1)
    assert result.success
    assert result.fun == pytest.approx(2, abs=0.02)


@anywhere
def test_the_best_outcomes_details_are_on_the_result(workers):
    def simulate(x):
        return islands.Outcome(x[0], constraints=[0.5 - x[0]], info={"double": 2 * x[0]})

    result = islands.minimize(simulate, [(0, 1)], max_evals=1000, workers=workers, seed=1)
    assert result.fun == pytest.approx(0.5, abs=1e-3)
    assert (result.constraints.tolist(), result.info) == ([0.5 - result.fun], {"double": 2 * result.fun})


class Model:
    def __call__(self, x):
        return shifted(x, 2.0)

    def loss(self, x):
        return self(x)


def test_each_kind_of_callable_gives_the_same_result():
    search = functools.partial(islands.minimize, bounds=[(-5, 5)] * 2, max_evals=200, seed=1)
    callables = [functools.partial(shifted, centre=2.0), Model(), Model().loss, lambda x: shifted(x, 2.0)]
    assert {search(fun).fun for fun in callables} == {search(shifted, args=(2.0,)).fun}


@pytest.mark.parametrize(
    ("bounds", "settings", "cause"),
    [
        ([(0, 1), (5, -5)], {}, r"variable 1 .* reversed"),
        ([(0, 1), (0, np.inf)], {}, r"variable 1 .* finite"),
        ([(0, 1), (np.nan, 1)], {}, r"variable 1 .* finite"),
        ([(0, 1), (0, None)], {}, r"variable 1 .* finite"),
        ([(0, 1), (0, 1, 2)], {}, r"variable 1 .* expected \(low, high\)"),
        ((0, 1), {}, r"variable 0 .* expected \(low, high\)"),
        ([], {}, "bounds must be"),
        (None, {}, "bounds are needed"),
        ({"rate": Real(0, 1, log=True)}, {}, "'rate'.* positive"),
        ({"n": Integer(0.5, 3)}, {}, "'n'.* whole"),
        ({"kind": Choice([])}, {}, "'kind'.* at least one"),
        ({"kind": ["rbf", "poly", "linear"]}, {}, "'kind'.* Choice"),
        ({"kind": ["rbf", "poly"]}, {}, "'kind'.* Choice"),
        ([Choice(["a", "b"])], {}, "named space"),
        ([(0, 1)], {"x0": [2]}, "x0: variable 0"),
        ([(0, 1)] * 2, {"x0": [0]}, "x0 must hold 2"),
        ({"rate": (0, 1)}, {"x0": {"rat": 0}}, "did you mean 'rate'"),
        ([(0, 1)], {"max_eval": 5}, "did you mean 'max_evals'"),
        ([(0, 1)], {"vectorized": True}, "batch=True"),
        ([(0, 1)], {"maxiter": 5}, "max_evals"),
        ([(0, 1)], {"popsize": 5}, "population"),
        ([(0, 1)], {"rng": 5}, "seed"),
        ([(0, 1)], {"tol": 1e-3}, "target"),
        ([(0, 1)], {"max_evals": 0}, "at least 1"),
        ([(0, 1)], {"seed": -1}, "at least 0"),
        ([(0, 1)], {"algorithm": "psso"}, "did you mean 'pso'"),
        ([(0, 1)], {"algorithm": islands.PSO}, r"PSO\(\)"),
        ([(0, 1)], {"algorithm": ["GA", "PSO"], "n_islands": 3}, "2 recipes for 3"),
        ([(0, 1)], {"topology": "rign"}, "did you mean 'ring'"),
        ([(0, 1)], {"migration": 5}, "Migration"),
        ([(0, 1)], {"constraints": [0.5]}, "constraint must be a function"),
        ([(0, 1)], {"population": 10**12}, "the limit is"),
    ],
)
def test_bad_input_is_refused_before_ray_starts(bounds, settings, cause, monkeypatch):
    monkeypatch.setattr("cluster.session.connect", lambda *_: pytest.fail("Ray was started"))
    with pytest.raises(islands.InputError, match=cause):
        islands.minimize(shifted, bounds, workers=2, **settings)


@anywhere
@pytest.mark.parametrize(
    ("fun", "settings", "cause"),
    [
        (lambda x: x, {}, r"one number, not an array of shape \(2,\)"),
        (lambda x: None, {"on_error": "skip"}, "one number, not None"),
        (lambda x: "1.5", {}, "one number, not '1.5'"),
        (lambda X: X.sum(), {"batch": True}, "one a row, needs"),
        (shifted, {"constraints": lambda x: x[0] > 0}, "at most 0 where it holds"),
    ],
)
def test_a_return_that_is_no_score_is_refused(fun, settings, cause, workers):
    with pytest.raises(islands.InputError, match=cause):
        islands.minimize(fun, [(0, 1)] * 2, workers=workers, **settings)


def test_a_lambda_in_a_script_with_no_main_guard_runs_on_ray_once(tmp_path):
    script = "import islands\nprint(islands.minimize(lambda x: x[0], [(0, 1)], max_evals=50, workers=1).nfev)"
    (tmp_path / "script.py").write_text(script)
    ran = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert (ran.stdout, ran.stderr) == ("50\n", "")


@pytest.mark.parametrize("form", [np.array, list])
def test_lows_and_highs_are_not_taken_for_ranges(form):
    with pytest.raises(islands.InputError, match=r"\[\(0, 10\), \(1, 20\)\].*\[\(0, 1\), \(10, 20\)\]"):
        islands.minimize(sum, (form([0, 1]), form([10, 20])), max_evals=10)
    with pytest.raises(islands.InputError, match=r"zip\(lows, highs\)"):
        islands.minimize(sum, (form([0, 1, 2]), form([10, 20, 30])), max_evals=10)


@pytest.mark.parametrize("bounds", [((0, 1), (10, 20)), np.array([[0, 1], [10, 20]]), ([0, 1], [0, 1])])
def test_two_ranges_that_are_not_ambiguous_are_taken(bounds):
    assert 0 <= islands.minimize(sum, bounds, max_evals=10).x[0] <= 1


@pytest.mark.parametrize("args", [np.array([0.0, 0.5]), np.array([0.0]), (np.array([0.0, 0.5]),), 0.0])
def test_a_scipy_constraint_takes_arrays_as_args(args):
    constraint = {"type": "ineq", "fun": lambda x, first, *rest: x[0] - np.sum(first) - sum(rest), "args": args}
    result = islands.minimize(sum, [(-1, 1)], constraints=constraint, max_evals=500, seed=1)
    assert result.fun == pytest.approx(np.sum(args), abs=0.02)
