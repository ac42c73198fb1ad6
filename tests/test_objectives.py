"""Several objectives, from the call to the result and its folder."""

import collections
import pickle

import moocore
import numba
import numpy as np
import pytest

import islands
from islands.archipelago import front as archive

BOX = [(-2, 2)] * 3
QUICK = {"max_evals": 400, "seed": 0}
Pair = collections.namedtuple("Pair", "right left")


def bowls(x):
    """Its front is where the square roots of the two add up to 2."""
    return (x[0] + 1) ** 2 + x[1] ** 2 + x[2] ** 2, (x[0] - 1) ** 2 + x[1] ** 2 + x[2] ** 2


def excess(values):
    return np.sqrt(values).sum(axis=1) - 2


@pytest.fixture(scope="module")
def plain():
    return islands.minimize(bowls, BOX, objectives=["left", "right"], keep_evaluations=True, **QUICK)


def test_the_front_is_all_that_no_evaluation_dominates(plain):
    every = np.column_stack([plain.evaluations["left"], plain.evaluations["right"]])
    assert len(every) == plain.nfev == 400
    assert plain.fun.tolist() == np.unique(moocore.filter_dominated(every), axis=0).tolist()
    assert [list(bowls(x)) for x in plain.x] == plain.fun.tolist()
    assert plain.front.column_names == ["x", "left", "right", "violation"]
    assert plain.front["right"].to_pylist() == plain.fun[:, 1].tolist()
    assert np.median(excess(plain.fun)) < 1e-3
    assert plain.fun.min(axis=0).max() < 0.01


def test_history_has_the_hypervolume(plain):
    volumes = plain.history["hypervolume"].to_numpy()
    assert volumes[-1] == plain.hypervolume == pytest.approx(moocore.hypervolume(plain.fun, ref=plain.reference))
    assert (np.diff(volumes) >= -1e-12).all()
    assert volumes[0] < volumes[-1]
    assert plain.migrations["accepted"].to_numpy().any()


def test_a_compromise_follows_its_weights(plain):
    assert plain.compromise().fun == pytest.approx([1, 1], abs=0.15)
    assert plain.compromise([1, 0]).row == 0
    assert plain.compromise({"right": 9}).fun == pytest.approx([2.25, 0.25], abs=0.2)
    with pytest.raises(islands.InputError, match="each of left, right"):
        plain.compromise({"middle": 1})


@pytest.mark.parametrize(
    ("function", "batch"),
    [
        (lambda x: np.array(bowls(x)), False),
        (lambda x: dict(zip(("right", "left"), bowls(x)[::-1], strict=True)), False),
        (lambda x: Pair(*bowls(x)[::-1]), False),
        (lambda x: islands.Outcome(list(bowls(x)), info={"first": x[0]}), False),
        (lambda rows: np.array([bowls(x) for x in rows]), True),
        (lambda rows: tuple(np.array([bowls(x) for x in rows]).T), True),
        (lambda rows: {"left": [bowls(x)[0] for x in rows], "right": [bowls(x)[1] for x in rows]}, True),
    ],
)
def test_every_form_of_answer_gives_the_same_front(plain, function, batch):
    result = islands.minimize(function, BOX, objectives=["left", "right"], batch=batch, **QUICK)
    assert result.fun.tolist() == plain.fun.tolist()


def test_a_numba_function_may_return_a_tuple():
    result = islands.minimize(numba.njit(bowls), BOX, objectives=2, **QUICK)
    assert np.median(excess(result.fun)) < 1e-3


def test_ask_and_tell_give_the_same_front(plain):
    search = islands.Archipelago(BOX, objectives=2, **QUICK)
    while not search.done:
        search.tell([bowls(x) for x in search.ask()])
    assert search.result.fun.tolist() == plain.fun.tolist()


def test_directions_and_units_change_nothing(plain):
    def turned(x):
        return np.multiply(bowls(x), [2.0**40, -(2.0**-40)])

    settings = QUICK | {"noisy": False}
    result = islands.maximize(turned, BOX, objectives={"left": "min", "right": "max"}, **settings)
    assert result.x.tolist() == islands.minimize(bowls, BOX, objectives=2, **settings).x.tolist()
    both = islands.maximize(lambda x: np.negative(bowls(x)), BOX, objectives=2, **QUICK)
    assert (-both.fun).tolist() == plain.fun.tolist()


def test_constraints_cut_the_front_and_each_point_has_its_own():
    def simulate(x):
        return islands.Outcome(bowls(x), [0.5 - x[1]], {"first": x[0]})

    result = islands.minimize(simulate, BOX, objectives=2, constraints=lambda x: x[0], **QUICK)
    assert result.constraints.tolist() == np.column_stack([result.x[:, 0], 0.5 - result.x[:, 1]]).tolist()
    assert result.constraints.max() <= 0 == result.violation
    assert [info["first"] for info in result.info] == result.x[:, 0].tolist()
    assert np.median(result.x[:, 1]) < 0.51


def test_with_nothing_feasible_the_front_is_the_least_violation():
    result = islands.minimize(bowls, BOX, objectives=2, constraints=lambda x: 3 - x[0], **QUICK)
    assert (result.success, result.x.shape, result.violation) == (False, (1, 3), 1)


def test_failures_never_reach_the_front(tmp_path):
    def fragile(x):
        return 1 / 0 if x[0] > 0.5 else np.nan if x[1] > 1 else (0, np.nan) if x[2] > 1 else bowls(x)

    result = islands.minimize(fragile, BOX, objectives=2, on_error="skip", **QUICK)
    assert result.n_failures > len(result.failures) > 0
    assert [list(bowls(x)) for x in result.x] == result.fun.tolist()
    nothing = islands.minimize(lambda x: np.nan, BOX, objectives=2, out=tmp_path, **QUICK)
    assert (nothing.success, nothing.fun.shape, islands.load(tmp_path).x.shape) == (False, (0, 2), (0, 3))


def test_a_mixed_space_reaches_every_part_of_its_front():
    def trade(x):
        waste = (x["kind"] != "b") + abs(x["n"] - 7) + sum(item != place for place, item in enumerate(x["order"]))
        return x["bits"].sum() + waste, (~x["bits"]).sum() + waste

    space = {"bits": islands.Boolean(size=10), "kind": islands.Choice(list("abc")), "n": islands.Integer(0, 20)}
    result = islands.minimize(trade, space | {"order": islands.Permutation(5)}, objectives=2, max_evals=1500, seed=0)
    assert result.fun.tolist() == [[ones, 10 - ones] for ones in range(11)]


def test_a_noisy_front_is_not_made_of_lucky_values():
    generator = np.random.default_rng(0)

    def noisy(x):
        return 1e9 * bowls(x)[0], bowls(x)[1] + generator.normal(0, 0.2)

    result = islands.minimize(noisy, BOX, objectives=2, max_evals=2000, seed=0)
    true = np.array([bowls(x) for x in result.x])
    assert (result.nfev, result.front.column_names[-2:]) == (2000, ["f1_error", "f2_error"])
    assert len(true) > 10
    assert abs(np.mean(result.fun[:, 1] - true[:, 1])) < 0.06
    assert np.median(excess(true)) < 0.05
    assert 0 < result.fun_error < 0.25


def test_patience_follows_the_front():
    result = islands.minimize(bowls, BOX, objectives=2, patience=3, max_evals=10_000, seed=0)
    assert (result.stop, result.success) == ("patience", True)
    assert np.median(excess(result.fun)) < 1e-3


def test_the_archive_is_bounded_and_keeps_the_ends(monkeypatch, plain):
    monkeypatch.setattr(archive, "CAPACITY", 30)
    monkeypatch.setattr(archive, "THINNED", 20)
    result = islands.minimize(bowls, BOX, objectives=2, **QUICK)
    assert 20 <= len(result.fun) <= 30 < len(plain.fun)
    assert result.fun.min(axis=0).tolist() == plain.fun.min(axis=0).tolist()
    assert result.hypervolume > 0.98 * plain.hypervolume


@pytest.mark.parametrize("algorithm", ["hgapso", "NSGA2"])
def test_an_interrupted_run_resumes_to_the_same_front(tmp_path, algorithm):
    calls = iter(range(10**6))

    def breaks(x):
        if next(calls) == 333:
            raise KeyboardInterrupt
        return bowls(x)

    settings = {"objectives": 2, "algorithm": algorithm, "max_evals": 900, "seed": 0}
    whole, first = islands.minimize(bowls, BOX, **settings), islands.minimize(breaks, BOX, out=tmp_path, **settings)
    assert (first.stop, first.nfev) == ("interrupted", 333)
    with pytest.raises(islands.InputError, match="objective has changed"):
        islands.resume(tmp_path, lambda x: bowls(x)[::-1])
    with pytest.raises(islands.InputError, match="another set of objectives"):
        islands.resume(tmp_path, breaks, objectives={"f1": "min", "f2": "max"})
    for result in (
        resumed := islands.resume(tmp_path, breaks),
        islands.load(tmp_path),
        pickle.loads(pickle.dumps(resumed)),
    ):
        assert result.summary() | {"out": None, "elapsed": 0} == whole.summary() | {"elapsed": 0}
        assert result.front.equals(whole.front)
        assert result.history["hypervolume"].equals(whole.history["hypervolume"])


def test_workers_give_the_same_front():
    problem, settings = islands.problems.get("dtlz2", 6), {"max_evals": 600, "seed": 0}
    assert islands.minimize(problem, workers=2, **settings).front.equals(islands.minimize(problem, **settings).front)


def test_one_objective_keeps_its_shape():
    result = islands.minimize(lambda x: bowls(x)[0], BOX, objectives=1, algorithm="PSO", **QUICK)
    assert (type(result.fun), result.x.shape, result.front) == (float, (3,), None)
    assert "hypervolume" not in [*result.summary(), *result.history.column_names]


@pytest.mark.parametrize(
    ("function", "settings", "message"),
    [
        (bowls, {}, "pass objectives=2"),
        (lambda x: {"a": 1, "b": 2}, {}, r"objectives=\['a', 'b'\]"),
        (lambda rows: rows, {"batch": True}, "pass objectives=3"),
        (bowls, {"objectives": 3}, "must return 3 numbers"),
        (lambda x: 1.0, {"objectives": 2}, "must return 2 numbers"),
        (lambda x: (1, None), {"objectives": 2}, "must return 2 numbers"),
        (lambda x: {"a": 1, "c": 2}, {"objectives": ["a", "b"]}, "names 'b'"),
        (lambda rows: rows.T[:2], {"objectives": 2, "batch": True}, "matrix of shape"),
        (bowls, {"objectives": 2, "target": 0}, "stop early with patience"),
        (bowls, {"objectives": 21}, "the limit is 20"),
        (bowls, {"objectives": {"a": "max"}}, "for one, leave it out"),
        (bowls, {"objectives": ["min", "max"]}, "give directions as"),
        (bowls, {"objectives": ["a", "a"]}, "two objectives are named"),
        (bowls, {"objectives": ["x", "y"]}, "cannot be named 'x'"),
        (bowls, {"objectives": {"a": "min", "b": "most"}}, "direction of objective 'b'"),
        (bowls, {"objectives": 2, "algorithm": "PSO"}, "PSO is for one objective"),
        (bowls, {"algorithm": "NSGA-II"}, "NSGA2 is for several objectives"),
    ],
)
def test_mistakes_are_named(function, settings, message):
    with pytest.raises(islands.InputError, match=message):
        islands.minimize(function, BOX, **QUICK, **settings)


def test_a_noisy_run_that_ends_in_its_first_epoch_is_tested_too():
    generator = np.random.default_rng(0)
    result = islands.minimize(lambda x: generator.normal(bowls(x)), BOX, objectives=2, noisy=True, max_evals=10, seed=0)
    assert (result.nfev, result.fun_error > 0) == (10, True)
