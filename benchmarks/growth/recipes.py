"""Each recipe, operator and preset on a compiled problem, growing in variables and in population."""

import functools
from collections.abc import Iterator
from typing import Any

from benchmarks.growth.job import Job, rastrigin, search
from islands.algorithms.catalogue import RECIPES
from islands.algorithms.presets import PRESETS

OPTIONS: list[str] = []


def jobs() -> Iterator[Job]:
    for recipe in [*RECIPES, *OPTIONS]:
        yield Job(f"`{recipe}`", 30, "variables", functools.partial(_island, recipe, 50))
        yield Job(f"`{recipe}`", 50, "members", functools.partial(_island, recipe, dim=30))
    for preset in PRESETS:
        yield Job(f"Preset `{preset}`", 30, "variables", functools.partial(_preset, preset, 20_000))
        yield Job(f"Preset `{preset}`", 20_000, "evaluations", functools.partial(_preset, preset, dim=30))


def _island(recipe: str, size: int, dim: int) -> Any:
    return search(rastrigin(dim), algorithm=recipe, n_islands=1, population=size, max_evals=100 * size)


def _preset(preset: str, budget: int, dim: int) -> Any:
    return search(rastrigin(dim), algorithm=preset, max_evals=budget)
