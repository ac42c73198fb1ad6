"""A search space: the box of genes that algorithms search, and its translation to what the objective gets."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from islands.errors import InputError, check_name
from islands.space import description, finite
from islands.space.bounds import Field, blaming, fields_of, stands_alone
from islands.space.choices import Permutation
from islands.space.variables import BIT, CATEGORY, POSITION, REAL, Boolean, Integer, Real, Variable

AT_BOUND = 1e-6  # A share of the range.


class Genome(NamedTuple):
    """What kernels need to know of the genes."""

    kinds: np.ndarray
    low: np.ndarray
    high: np.ndarray
    parents: np.ndarray
    """The earlier gene that decides whether each is active, or -1,"""
    branches: np.ndarray
    """and the whole number that it must hold."""
    orders: np.ndarray
    """A row a permutation: its first gene, and the one after its last."""


class Space:
    """`low`, `high`, `kinds` and `discrete` describe the genes. Any row within the bounds is a valid candidate.

    A slot holds one value: of a scalar, or of an element of an array. A slot with one possible value has no gene.
    """

    restore = staticmethod(description.restore)

    def __init__(self, bounds: Any, x0: Any = None) -> None:
        self.fields, self.alone = fields_of(bounds), stands_alone(bounds)
        named = isinstance(bounds, Mapping) and not self.alone
        self.names = list(dict.fromkeys(field.name for field in self.fields)) if named else None
        self._top = [field for field in self.fields if not field.parent]
        self.is_conditional = len(self._top) < len(self.fields)
        self.variables: list[Variable] = []
        """The variable of each slot."""
        alike: dict[Any, list[int]] = defaultdict(list)
        for field in self.fields:
            self.variables += [field.variable] * (field.stop - field.start)
            if not isinstance(field.variable, Real) or field.variable.log:
                alike[_likeness(field)] += range(field.start, field.stop)
        self._coded = [(self.variables[slots[0]], np.array(slots)) for slots in alike.values()]
        self._lowest, highest = self._by_slot([field.span for field in self.fields]).astype(float).T
        self.free = np.flatnonzero(self._lowest < highest)
        """The slot of each gene."""
        if not len(self.free):
            raise InputError("every variable is fixed, so there is nothing to search")
        self.low, self.high = self._lowest[self.free], highest[self.free]
        self.kinds = self._by_slot([field.variable.kind for field in self.fields])[self.free]
        self.discrete = (self.kinds != REAL) & (self.kinds != POSITION)
        """Which genes are rounded to whole numbers."""
        self.unordered = (self.kinds == BIT) | (self.kinds == CATEGORY)
        self.has_order = bool((self.kinds == POSITION).any())
        self.dim, self.width = len(self.free), self.high - self.low
        self.plain = self.names is None and not self._coded and self.dim == len(self.variables)
        self.exact: dict[int, dict[float, float]] = {}
        """By slot and gene, the log-scale values that were given and that exp(gene) would not give back exactly."""
        self.x0 = np.array([self.encode(point) for point in _points(x0, self.alone and self.variables[0])])
        self.x0 = self.x0.reshape(-1, self.dim)

    @functools.cached_property
    def labels(self) -> list[str]:
        return [str(name) for name in self.names or (f"x{index}" for index in range(len(self.variables)))]

    @functools.cached_property
    def genome(self) -> Genome:
        parents, branches, orders = np.full(self.dim, -1), np.zeros(self.dim, dtype=np.int64), []
        for field in self.fields:
            start, stop = self.free.searchsorted([field.start, field.stop])
            if isinstance(field.variable, Permutation) and start < stop:
                orders.append((start, stop))
            while field.parent and field.parent.variable.levels == 1:
                field = field.parent
            if field.parent:
                parents[start:stop], branches[start:stop] = self.free.searchsorted(field.parent.start), field.branch
        return Genome(self.kinds, self.low, self.high, parents, branches, np.array(orders, np.int64).reshape(-1, 2))

    @functools.cached_property
    def count(self) -> float:
        """How many different candidates there are: a whole number, or infinity."""
        return finite.count(self._top)

    def candidates(self) -> np.ndarray:
        """The canonical genes of all `count` candidates."""
        return self.canonical(finite.listing(self._top, len(self.variables))[:, self.free])

    def sample(self, n: int, generator: np.random.Generator) -> np.ndarray:
        """The canonical genes of `n` random candidates, which may repeat."""
        return self.canonical(generator.uniform(self.low, self.high, (n, self.dim)))

    def active(self, genes: np.ndarray) -> np.ndarray:
        """Which of these genes, of shape (n, dim), reach the objective."""
        return self._active(self._filled(genes))[self.free].T

    def canonical(self, genes: np.ndarray) -> np.ndarray:
        """The genes, equal bit for bit in rows that decode to the same candidate."""
        if not self._coded:
            return genes + 0.0
        full = self._filled(genes.reshape(-1, self.dim))
        if self.is_conditional:
            full = np.where(self._active(full), full, self._lowest[:, None])
        for variable, slots in self._coded:
            full[slots] = variable.snap(full[slots])
        return np.ascontiguousarray(full[self.free].T).reshape(genes.shape) + 0.0

    def columns(self, genes: np.ndarray) -> list[np.ndarray]:
        """The values under each label, a row a candidate. Where a variable can be inactive, None says that it is."""
        if not self.names:
            return list(self.batch(genes).T)
        columns: dict[Any, np.ndarray] = {}
        for field, values, active in self.decoded(genes):
            if field.parent:
                merged = columns.setdefault(field.name, np.full(len(genes), None))
                merged[active] = np.fromiter(_each(field, values[active]), dtype=object)
            else:
                columns[field.name] = values
        return list(columns.values())

    def decoded(self, genes: np.ndarray) -> Iterator[tuple[Field, np.ndarray, np.ndarray]]:
        """For a named space: each field, its values a row a candidate, and the candidates in which it is active."""
        full = self._filled(genes)
        active, rows = self._active(full), list(full)
        for slots, values in self._decoded(full):
            for slot, row in zip(slots.tolist(), values, strict=True):
                rows[slot] = row
        for field in self.fields:
            values = rows[field.start] if field.variable.size is None else np.array(rows[field.slots]).T.copy()
            yield field, values, active[field.start]

    def batch(self, genes: np.ndarray) -> Any:
        """What a batch objective gets: a matrix with a candidate a row, or a column under each name. It is a copy."""
        if self.plain:
            return genes.copy()
        if self.names:
            return dict(zip(self.names, self.columns(genes), strict=True))
        full = self._filled(genes)
        for slots, values in self._decoded(full):
            if self.alone:
                return values.T.copy()
            full[slots] = values
        return full.T.copy()

    def points(self, genes: np.ndarray) -> Any:
        """What the objective gets, a candidate at a time: vectors, or dicts."""
        if not self.names:
            return self.batch(genes)
        decoded, names = list(self.decoded(genes)), [field.name for field in self.fields]
        rows = zip(*(_each(field, values) for field, values, _ in decoded), strict=True)
        pairs: Any = map(zip, itertools.repeat(names), rows)
        if self.is_conditional:
            pairs = map(itertools.compress, pairs, np.array([active for *_, active in decoded]).T.tolist())
        return list(map(dict, pairs))

    def point(self, genes: np.ndarray) -> Any:
        return self.points(genes[None])[0]

    def encode(self, point: Any, argument: str = "x0") -> np.ndarray:
        """The canonical genes of a point as the objective would get it. Inactive variables are ignored."""
        full = self._lowest.copy()
        for field, start, value in self._named(point, argument, full) if self.names else self._listed(point, argument):
            variable = field.variable
            with blaming(argument, field.name, start):
                full[start : start + variable.length] = genes = variable.encode(value)
            if isinstance(variable, Real) and variable.log and not isinstance(value, str):  # exp(log(x)) need not be x.
                for slot, (gene, number) in enumerate(zip(genes, np.ravel(value), strict=True), start):
                    if variable.decode(np.array([gene])).item() != number:
                        self.exact.setdefault(slot, {})[gene] = float(number)
        return self.canonical(full[self.free]) if self.is_conditional else full[self.free]

    def at_bounds(self, genes: np.ndarray) -> list[Any]:
        """The names or indices of the active Reals, and Integers of more than two values, that are at a bound."""
        full = self._filled(genes[None])
        near: list[Any] = []
        active = self._active(full)[:, 0]
        for field in self.fields:
            variable, (low, high) = field.variable, field.span
            if isinstance(variable, Real | Integer) and variable.levels > 2 and active[field.start]:
                gaps = abs(variable.snap(full[field.slots]) - variable.snap(np.array(field.span))).min(axis=1)
                slots = field.start + np.flatnonzero(gaps <= isinstance(variable, Real) * AT_BOUND * (high - low))
                near += [field.name][: len(slots)] if self.names else slots.tolist()
        return near

    def describe(self) -> Any:
        """The bounds as plain data, which `Space.restore` reads."""
        return description.describe(self._top, bool(self.names), self.alone)

    def _by_slot(self, values: list[Any]) -> np.ndarray:
        return np.array(values).repeat([field.stop - field.start for field in self.fields], axis=0)

    def _filled(self, genes: np.ndarray) -> np.ndarray:
        """A row a slot, the fixed ones included."""
        full = self._lowest[:, None].repeat(len(genes), axis=1)
        full[self.free] = genes.T
        return full

    def _active(self, full: np.ndarray) -> np.ndarray:
        active = np.ones(full.shape, dtype=bool)
        for field in self.fields if self.is_conditional else ():
            if parent := field.parent:
                active[field.slots] = active[parent.start] & (parent.variable.snap(full[parent.start]) == field.branch)
        return active

    def _decoded(self, full: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The slots and values of the variables that are not their genes. Those that are alike go together."""
        for variable, slots in self._coded:
            values = variable.decode(genes := full[slots])
            for row, slot in enumerate(slots.tolist() if self.exact else ()):
                if exact := self.exact.get(slot):
                    values[row] = list(map(exact.get, genes[row].tolist(), values[row].tolist()))
            yield slots, values

    def _named(self, point: Any, argument: str, full: np.ndarray) -> Iterator[tuple[Field, int, Any]]:
        """The active fields and their values. `full` must have each one's genes before the next is asked for."""
        if not isinstance(point, Mapping):
            raise InputError(f"{argument} must be a dict, as the space is, not {point!r}")
        for name in point.keys() - set(self.names or ()):
            check_name(f"variable in {argument}", str(name), self.labels)
        active = set()
        for field in self.fields:
            if not field.parent or (field.parent in active and full[field.parent.start] == field.branch):
                if field.name not in point:
                    raise InputError(f"{argument} has no value for {field.name!r}")
                active.add(field)
                yield field, field.start, point[field.name]

    def _listed(self, point: Any, argument: str) -> Iterator[tuple[Field, int, Any]]:
        point = [point] if np.isscalar(point) else point
        if not hasattr(point, "__len__") or len(point) != len(self.variables):
            raise InputError(f"{argument} must hold {len(self.variables)} values, one a variable, not {point!r}")
        values = list(point)
        for field in self.fields:
            size = field.variable.size and field.variable.length
            for start in range(field.start, field.stop, size or 1):
                yield field, start, values[start : start + size] if size else values[start]


def _each(field: Field, values: np.ndarray) -> list[Any]:
    """A field's value in each candidate. Arrays stay arrays, but an order is a list."""
    return values.tolist() if values.ndim == 1 or isinstance(field.variable, Permutation) else list(values)


def _likeness(field: Field) -> Any:
    """Equal for variables whose genes can be decoded in one call."""
    variable = field.variable
    if isinstance(variable, Real | Integer):
        return type(variable), float(variable.low), float(variable.high), variable.log, getattr(variable, "step", 1)
    return Boolean if isinstance(variable, Boolean) else field if isinstance(variable, Permutation) else id(variable)


def _points(x0: Any, alone: Any) -> list[Any]:
    """One starting point or several, as a list. The items of a variable that stands `alone` may be tuples."""
    if x0 is None:
        return []
    several = isinstance(x0, list | tuple | np.ndarray) and np.ndim(np.array(x0, dtype=object)) and len(x0)
    if several and isinstance(x0[0], tuple) and x0[0] in getattr(alone, "values", ()):
        return [x0]
    return list(x0) if several and isinstance(x0[0], Mapping | list | tuple | range | np.ndarray) else [x0]
