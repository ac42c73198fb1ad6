"""Model-based islands: their models, what they find in few evaluations, and how the default lays them out."""

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import islands
from islands.algorithms.adapting import adapted
from islands.algorithms.layout import Request
from islands.algorithms.models import quadratic
from islands.algorithms.models.gaussian_process import GaussianProcess, first_parameters
from islands.algorithms.presets import costly
from islands.space.space import Space

BOX = [(-5, 5)] * 4
TURN = np.linalg.qr(np.random.default_rng(0).standard_normal((4, 4)))[0]


def valley(x):
    return float(np.logspace(0, 4, 4) @ (TURN @ (x - 1)) ** 2)


def request(dim, budget, bounds=None, **more):
    space = Space(bounds or [(0, 1)] * dim)
    return Request(space.dim, budget, None, None, space=space)._replace(**more)


def test_enough_samples_give_a_quadratic_back():
    rng = np.random.default_rng(1)
    steps, slope, hessian = rng.standard_normal((20, 3)), rng.standard_normal(3), np.cov(rng.standard_normal((3, 5)))
    rises = steps @ slope + (steps @ hessian * steps).sum(axis=1) / 2
    models, roughness = quadratic.fit(steps, rises[:, None], np.eye(3), [1.0, 1e-6])
    assert roughness == 1e-6
    assert models.slopes[0] == pytest.approx(slope, abs=1e-5)
    assert models.hessians[0] == pytest.approx(hessian, abs=1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_no_point_of_the_ball_is_lower_than_its_step(seed):
    rng = np.random.default_rng(seed)
    slope, half = rng.standard_normal(3), rng.standard_normal((3, 3))
    hessian = half @ half.T - seed % 2 * np.eye(3)
    step, others = quadratic.lowest_in_ball(slope, hessian, 1.0), rng.uniform(-1, 1, (2000, 3))
    others = others[np.linalg.norm(others, axis=1) <= 1]
    assert np.linalg.norm(step) <= 1.02
    assert slope @ step + step @ hessian @ step / 2 <= ((slope + others @ hessian / 2) * others).sum(axis=1).min()


def test_a_process_interpolates_without_noise_and_smooths_with_it():
    rng = np.random.default_rng(2)
    points = rng.random((60, 1))
    truth, owners, scale = np.sin(3 * points), np.zeros(1, int), first_parameters(1)[0]
    exact = GaussianProcess(points, truth, owners, np.array([scale, -14.0]))
    assert exact.predict(points)[0] == pytest.approx(truth, abs=1e-3)
    smooth = GaussianProcess(points, truth + 0.2 * rng.standard_normal((60, 1)), owners, np.array([scale, -1.0]))
    assert np.std(smooth.smoothed - truth) < 0.1


@pytest.mark.parametrize("parallel", [1, 4])
def test_it_solves_a_turned_valley_in_few_evaluations(parallel):
    assert islands.minimize(valley, BOX, max_evals=160, seed=1, parallel=parallel).fun < 1e-6


def test_it_maximises_into_a_corner():
    result = islands.maximize(np.sum, BOX, max_evals=40, seed=1)
    assert result.x == pytest.approx([5] * 4)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_a_constraint_may_come_in_any_units(unit):
    result = islands.minimize(np.sum, BOX, constraints=lambda x: unit * (x @ x - 1), max_evals=100, seed=1)
    assert result.violation == 0
    assert result.fun == pytest.approx(-2, abs=1e-4)


def test_it_meets_an_equality():
    limit = islands.Equality(lambda x: x @ x - 1)
    result = islands.minimize(np.sum, BOX, constraints=limit, max_evals=120, seed=1)
    assert result.violation == 0
    assert result.fun == pytest.approx(-2, abs=1e-3)


def test_it_learns_where_calls_fail():
    result = islands.minimize(lambda x: np.nan if x[0] < 0 else ((x - 1) ** 2).sum(), BOX, max_evals=100, seed=1)
    assert result.fun < 1e-6
    assert result.n_failures < 35


def test_it_follows_the_edge_of_where_calls_fail():
    result = islands.minimize(lambda x: np.nan if x.sum() > 2 else ((x - 1) ** 2).sum(), BOX, max_evals=150, seed=1)
    assert result.fun == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(
    "fun", [lambda x: 0.0, lambda x: np.floor(x).sum(), lambda x: 1e300 * (x[0] > 0) + x[1], lambda x: 1e-300 * x @ x]
)
def test_flat_stepped_huge_and_tiny_values_use_the_whole_budget(fun):
    assert islands.minimize(fun, BOX[:2], max_evals=80, seed=1).nfev == 80


def test_it_finds_the_branch_the_category_and_the_numbers():
    branches = {
        "a": {"rate": islands.Real(1e-3, 1e3, log=True), "kind": islands.Choice(["x", "y", "z"])},
        "b": {"count": islands.Integer(1, 300, log=True)},
        "c": {},
    }

    def loss(point):
        if point["model"] == "a":
            return np.log(point["rate"] / 7) ** 2 + (point["kind"] != "y") + abs(point["depth"] - 3)
        return 2 + abs(point.get("count", 0) - 30) / 30

    space = {"model": islands.Choice(branches), "depth": islands.Integer(0, 9)}
    result = islands.minimize(loss, space, max_evals=100, seed=1)
    assert result.x == {"model": "a", "rate": pytest.approx(7, rel=0.1), "kind": "y", "depth": 3}


def test_under_noise_it_smooths():
    assert adapted(islands.ModelBased(), constrained=False, noisy=True) == islands.ModelBased(smooth=True)
    rng = np.random.default_rng(0)
    result = islands.minimize(lambda x: ((x - 1) ** 2).sum() + rng.standard_normal(), BOX, max_evals=200, seed=1)
    assert ((result.x - 1) ** 2).sum() < 0.7


def test_a_starting_point_is_evaluated_and_searched_from():
    def well(x):
        return min(((x - 4) ** 2).sum() - 1, 0.0)

    assert islands.minimize(well, BOX, x0=[4.2] * 4, max_evals=80, seed=1).fun < -0.999


def test_a_resumed_run_and_any_number_of_threads_give_the_same_bits(tmp_path):
    settings = {"seed": 1, "parallel": 3, "noisy": False, "constraints": lambda x: x[0] - 0.5}
    whole = islands.minimize(valley, BOX, max_evals=90, **settings)
    with threadpool_limits(2):
        islands.minimize(valley, BOX, max_evals=45, out=tmp_path / "run", **settings)
        resumed = islands.minimize(valley, BOX, max_evals=90, out=tmp_path / "run", resume=True, **settings)
    assert (resumed.fun, resumed.x.tolist()) == (whole.fun, whole.x.tolist())


@pytest.mark.parametrize("more", [{"parallel": 1}, {"parallel": 7}, {"parallel": 128}, {"parallel": 2, "n_islands": 5}])
def test_a_round_wants_as_many_new_candidates_as_parallel_says(more):
    search, seen = islands.Archipelago(BOX, max_evals=600, seed=1, noisy=False, **more), set()
    for _ in range(3):
        asked = search.ask()
        assert len(asked) == more["parallel"]
        seen |= {x.tobytes() for x in asked}
        search.tell([valley(x) for x in asked])
    assert len(seen) == 3 * more["parallel"]


def test_it_learns_from_answers_in_any_order():
    search, rng = (
        islands.Archipelago(BOX, max_evals=200, seed=1, parallel=8, repeatable=False),
        np.random.default_rng(1),
    )
    out = []
    while not search.done:
        out += list(search.ask(8 - len(out)))
        x = out.pop(rng.integers(len(out)))
        search.tell(x, valley(x))
    assert search.result.fun < 1e-3


def test_the_default_takes_it_only_where_evaluations_are_few():
    assert costly.suits(request(5, 100))
    assert costly.suits(request(10, 1000))
    assert costly.suits(request(5, 1280, parallel=128))
    assert not any(costly.suits(request(dim, 1000 * dim, parallel=4096)) for dim in (1, 2, 10))
    assert not costly.suits(request(100, 1000))
    assert not costly.suits(request(5, None))
    assert not costly.suits(request(8, 100, islands.Permutation(8)))


def test_its_layout_follows_the_settings():
    assert costly.layout(request(5, 500, population=6, n_islands=3)).sizes == [6, 6, 6]
    assert costly.layout(request(5, 500, parallel=16, repeatable=False)).sizes == [1] * 16
    assert sum(costly.layout(request(5, 500, generations=10)).sizes) == 50
