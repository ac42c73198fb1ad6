"""How the textbook recipes put their operators together, and what they refuse."""

import dataclasses
import pickle
from pathlib import Path

import numpy as np
import pytest

import islands
from islands import GA, HGAPSO, PSO, ClassicalGA, HybridMutationGA
from islands.algorithms.catalogue import recipe_from
from islands.algorithms.operators.boundaries import BOUNDARIES
from islands.algorithms.operators.crossover import CROSSOVERS
from islands.algorithms.operators.flight import PULLS
from islands.algorithms.operators.mutation import MUTATIONS
from islands.algorithms.operators.selection import SELECTIONS
from islands.algorithms.operators.starts import STARTS
from islands.algorithms.operators.stops import Stopping, judge
from islands.algorithms.recipe import Habitat

BOX = [(0, 7)] * 4
FUSSY = {"threshold": 9, "redraws": 30, "mean_target": -1}  # One set of options that compiles every branch of the GA.


def started(recipe, size, dim=4, sign=1.0):
    box = np.zeros(dim), np.full(dim, 7.0), np.zeros(dim, dtype=bool)
    return recipe.start(Habitat(*box, size, True, None, 1, np.empty((0, dim)), sign))


def step(recipe, state):
    asked = recipe.ask(state).copy()
    recipe.tell(state, asked, asked.sum(axis=1))
    return asked


@pytest.mark.parametrize("recipe", [GA(), ClassicalGA(), PSO(), HGAPSO()])
@pytest.mark.parametrize("size", [1, 2, 7, 30])
def test_a_generation_is_as_large_as_the_population(recipe, size):
    state = started(recipe, size)
    assert [len(step(recipe, state)) for _ in range(5)] == [size] * 5


def test_with_variation_off_the_best_takes_over_and_nothing_new_appears():
    state = started(recipe := GA(crossover=None, mutation="none"), 20)
    first = step(recipe, state)
    assert all(row in first.tolist() for _ in range(40) for row in step(recipe, state).tolist())
    assert (state.positions == first[first.sum(axis=1).argmin()]).all()


def test_an_elite_is_never_lost():
    state, lowest = started(GA(), 6), np.inf
    for _ in range(50):
        lowest = min(lowest, step(GA(), state).sum(axis=1).min())
        assert state.costs.min() == lowest


@pytest.mark.parametrize("coding", ["binary", "gray"])
def test_a_coded_ga_asks_only_for_points_on_its_grid(coding):
    state = started(recipe := ClassicalGA(coding=coding, precision=1, **FUSSY), 10)
    assert set(np.concatenate([step(recipe, state) for _ in range(80)]).ravel()) == set(range(8))


def test_groups_of_coded_genes_travel_together():
    state = started(recipe := ClassicalGA(precision=1, groups=[3, 1], mutation_rate=1e-300, crossover_rate=1), 30)
    parents, children = step(recipe, state), step(recipe, state)
    assert all(row in parents[:, :3].tolist() for row in children[:, :3].tolist())
    assert any(row not in parents.tolist() for row in children.tolist())


@pytest.mark.parametrize("sign", [1.0, -1.0])
def test_a_threshold_start_redraws_just_the_members_that_miss_it(sign):
    state = started(recipe := ClassicalGA(threshold=sign * 12, mean_target=-sign), 20, sign=sign)
    step(recipe, state)
    assert (state.costs > 12).sum() > 5
    while missing := (state.costs > 12).sum():
        before = state.costs.copy()
        assert len(step(recipe, state)) == missing
        assert (state.costs[before <= 12] == before[before <= 12]).all()
    assert len(step(recipe, state)) == 20


def test_redraws_are_bounded_and_keep_each_members_best():
    state = started(recipe := ClassicalGA(**FUSSY | {"threshold": -1, "redraws": 3}), 5)
    draws = [step(recipe, state).sum(axis=1) for _ in range(4)]
    assert (state.costs == np.min(draws, axis=0)).all()
    step(recipe, state)
    assert state.scalars["generation"] == 2


@pytest.mark.parametrize(
    ("options", "sign", "generations"),
    [
        ({"stall": 2}, 1, [[5, 9], [5, 6], [4, 9], [6, 7], [4, 4]]),
        ({"mean_target": 3}, 1, [[1, 6], [-9, np.inf], [1, 5]]),
        ({"mean_target": 3}, -1, [[2, 2], [-5, -1]]),
        ({"mean_change": 0.5}, 1, [[1, 3], [1, 2], [1e280, 1], [1e280, 1], [1, 1], [0, 2.5]]),
    ],
)
def test_a_stop_comes_at_the_last_of_these_generations(options, sign, generations):
    verdict, halts = Stopping(**options).verdict(sign), []
    for costs in generations:
        judge(np.array(costs, dtype=float), verdict)
        halts.append(verdict["halted"].item())
    assert halts == [0] * (len(generations) - 1) + [1]


def test_a_recipes_own_stop_ends_the_run():
    settings = {"n_islands": 1, "population": 10, "seed": 1}
    flat = islands.minimize(lambda x: 1.0, BOX, algorithm=HybridMutationGA(stall=5), **settings)
    assert (flat.stop, flat.nit, flat.nfev) == ("rule", 6, 10 + 5 * 20)
    result = islands.maximize(sum, BOX, algorithm=ClassicalGA(threshold=5, mean_target=22), **settings)
    assert result.stop == "rule"
    assert result.history["mean"][-1].as_py() >= 22


@pytest.mark.parametrize(
    ("mutation", "kinds"),
    [("hybrid", "iiiisss"), ("increment", "iiii"), ("classical", "sss"), ("combined", "bbbbbbb")],
)
def test_the_papers_generation_is_children_and_then_their_mutants(mutation, kinds):
    shares = {"crossover_coefficient": 0.25, "increment_coefficient": 0.7, "classical_coefficient": 0.5}
    state = started(recipe := HybridMutationGA(mutation=mutation, delta=1e-6, **shares), 10, dim=5)
    parents, rows = step(recipe, state), step(recipe, state)
    children, found = rows[:6], ""  # 2 x round(2.5)
    for mutant in rows[6:]:
        child = children[np.abs(np.sort(children) - np.sort(mutant)).sum(axis=1).argmin()]
        nudged, swapped = (np.sort(child) != np.sort(mutant)).any(), np.abs(child - mutant).max() > 1e-4
        found += "b" if nudged and swapped else "i" if nudged else "s" if swapped else "-"
    assert found == kinds
    assert sorted(state.costs) == sorted(np.vstack([parents, rows]).sum(axis=1))[:10]


@pytest.mark.parametrize(
    ("elite_share", "bred_share", "enhanced", "bred"), [(0.5, 0.5, 5, 5), (0.8, 0.6, 4, 6), (0.2, 0.3, 2, 3)]
)
def test_hgapso_enhances_its_elites_and_breeds_from_them(elite_share, bred_share, enhanced, bred):
    """With no pulls, an enhanced elite is its last place plus its velocity, and no gene is new in a child."""
    still = {"form": "original", "cognitive": 0, "social": 0, "mutation_rate": 1e-300}
    state = started(recipe := HGAPSO(elite_share=elite_share, bred_share=bred_share, **still), 10)
    first, velocities = step(recipe, state), state.flight.velocities.copy()
    order = first.sum(axis=1).argsort()
    elites, rows = (first + velocities)[order[: round(10 * elite_share)]], step(recipe, state)
    assert len(rows) == enhanced + bred
    assert (rows[:enhanced] == elites[:enhanced]).all()
    assert all(np.isin(rows[enhanced:, j], elites[:, j]).all() for j in range(4))
    assert (state.flight.velocities[enhanced : len(rows)] == 0).all()
    assert (state.bests[enhanced : len(rows)] == rows[enhanced:]).all()
    assert (state.candidates[len(rows) :] == first[order[enhanced : 10 - bred]]).all()


def test_hgapsos_elites_follow_the_best_ever_seen():
    state, lowest = started(HGAPSO(), 4), np.inf
    for generation in range(60):
        rows = HGAPSO().ask(state)
        assert not generation or state.costs[state.flight.neighbours.leaders[0]] == lowest
        HGAPSO().tell(state, rows, costs := np.random.default_rng(generation).random(4))
        lowest = min(lowest, *costs)


def test_options_read_alike_from_python_flags_and_tables():
    recipe = GA(crossover="sbx(eta=5)", groups=[1, 3], elites=2)
    assert recipe == recipe_from("GA(crossover=sbx(eta=5), groups=[1, 3], elites=2)")
    table = {"name": "GA", "crossover": {"name": "sbx", "eta": 5}, "groups": [1, 3], "elites": 2.0}
    assert recipe_from(table).kernels == recipe.kernels
    assert started(recipe_from(table), 5).breeder.mating.strength == 5
    assert "kernels" not in vars(pickle.loads(pickle.dumps(recipe)))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("GA(selection=roulete)", "did you mean 'roulette'"),
        ("GA(selection=None)", "choose from tournament"),
        ("GA(selection=3)", "choose from tournament"),
        ("GA(selection=tournament(size=2.5))", "size must be a whole number"),
        ("GA(selection=sigma_truncation(a=9))", "from 1 to 5"),
        ("GA(crossover=sbx(etta=3))", "did you mean 'eta'"),
        ("GA(crossover=uniform(eta=3))", "takes no options"),
        ("GA(crossover_rate=90)", "from 0 to 1"),
        ("GA(mutation_rate='high')", "finite number"),
        ("GA(coding=binary)", "'one_point', 'two_point' or 'uniform', and mutation 'bit_flip'"),
        ("GA(mutation=bit_flip)", "coding 'binary' or 'gray'"),
        ("GA(precision=0.1)", "coding 'binary' or 'gray'"),
        ("GA(crossover=ordered, groups=2)", "try 'one_point'"),
        ("GA(groups=3)", "do not divide the 4 free variables"),
        ("GA(groups=[1, 2])", "add up to the 4 free variables"),
        ("GA(groups=[4, 0])", "at least 1"),
        ("GA(elites=7)", "at most the population, 6"),
        ("GA(population=0)", "at least 1"),
        ("GA(stall=0)", "at least 1"),
        ("ClassicalGA(precision=1e-20)", "make it at least 1.57e-15"),
        ("ClassicalGA(precision=0)", "precision must be at least"),
        ("ClassicalGA(precision=[1, 1])", "2 steps, but 4 variables"),
        ("HybridMutationGA(mutation=gaussian)", "choose from hybrid, increment"),
        ("HGAPSO(elite_share=50)", "from 0 to 1"),
        ("HGAPSO(form=fully_informed)", "choose constriction"),
        ("PSO(neighbourhood=gbset)", "did you mean 'gbest'"),
        ("PSO(neighbourhood=hypercube)", "neighbourhood: .*4 or 8"),
        ("PSO(neighbourhood=shuffled)", "fixed graph"),
        ("PSO(neighbourhood=3)", "neighbourhood: "),
        ("PSO(cognitive=1.5, social=1.5)", "above 4, not 3: for less, give an inertia"),
        ("PSO(form=constriction, inertia=0.5)", "sets its own inertia"),
        ("PSO(inertia=[1, 0.5, 0])", r"\(first, last\)"),
        ("PSO(velocity_limit=0)", "more than 0"),
        ("PSO(boundary=bounce)", "absorb, clamp, reflect"),
        ("PSO(initial=sobel)", "did you mean 'sobol'"),
    ],
)
def test_a_bad_option_is_refused_before_any_evaluation(spec, message):
    with pytest.raises(islands.InputError, match=message):
        islands.minimize(lambda x: pytest.fail("it was evaluated"), BOX, algorithm=spec, population=6)


def test_a_misspelt_keyword_names_the_nearest():
    with pytest.raises(islands.InputError, match="did you mean 'neighbourhood'"):
        PSO(neighborhood="ring")


def test_the_manual_names_every_option_and_operator():
    page = (Path(__file__).parents[2] / "docs/algorithms.md").read_text(encoding="utf-8")
    options = [field.name for kind in (GA, PSO, HGAPSO, HybridMutationGA) for field in dataclasses.fields(kind)]
    operators = [
        f"{name}({operator.option}={operator.strength:g})" if operator.option else name
        for name, operator in [*SELECTIONS.items(), *CROSSOVERS.items(), *MUTATIONS.items()]
        if operator.kernel
    ]
    assert [name for name in [*options, *operators, *STARTS, *BOUNDARIES, *PULLS] if f"`{name}`" not in page] == []
