"""The kinds of variable. Each maps an interval of real genes onto its own values.

A variable's `span` is its genes' interval, and is where bad options are refused, since the caller knows its name.
`decode` and `snap` take a row a gene and a column a candidate. `snap` gives one gene for all that decode alike.
"""

import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from islands.config import literals
from islands.errors import InputError, check_count, check_number, check_switch

LARGEST_BOUND = 1e150  # The square of a distance must stay finite.
LARGEST_INTEGER = 2**51  # Half steps must stay exact.
MOST_VARIABLES = 10_000_000

REAL, WHOLE, BIT, CATEGORY, POSITION = range(5)
"""The kinds of gene. A bit is any gene of two values, and a position is one item's place in an order."""


class Variable:
    size: int | None
    """With a size, the variable is an array of that many values."""

    @property
    def length(self) -> int:
        """How many genes it has."""
        return 1 if self.size is None else check_count("size", self.size, most=MOST_VARIABLES)

    @property
    def levels(self) -> float:
        """How many values a gene can stand for."""
        raise NotImplementedError

    @property
    def kind(self) -> int:
        return BIT if self.levels == 2 else WHOLE

    def span(self) -> tuple[float, float]:
        return (-0.5, self.levels - 0.5) if self.levels > 1 else (0.0, 0.0)

    def snap(self, genes: np.ndarray) -> np.ndarray:
        return _within(np.rint(genes), 0, self.levels - 1)

    def decode(self, genes: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def gene_of(self, value: Any) -> float:
        raise NotImplementedError

    def genes(self) -> np.ndarray:
        """A gene for each value, where those are finite."""
        return np.arange(self.levels, dtype=float)

    def encode(self, value: Any) -> list[float]:
        values = [value] if self.size is None else _listed(value, self.length)
        return [self.gene_of(each) for each in values]


@dataclass(frozen=True)
class Real(Variable):
    """A real number from `low` to `high`. With `log`, each decade gets equal attention."""

    low: float
    high: float
    log: bool = False
    size: int | None = None

    @property
    def levels(self) -> float:
        return math.inf if self.low < self.high else 1

    @property
    def kind(self) -> int:
        return REAL

    def span(self) -> tuple[float, float]:
        low, high = _ordered(self.low, self.high, LARGEST_BOUND, self.log)
        return (math.log(low), math.log(high)) if self.log else (low, high)

    def snap(self, genes: np.ndarray) -> np.ndarray:
        return genes

    def decode(self, genes: np.ndarray) -> np.ndarray:
        return _within(np.exp(genes), self.low, self.high) if self.log else genes

    def gene_of(self, value: Any) -> float:
        number = check_number("its value", value, self.low, self.high)
        return math.log(number) if self.log else number

    def genes(self) -> np.ndarray:
        return np.array(self.span()[:1])


@dataclass(frozen=True)
class Integer(Variable):
    """One of `low`, `low + step` and so on, up to `high` inclusive. With `log`, each decade gets equal attention."""

    low: int
    high: int
    log: bool = False
    step: int = 1
    size: int | None = None

    @property
    def levels(self) -> int:
        return (int(self.high) - int(self.low)) // int(self.step) + 1

    @property
    def kind(self) -> int:
        """On a log scale the gene is a real one, and the value is rounded."""
        return REAL if self.log and self.levels > 2 else super().kind

    def span(self) -> tuple[float, float]:
        low, high = _ordered(self.low, self.high, LARGEST_INTEGER, self.log)
        if not (low.is_integer() and high.is_integer()):
            raise InputError(f"an Integer's bounds must be whole numbers, not {low:g} and {high:g}")
        step = check_count("step", self.step, most=LARGEST_INTEGER)
        if self.kind == REAL:
            return math.log(max(low - step / 2, low / 2)), math.log(low + (self.levels - 0.5) * step)
        first, last = super().span()
        return first + self._offset, last + self._offset

    def snap(self, genes: np.ndarray) -> np.ndarray:
        return self._genes_at(self._steps(genes))

    def decode(self, genes: np.ndarray) -> np.ndarray:
        return int(self.low) + int(self.step) * self._steps(genes).astype(np.int64)

    def gene_of(self, value: Any) -> float:
        value = int(value) if isinstance(value, bool | np.bool_) and (self.low, self.high) == (0, 1) else value
        check_number("its value", value, self.low, self.high)
        steps, rest = divmod(check_count("its value", value, int(self.low)) - int(self.low), int(self.step))
        if rest:
            raise InputError(f"its value must be {self.low} plus a multiple of {self.step}, not {value!r}")
        return self._genes_at(np.array([steps], dtype=float)).item()

    def genes(self) -> np.ndarray:
        return self._genes_at(super().genes())

    @property
    def _offset(self) -> int:
        """With a step of one, the gene is the value itself."""
        return int(self.low) if self.step == 1 else 0

    def _steps(self, genes: np.ndarray) -> np.ndarray:
        steps = np.rint((np.exp(genes) - self.low) / self.step) if self.kind == REAL else np.rint(genes) - self._offset
        return _within(steps, 0, self.levels - 1)

    def _genes_at(self, steps: np.ndarray) -> np.ndarray:
        return np.log(self.low + self.step * steps) if self.kind == REAL else steps + self._offset


@dataclass(frozen=True)
class Boolean(Variable):
    """True or False."""

    size: int | None = None

    @property
    def levels(self) -> int:
        return 2

    def decode(self, genes: np.ndarray) -> np.ndarray:
        return genes > 0.5

    def gene_of(self, value: Any) -> float:
        if not isinstance(value, numbers.Real | np.bool_) or value not in (0, 1):
            raise InputError(f"its value must be True or False, not {value!r}")
        return float(value)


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
        for place, item in enumerate(_listed(value, self.size)):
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


def _listed(value: Any, length: int) -> list[Any]:
    """An array's values. A table's cell may hold them as text."""
    listed = literals.data(value) if isinstance(value, str) else value
    listed = listed.tolist() if isinstance(listed, np.ndarray) else listed
    if not isinstance(listed, list | tuple | range) or len(listed) != length:
        raise InputError(f"its value must be a list of {length}, not {value!r}")
    return list(listed)


def _within(values: np.ndarray, low: float, high: float) -> np.ndarray:
    return np.minimum(np.maximum(values, low), high)  # np.clip takes several times as long to start.


def _ordered(low: Any, high: Any, largest: float, log: Any) -> tuple[float, float]:
    low, high = (check_number(name, bound, -largest, largest) for name, bound in (("low", low), ("high", high)))
    if low > high:
        raise InputError(f"its bounds are reversed: low is {low:g} and high is {high:g}")
    if check_switch("log", log) and low <= 0:
        raise InputError(f"a log scale needs a positive low bound, not {low:g}")
    return low, high
