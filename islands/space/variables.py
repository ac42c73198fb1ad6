"""The kinds of variable. Each maps an interval of real genes onto its own values."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from islands.errors import InputError, check_count, check_number, check_switch

LARGEST_BOUND = 1e150  # The square of a distance must stay finite.
LARGEST_INTEGER = 2**51  # Half steps must stay exact.


@dataclass(frozen=True)
class Real:
    """A real number from `low` to `high`. With `log`, each decade gets equal attention."""

    low: float
    high: float
    log: bool = False

    def span(self) -> tuple[float, float]:
        """The genes' interval. Bad bounds are refused here, where the caller knows the variable's name."""
        low, high = _ordered(self.low, self.high, LARGEST_BOUND)
        if check_switch("log", self.log) and low <= 0:
            raise InputError(f"a log scale needs a positive low bound, not {low:g}")
        return (math.log(low), math.log(high)) if self.log else (low, high)

    def decode(self, genes: np.ndarray) -> np.ndarray:
        return _within(np.exp(genes), self.low, self.high) if self.log else genes

    def encode(self, value: Any) -> float:
        number = check_number("its value", value, self.low, self.high)
        return math.log(number) if self.log else number


@dataclass(frozen=True)
class Integer:
    """A whole number from `low` to `high`, both included."""

    low: int
    high: int

    def span(self) -> tuple[float, float]:
        low, high = _ordered(self.low, self.high, LARGEST_INTEGER)
        if not (low.is_integer() and high.is_integer()):
            raise InputError(f"an Integer's bounds must be whole numbers, not {low:g} and {high:g}")
        return (low - 0.5, high + 0.5) if low < high else (low, high)

    def decode(self, genes: np.ndarray) -> np.ndarray:
        return _within(np.rint(genes), self.low, self.high).astype(np.int64)

    def encode(self, value: Any) -> float:
        check_number("its value", value, self.low, self.high)
        return check_count("its value", value, int(self.low))


@dataclass(frozen=True)
class Choice:
    """One of `values`, which may be any objects. Neighbours in the list count as alike."""

    values: Any

    def __post_init__(self) -> None:
        if isinstance(self.values, str | bytes | set | frozenset) or not isinstance(self.values, Iterable):
            raise InputError(f"Choice takes a list of values in a fixed order, not {self.values!r}")
        listed = self.values.tolist() if isinstance(self.values, np.ndarray) else self.values
        object.__setattr__(self, "values", tuple(listed))

    def span(self) -> tuple[float, float]:
        if not self.values:
            raise InputError("a Choice needs at least one value")
        return Integer(0, len(self.values) - 1).span()

    def decode(self, genes: np.ndarray) -> np.ndarray:
        return np.fromiter(self.values, dtype=object)[Integer(0, len(self.values) - 1).decode(genes)]

    def encode(self, value: Any) -> float:
        if isinstance(value, list) and value not in self.values:
            value = tuple(value)  # TOML and JSON have no tuples.
        if value not in self.values:
            raise InputError(f"its value must be one of {list(self.values)}, not {value!r}")
        return self.values.index(value)


Variable = Real | Integer | Choice


def _within(values: np.ndarray, low: float, high: float) -> np.ndarray:
    return np.minimum(np.maximum(values, low), high)  # np.clip takes several times as long to start.


def _ordered(low: Any, high: Any, largest: float) -> tuple[float, float]:
    low, high = (check_number(name, bound, -largest, largest) for name, bound in (("low", low), ("high", high)))
    if low > high:
        raise InputError(f"its bounds are reversed: low is {low:g} and high is {high:g}")
    return low, high
