"""Each recipe, operator and preset on a compiled problem, growing in variables and in population.

`ModelBased` is for budgets far below these, and `kinds.py` has it.
"""

import functools
from collections.abc import Iterator
from typing import Any

import islands
from benchmarks.growth.job import Job, rastrigin, search
from islands.algorithms.catalogue import RECIPES
from islands.algorithms.operators.boundaries import BOUNDARIES
from islands.algorithms.operators.crossover import CROSSOVERS
from islands.algorithms.operators.flight import PULLS
from islands.algorithms.operators.mutation import MUTATIONS
from islands.algorithms.operators.selection import SELECTIONS
from islands.algorithms.operators.starts import STARTS
from islands.algorithms.pareto_recipe import ParetoRecipe
from islands.algorithms.presets import PRESETS

OPTIONS = {
    ("GA", "selection"): SELECTIONS,
    ("GA", "crossover"): CROSSOVERS.keys() - {"none"},
    ("GA", "mutation"): MUTATIONS.keys() - {"none", "bit_flip"},  # ClassicalGA has that one.
    ("ClassicalGA", "coding"): ["gray"],
    ("PSO", "form"): PULLS,
    ("PSO", "boundary"): BOUNDARIES,
    ("PSO", "neighbourhood"): ["gbest", "torus", "small_world"],
    ("PSO", "initial"): STARTS,
}


def jobs() -> Iterator[Job]:
    varied = [
        f"{recipe}({option}={value!r})"
        for (recipe, option), values in OPTIONS.items()
        for value in sorted(values)
        if value != getattr(RECIPES[recipe], option)
    ]
    for recipe in [*(name for name, kind in RECIPES.items() if kind.__name__ == name != "ModelBased"), *varied]:
        yield Job(f"`{recipe}`", 30, "variables", functools.partial(_island, recipe, 50))
        yield Job(f"`{recipe}`", 50, "members", functools.partial(_island, recipe, dim=30))
    for preset in PRESETS:
        yield Job(f"Preset `{preset}`", 30, "variables", functools.partial(_preset, preset, 20_000))
        yield Job(f"Preset `{preset}`", 20_000, "evaluations", functools.partial(_preset, preset, dim=30))


def _island(recipe: str, size: int, dim: int) -> Any:
    is_for_fronts = issubclass(RECIPES[recipe.partition("(")[0]], ParetoRecipe)
    problem = islands.problems.get("zdt2", dim) if is_for_fronts else rastrigin(dim)
    return search(problem, algorithm=recipe, n_islands=1, population=size, max_evals=100 * size)


def _preset(preset: str, budget: int, dim: int) -> Any:
    return search(rastrigin(dim), algorithm=preset, max_evals=budget)
