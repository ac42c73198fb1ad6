import csv

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import islands
from islands import Boolean, Choice, InputError, Integer, Outcome, Permutation, Real

BOX = [(-5, 5)] * 3
MIXED = {
    "rate": Real(1e-4, 1, log=True),
    "layers": Integer(1, 6),
    "kind": Choice(["steel", "Oak", None]),
    "gauge": Choice([0.5, 1, 2.5]),
    "tied": Boolean(),
}
BEST = {"rate": 0.003, "layers": 4, "kind": "Oak", "gauge": 2.5, "tied": True}
ROWS = [
    {"rate": 0.5, "layers": 1, "kind": "steel", "gauge": 0.5, "tied": False, "value": 9.5},
    BEST | {"value": -1.25},
    {"rate": 0.01, "layers": 6, "kind": "steel", "gauge": 1, "tied": True, "value": 7.0},
]


def sphere(x):
    return float(((x - 0.3) ** 2).sum())


def table_of(points, **more):
    return {f"x{i}": column for i, column in enumerate(points.T)} | {"value": [*map(sphere, points)]} | more


def saved(tmp_path, form):
    frame, path = pd.DataFrame(ROWS), tmp_path / f"known.{form}"
    match form:
        case "csv":
            frame.to_csv(path)
        case "german":
            path.write_text("Trials\n\n" + frame.rename(columns=str.title).to_csv(sep=";", decimal=",", index=False))
        case "parquet":
            frame.to_parquet(path)
        case _:
            return {"frame": frame, "arrow": pa.Table.from_pylist(ROWS), "dicts": ROWS}[form]
    return path


@pytest.mark.parametrize("form", ["csv", "german", "parquet", "frame", "arrow", "dicts"])
def test_a_known_row_in_any_form_can_be_the_answer_and_costs_nothing(tmp_path, form):
    calls = []
    known = saved(tmp_path, form)
    result = islands.minimize(lambda x: calls.append(x) or 1.0, MIXED, known=known, max_evals=12, algorithm="ga")
    assert (result.x, result.fun, result.nfev, len(calls)) == (BEST, -1.25, 12, 12)
    assert BEST not in calls


@pytest.mark.parametrize("algorithm", ["hgapso", "ga", "pso", "GA", "PSO", "CMAES"])
def test_every_algorithm_improves_on_known_results_and_never_repeats_them(algorithm):
    points, calls = np.random.default_rng(0).normal(0.6, 0.1, (40, 3)), []
    settings = {"algorithm": algorithm, "max_evals": 1500, "seed": 1, "known": table_of(points)}
    result = islands.minimize(lambda x: calls.append(tuple(x)) or sphere(x), BOX, **settings)
    assert result.fun < min(map(sphere, points))
    assert len(calls) == result.nfev == 1500
    assert not {*calls} & {*map(tuple, points)}


def test_unusable_rows_are_reported_by_line(tmp_path):
    (path := tmp_path / "k.csv").write_text("x0,x1,x2,value\n1,1,1,3\n9,0,0,-5\n1,2,1,\n1,,1,-7\n2,2,2,inf\n")
    with pytest.warns(UserWarning, match="left out 4 of its 5 rows.*line 3.*from -5 to 5.*line 4.*no finite value"):
        result = islands.minimize(lambda x: 4.0, BOX, known=path, max_evals=5, algorithm="GA")
    assert result.fun == 3


@pytest.mark.parametrize(
    ("bounds", "known", "cause"),
    [
        (MIXED, pd.DataFrame(ROWS).drop(columns="layers"), "no column for the variable 'layers'"),
        (MIXED, pd.DataFrame(ROWS).drop(columns="value"), "no column 'value'"),
        (BOX, {"x0": [1], "x2": [1], "value": [1]}, "no column for the variable 'x1'"),
        (BOX, {"x0": [1], "x1": ["thin"], "x2": [1], "value": [1]}, "'x1' has 'thin'"),
        (BOX, "nowhere.csv", "cannot read nowhere.csv"),
        (BOX, 5, "must be a file, a data frame"),
    ],
)
def test_a_bad_table_is_refused_by_name(bounds, known, cause):
    with pytest.raises(InputError, match=cause):
        islands.minimize(sphere, bounds, known=known)


@pytest.mark.parametrize("names", [["x1", "x2", "x3"], ["x[0]", "x[1]", "x[2]"], ["a", "b", "c"], None])
def test_the_columns_of_a_list_of_bounds_may_be_numbered_or_in_order(names):
    rows = np.array([[1.0, 2, 3, -4], [0, 0, 1, 2]])
    known = pd.DataFrame(rows, columns=[*names, "value"]) if names else rows
    assert islands.minimize(sphere, BOX, known=known, max_evals=5, algorithm="GA").x.tolist() == [1, 2, 3]


def test_arrays_orders_and_branches_survive_a_csv(tmp_path):
    model = Choice({"svc": {"C": Real(0.1, 10, log=True)}, "knn": {"k": Integer(1, 9)}})
    space = {"model": model, "route": Permutation(["Oslo", "Bern", "Riga"]), "w": Real(0, 1, size=2)}
    with (path := tmp_path / "k.csv").open("w", newline="") as file:
        rows = [["knn", "", 3, ["Riga", "Oslo", "Bern"], 0.25, 0.5, -1], ["svc", 2, "", "Oslo Bern Riga", 0, 1, 5]]
        csv.writer(file).writerows([["model", "C", "k", "route", "w_0", "w_1", "value"], *rows])
    x = islands.minimize(lambda x: 1.0, space, known=path, max_evals=5, algorithm="ga").x
    assert x.pop("w").tolist() == [0.25, 0.5]
    assert x == {"model": "knn", "k": 3, "route": ["Riga", "Oslo", "Bern"]}


def test_a_runs_evaluations_are_known_after_pandas_has_saved_them_as_a_csv(tmp_path):
    model = Choice({"svc": {"C": Real(0.1, 10, log=True)}, "knn": {"k": Integer(1, 9)}})
    space = MIXED | {"model": model, "route": Permutation(["Oslo", "Bern", "Riga"]), "use": Boolean(size=30)}
    first = islands.minimize(lambda x: x["rate"], space, max_evals=20, algorithm="ga", keep_evaluations=True, seed=1)
    first.evaluations.to_pandas().to_csv(path := tmp_path / "k.csv")
    second = islands.minimize(lambda x: 2.0, space, known=path, max_evals=5, algorithm="ga")
    assert second.fun == first.fun
    np.testing.assert_equal(second.x, first.x)


def test_a_damaged_dict_in_a_csv_is_refused_by_line(tmp_path):
    (path := tmp_path / "k.csv").write_text("value,x\n1,{'x': 0.5}\n2,{'x': 0.\n")
    with pytest.raises(InputError, match="line 3, column 'x'"):
        islands.minimize(lambda p: 5.0, {"x": (0, 1)}, known=path, max_evals=2)


def test_known_rows_are_held_to_the_constraints():
    points = np.array([[0.3, 0.3, 0.3], [1.0, 0.3, 0.3]])
    settings = {"max_evals": 5, "algorithm": "GA", "seed": 0}
    by_function = islands.minimize(sphere, BOX, known=table_of(points), constraints=lambda x: 1 - x[0], **settings)

    def simulate(x):
        return Outcome(sphere(x), [1 - x[0]])

    by_column = islands.minimize(simulate, BOX, known=table_of(points, g0=[0.7, 0]), **settings)
    for result in (by_function, by_column):
        assert (result.x.tolist(), result.constraints.tolist()) == ([1, 0.3, 0.3], [0])
    with pytest.raises(InputError, match="constraints that known has no columns for"):
        islands.minimize(simulate, BOX, known=table_of(points), **settings)


def test_known_rows_join_the_front():
    known = {"x0": [0, 1], "x1": [0, 1], "x2": [0, 1], "cost": [-1, 5], "mass": [5, -1]}
    result = islands.minimize(lambda x: (9.0, 9.0), BOX, objectives=["cost", "mass"], known=known, max_evals=30)
    assert result.fun.tolist() == [[-1, 5], [5, -1]]


@pytest.mark.parametrize("keep", [True, False])
def test_an_earlier_run_is_known_by_its_folder_or_result(tmp_path, keep):
    def cost(x):
        return abs(np.log(x["rate"] / 0.01)) + x["layers"] + (x["kind"] is not None)

    first = islands.minimize(cost, MIXED, max_evals=80, out=tmp_path, keep_evaluations=keep, algorithm="ga", seed=0)
    for known in (first, tmp_path):
        again = islands.minimize(lambda x: 99.0, MIXED, known=known, max_evals=5, algorithm="ga")
        assert (again.x, again.fun) == (first.x, first.fun)


def test_a_run_resumes_without_its_table(tmp_path):
    calls, settings = [], {"max_evals": 900, "seed": 2, "algorithm": "ga", "known": ROWS}

    def cost(x):
        calls.append(x)
        return x["rate"] + x["layers"]

    whole = islands.minimize(cost, MIXED, keep_evaluations=True, **settings)
    islands.minimize(cost, MIXED, out=tmp_path, callback=lambda result: result.nfev > 100, **settings)
    resumed = islands.resume(tmp_path, cost)
    assert (resumed.x, resumed.fun) == (BEST, -1.25)
    assert resumed.evaluations["x"] == whole.evaluations["x"]
    assert BEST not in calls


POOLS = {"pool": Choice(["max", "mean", "sum"]), "rate": (0, 1)}


def best_known(known, space=POOLS):
    return islands.minimize(lambda x: 9.0, space, known=known, algorithm="PSO", max_evals=1, seed=1)


def test_choices_may_be_a_numpy_array_of_text():
    result = best_known({"pool": np.array(["max", "mean"]), "rate": np.array([0.5, 0.25]), "value": np.array([2, 1])})
    assert (result.x, result.fun) == ({"pool": "mean", "rate": 0.25}, 1)


@pytest.mark.parametrize("foot", ["", "Total,0.75,3\n"])
def test_a_last_row_whose_choice_is_called_mean_is_no_summary(tmp_path, foot):
    (file := tmp_path / "old.csv").write_text(f"pool,rate,value\nmax,0.5,2\nmean,0.25,1\n{foot}")
    assert (best_known(file).x, best_known(file).fun) == ({"pool": "mean", "rate": 0.25}, 1)


def test_results_with_more_variables_than_the_space_are_refused():
    with pytest.raises(InputError, match="has the column 'x3', but the space has only 3 variables"):
        best_known(table_of(np.eye(4)), BOX)
