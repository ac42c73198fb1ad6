"""What every recipe and every preset promises."""

import pickle

import numpy as np
import pytest

import islands
from islands.algorithms import catalogue
from islands.algorithms import state as states
from islands.algorithms.catalogue import recipe_from
from islands.algorithms.pareto_recipe import ParetoRecipe
from islands.algorithms.presets import PRESETS
from islands.algorithms.recipe import Habitat
from islands.config import parts
from islands.record.packing import pack, unpack
from islands.space.space import Space

BOUNDS = [(0.001, 0.5), (5, 30), (-1e6, -1e6 + 1), (-3, 3)]
LOW, HIGH = np.array(BOUNDS).T.copy()
PROBLEM = islands.problems.get("rastrigin", 5, shift=1)

RECIPES = {name: kind for name, kind in catalogue.RECIPES.items() if not issubclass(kind, ParetoRecipe)}
every_algorithm = pytest.mark.parametrize("algorithm", [*RECIPES, *(name for name in PRESETS if name != "portfolio")])
every_recipe = pytest.mark.parametrize("recipe", [kind() for kind in RECIPES.values()], ids=list(RECIPES))
ALONE = {name: kind() for name, kind in RECIPES.items() if not kind.needs_evaluations}
every_recipe_that_steps_alone = pytest.mark.parametrize("recipe", ALONE.values(), ids=list(ALONE))


def bowl(X):
    return (((X - LOW) / (HIGH - LOW) - 0.3) ** 2).sum(axis=-1)


def slope(X):
    """It is lowest in a corner, so the search presses on the bounds."""
    return ((X - LOW) / (HIGH - LOW)) @ [1, -1, 1, -1]


def fitting(algorithm, budget):
    """Models and SQP are for few evaluations, and take a millisecond or so over each."""
    return min(budget, {"ModelBased": 150, "SQP": 1000}.get(algorithm, budget))


def search(function, algorithm, max_evals, **settings):
    """The result, and every candidate and value, which must have kept to the bounds and been counted."""
    rows, values = [], []

    def watched(X):
        rows.extend(X.copy())
        values.extend(found := function(X))
        return found

    settings["max_evals"] = fitting(algorithm, max_evals)
    result = islands.minimize(watched, BOUNDS, algorithm=algorithm, batch=True, **{"seed": 1} | settings)
    assert np.array_equal(np.clip(rows, LOW, HIGH), rows)
    assert result.nfev == len(rows)
    return result, np.array(rows), np.array(values)


def habitat(size):
    return Habitat(LOW, HIGH, np.zeros(4, dtype=bool), size, True, 5000, 7, np.empty((0, 4)), space=Space(BOUNDS))


def step(recipe, state, generations):
    asked = []
    for _ in range(generations):
        candidates = recipe.ask(state)
        asked.append(candidates.tolist())
        recipe.tell(state, candidates, bowl(candidates))
    return asked


@every_algorithm
@pytest.mark.parametrize("budget", [1, 103, 3001])
def test_the_budget_is_met_exactly_within_the_bounds(algorithm, budget):
    result, rows, values = search(slope, algorithm, max_evals=budget, seed=budget)
    assert result.nfev == fitting(algorithm, budget)
    assert result.fun == values.min()
    assert result.x.tolist() in rows[values == result.fun].tolist()


@every_algorithm
def test_it_beats_chance_in_both_directions(algorithm):
    chance = bowl(np.random.default_rng(0).uniform(LOW, HIGH, (8000, 4))).min()
    result, _, _ = search(bowl, algorithm, max_evals=8000)
    assert result.fun < chance / 3
    settings = {"algorithm": algorithm, "max_evals": result.nfev, "seed": 1}
    highest = islands.maximize(lambda X: -bowl(X), BOUNDS, batch=True, **settings)
    assert highest.fun == -result.fun


@every_algorithm
def test_one_seed_gives_one_search_and_another_seed_another(algorithm):
    first, again, other = (search(bowl, algorithm, max_evals=1500, seed=seed)[1].tolist() for seed in (3, 3, 4))
    assert first == again != other


@every_algorithm
def test_the_compiled_loop_equals_the_one_stepped_from_python(algorithm, assert_same):
    settings = {
        "algorithm": algorithm,
        "max_evals": fitting(algorithm, 5003),
        "seed": 2,
        "migration": islands.Migration(interval=5),
    }
    stepped = islands.minimize(lambda X: PROBLEM(X), PROBLEM.bounds, batch=True, **settings)
    assert_same(islands.minimize(PROBLEM, **settings), stepped)


@every_algorithm
def test_a_run_that_is_stopped_and_resumed_equals_the_undisturbed_one(algorithm, tmp_path, assert_same):
    settings = {
        "algorithm": algorithm,
        "max_evals": fitting(algorithm, 6000),
        "seed": 2,
        "migration": islands.Migration(interval=3),
    }
    stopped = islands.minimize(
        PROBLEM, out=tmp_path, callback=lambda now: 6 * now.nfev > settings["max_evals"], **settings
    )
    assert stopped.nfev < settings["max_evals"]
    assert_same(islands.resume(tmp_path), islands.minimize(PROBLEM, **settings))


@every_algorithm
@pytest.mark.parametrize("bad", [np.nan, np.inf, 1.7e308])
def test_failed_and_huge_values_do_not_derail_it(algorithm, bad):
    result, _, values = search(lambda X: np.where(X[:, 3] > 0, bad, bowl(X)), algorithm, max_evals=3000)
    assert result.fun == np.nanmin(values) < 0.05


@every_algorithm
@pytest.mark.parametrize("function", [lambda X: 8e307 * slope(X), lambda X: np.zeros(len(X))], ids=["vast", "flat"])
def test_vast_and_flat_values_keep_it_within_the_bounds(algorithm, function):
    result, _, values = search(function, algorithm, max_evals=3000)
    assert (result.nfev, result.fun) == (fitting(algorithm, 3000), values.min())


@every_algorithm
def test_violations_lead_it_to_a_small_feasible_region(algorithm):
    result, _, _ = search(slope, algorithm, max_evals=8000, constraints=[lambda x: bowl(x) - 2e-3])
    assert result.success  # Of 8,000 random points, 0.16 would be feasible.
    assert bowl(result.x) <= 2e-3


@every_algorithm
def test_x0_is_evaluated_exactly(algorithm):
    x0 = [0.1 + 1e-13, 7 / 1.1, -1e6 + 1 / 3, np.e]
    result, _, _ = search(lambda X: 1.0 * (x0 != X).any(axis=1), algorithm, x0=x0, max_evals=900)
    assert (result.fun, result.x.tolist()) == (0, x0)


@every_algorithm
@pytest.mark.parametrize("size", [1, 2, 3, 7, 65])
def test_tiny_and_odd_populations_work_or_are_refused(algorithm, size):
    try:
        result, _, _ = search(bowl, algorithm, population=size, max_evals=900)
    except islands.InputError as error:
        assert size < 7
        assert "a population of at least" in str(error)
    else:
        assert result.nfev == fitting(algorithm, 900)


@every_algorithm
def test_one_variable_and_mixed_spaces_work(algorithm):
    space = {"n": islands.Integer(3, 10), "rate": islands.Real(1e-4, 1, log=True), "c": islands.Choice(list("abc"))}
    settings = {"algorithm": algorithm, "max_evals": fitting(algorithm, 2000), "seed": 1}
    mixed = islands.minimize(lambda p: p["rate"] - p["n"] + (p["c"] != "b"), space, **settings)
    assert (mixed.x["n"], mixed.x["c"]) == (10, "b")
    assert islands.minimize(lambda x: abs(x[0] - 1), [(-5, 5)], **settings).fun < 0.02


@every_recipe_that_steps_alone
@pytest.mark.parametrize("between_ask_and_tell", [False, True])
def test_a_stored_state_goes_on_alike(recipe, between_ask_and_tell):
    state = recipe.start(habitat(11))
    step(recipe, state, 6)
    asked = recipe.ask(state).copy() if between_ask_and_tell else None
    twin = states.restore(recipe.start(habitat(11)), unpack(b"".join(pack(states.store(state)))))
    for each in (state, twin) if between_ask_and_tell else ():
        recipe.tell(each, asked, bowl(asked))
    assert step(recipe, twin, 10) == step(recipe, state, 10)


@every_recipe_that_steps_alone
def test_members_keep_their_own_costs_and_an_arrival_joins_them(recipe):
    state, arrival = recipe.start(habitat(11)), (LOW + 0.3001 * (HIGH - LOW))[None]
    step(recipe, state, 3)
    recipe.receive(state, recipe.members(state)[1].argmax(keepdims=True), arrival, bowl(arrival))
    assert arrival[0].tolist() in recipe.members(state)[0].tolist()
    for _ in range(10):
        step(recipe, state, 1)
        positions, costs = recipe.members(state)
        assert costs[costs < np.inf].tolist() == bowl(positions[costs < np.inf]).tolist() != []


@every_recipe
def test_a_recipe_is_plain_data(recipe):
    assert recipe_from(unpack(b"".join(pack(parts.describe(recipe))))) == recipe == pickle.loads(pickle.dumps(recipe))
    assert getattr(islands, type(recipe).__name__) is type(recipe)


def test_every_recipe_lives_in_one_archipelago_at_its_own_size_and_alike_on_ray(assert_same):
    recipes = [kind(population=10 + number) for number, kind in enumerate(RECIPES.values())]
    settings = {"algorithm": recipes, "max_evals": 2000, "migration": islands.Migration(2), "exchange": True, "seed": 1}
    result = islands.minimize(PROBLEM, **settings)
    assert result.nfev == 2000
    assert set(result.migrations["target"].to_pylist()) == set(range(len(recipes)))
    assert_same(result, islands.minimize(PROBLEM, workers=2, **settings))
