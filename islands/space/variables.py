"""What every variable offers, and the numeric ones. Each maps an interval of real genes onto its own values.

A variable's `span` is its genes' interval, and is where bad options are refused, since the caller knows its name.
`decode` and `snap` take a row a gene and a column a candidate. `snap` gives one gene for all that decode alike.
"""

import math
import numbers
from dataclasses import dataclass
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
        values = [value] if self.size is None else elements_of(value, self.length)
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


def elements_of(value: Any, length: int) -> list[Any]:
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
