"""The variables whose values are listed objects: a choice of one, and an order of all."""

import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from islands.errors import InputError, check_count, check_switch
from islands.space.variables import CATEGORY, MOST_VARIABLES, POSITION, Variable, elements_of


@dataclass(frozen=True)
class Choice(Variable):
    """One of `values`, which may be any objects. If it is `ordered`, neighbours in the list count as alike.

    Left out, `ordered` holds for numbers that rise or fall. A dict of dicts gives each value variables of its own.
    """

    values: Any
    ordered: bool | None = None
    size: int | None = None
    branches: tuple[Mapping[Any, Any], ...] = field(default=(), init=False, hash=False)

    def __post_init__(self) -> None:
        if isinstance(self.values, Mapping) and any(isinstance(each, Mapping) for each in self.values.values()):
            for value, branch in self.values.items():
                if not isinstance(branch, Mapping):
                    raise InputError(f"the choice {value!r} needs a dict of its variables, or {{}}, not {branch!r}")
            object.__setattr__(self, "branches", tuple(map(dict, self.values.values())))
        object.__setattr__(self, "values", _in_order("Choice takes a list of values", self.values))

    @property
    def levels(self) -> int:
        return len(self.values)

    @property
    def kind(self) -> int:
        ordered = self.ordered
        if ordered is None and all(isinstance(value, numbers.Real) for value in self.values):
            ordered = list(self.values) in (sorted(self.values), sorted(self.values, reverse=True))
        return super().kind if ordered or self.levels == 2 else CATEGORY

    def span(self) -> tuple[float, float]:
        if not self.values:
            raise InputError("a Choice needs at least one value")
        if self.branches and self.size is not None:
            raise InputError("a Choice whose values have variables of their own cannot have a size")
        if self.ordered is not None:
            check_switch("ordered", self.ordered)
        return super().span()

    def decode(self, genes: np.ndarray) -> np.ndarray:
        values = np.fromiter(self.values, dtype=object) if self.size is None else array_of(self.values)
        return values[self.snap(genes).astype(np.int64)]

    def gene_of(self, value: Any) -> float:
        if isinstance(value, list) and value not in self.values:
            value = tuple(value)  # TOML and JSON have no tuples.
        for index, each in enumerate(self.values):
            if each is value:
                return index
        if value not in self.values:
            raise InputError(f"its value must be one of {list(self.values)}, not {value!r}")
        return self.values.index(value)


@dataclass(frozen=True)
class Permutation(Variable):
    """An order of `items`, or of that many numbers from 0. An item's gene is its place, or a key to sort by."""

    items: Any

    def __post_init__(self) -> None:
        if not isinstance(self.items, numbers.Number):
            object.__setattr__(self, "items", _in_order("Permutation takes a count, or a list of items", self.items))

    @property
    def size(self) -> int:  # type: ignore[override]
        count = len(self.items) if isinstance(self.items, tuple) else self.items
        return check_count("a Permutation's number of items", count, most=MOST_VARIABLES)

    @property
    def values(self) -> Any:
        return self.items if isinstance(self.items, tuple) else range(self.size)

    @property
    def levels(self) -> int:
        return self.size

    @property
    def kind(self) -> int:
        return POSITION

    def snap(self, genes: np.ndarray) -> np.ndarray:
        return genes.argsort(axis=0, kind="stable").argsort(axis=0, kind="stable")

    def decode(self, genes: np.ndarray) -> np.ndarray:
        order = genes.argsort(axis=0, kind="stable")
        return array_of(self.items)[order] if isinstance(self.items, tuple) else order

    def encode(self, value: Any) -> list[float]:
        left, places = dict(enumerate(self.values)), [0.0] * self.size
        for place, item in enumerate(elements_of(value, self.size)):
            forms = (item, tuple(item)) if isinstance(item, list) else (item,)
            index = next((i for i, each in left.items() if each is item or each in forms), None)
            if index is None:
                raise InputError(f"its value must hold each item once, but {item!r} is repeated or unknown")
            places[index] = place
            del left[index]
        return places


def array_of(values: tuple[Any, ...]) -> np.ndarray:
    """An array of numbers if the values all are numbers, and otherwise of the objects."""
    plain = {type(value) for value in values} in ({bool}, {int}, {float}, {int, float})
    return np.array(values) if plain else np.fromiter(values, dtype=object)


def _in_order(takes: str, values: Any) -> tuple[Any, ...]:
    if isinstance(values, str | bytes | set | frozenset) or not isinstance(values, Iterable):
        raise InputError(f"{takes} in a fixed order, not {values!r}")
    return tuple(values.tolist() if isinstance(values, np.ndarray) else values)
