"""What the textbook recipes share: a size, a way to start, and checked options."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self

from islands.algorithms.operators.starts import SOBOL_DIMENSIONS, STARTS
from islands.algorithms.recipe import Habitat, KernelRecipe
from islands.errors import InputError, check_count, check_name


@dataclass(frozen=True, kw_only=True)
class Textbook(KernelRecipe):
    population: int | None = None
    initial: str = "uniform"
    """How the first members are spread: uniform, latin_hypercube, sobol or voronoi."""

    def __new__(cls, *args: Any, **options: Any) -> Self:
        for option in options:
            check_name(f"{cls.__name__} option", option, [field.name for field in dataclasses.fields(cls)])
        return super().__new__(cls)

    def __post_init__(self) -> None:
        check_name("initial", self.initial, STARTS)
        if self.population is not None:
            object.__setattr__(self, "population", check_count("population", self.population))

    def check(self, habitat: Habitat) -> None:
        if self.initial == "sobol" and habitat.dim > SOBOL_DIMENSIONS:
            raise InputError(f"a Sobol start serves up to {SOBOL_DIMENSIONS:,} variables: try 'latin_hypercube'")


def share_of(count: int, share: float) -> int:
    """Rounded half up, as the sources do."""
    return int(count * share + 0.5)
