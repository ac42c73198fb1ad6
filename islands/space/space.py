"""A search space: the box of genes that algorithms search, and its translation to what the objective gets."""

import ast
import contextlib
import dataclasses
import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from islands.config import parts
from islands.errors import InputError, check_name
from islands.space.variables import Choice, Integer, Real, Variable

KINDS = {"Real": Real, "Integer": Integer, "Choice": Choice}
AT_BOUND = 1e-6  # A share of the range.


class Space:
    """`low`, `high` and `discrete` describe the genes. A variable with one possible value has no gene."""

    def __init__(self, bounds: Any, x0: Any = None) -> None:
        self.names = list(bounds) if isinstance(bounds, Mapping) else None
        entries = _entries(bounds)
        self.variables: list[Variable] = []
        self._runs: list[tuple[Variable, int]] = []  # So that [(low, high)] * 1000 is checked once.
        alike: dict[Any, list[int]] = defaultdict(list)
        spans = []
        for _, (entry, *repeats) in itertools.groupby(entries, key=id):
            start, count = len(self.variables), 1 + len(repeats)
            with self._blaming("bounds", start):
                variable = _variable(entry, named=self.names is not None)
                spans.append(variable.span())
            self.variables += [variable] * count
            self._runs.append((variable, count))
            if not isinstance(variable, Real) or variable.log:
                alike[_likeness(variable)] += range(start, start + count)
        counts = [count for _, count in self._runs]
        self._lowest, highest = np.array(spans, dtype=float).repeat(counts, axis=0).T
        self._free = np.flatnonzero(self._lowest < highest)
        if not len(self._free):
            raise InputError("every variable is fixed, so there is nothing to search")
        self.low, self.high = self._lowest[self._free], highest[self._free]
        self.discrete = np.repeat([not isinstance(variable, Real) for variable, _ in self._runs], counts)[self._free]
        self.dim, self.width = len(self._free), self.high - self.low
        self._coded = [(self.variables[indices[0]], np.array(indices)) for indices in alike.values()]
        self.plain = self.names is None and not self._coded and self.dim == len(entries)
        self._exact: dict[int, dict[float, float]] = {}
        self.x0 = np.array([self._encode(point) for point in _points(x0)]).reshape(-1, self.dim)

    @functools.cached_property
    def labels(self) -> list[str]:
        return [str(name) for name in self.names or (f"x{index}" for index in range(len(self.variables)))]

    def columns(self, genes: np.ndarray) -> list[np.ndarray]:
        """Each variable's values, for genes of shape (n, dim)."""
        full = self._filled(genes)
        columns = list(full)
        for indices, values in self._decoded(full):
            for index, column in zip(indices.tolist(), values, strict=True):
                columns[index] = column
        return columns

    def batch(self, genes: np.ndarray) -> Any:
        """What a batch objective gets: a matrix with a candidate a row, or a column under each name. It is a copy."""
        if self.plain:
            return genes.copy()
        if self.names:
            return dict(zip(self.names, self.columns(genes), strict=True))
        full = self._filled(genes)
        for indices, values in self._decoded(full):
            full[indices] = values
        return full.T.copy()

    def points(self, genes: np.ndarray) -> Any:
        """What the objective gets, a candidate at a time: vectors, or dicts."""
        if not self.names:
            return self.batch(genes)
        rows = zip(*(column.tolist() for column in self.columns(genes)), strict=True)
        return list(map(dict, map(zip, itertools.repeat(self.names), rows)))

    def point(self, genes: np.ndarray) -> Any:
        return self.points(genes[None])[0]

    def canonical(self, genes: np.ndarray) -> np.ndarray:
        """The genes, equal bit for bit in rows that decode to the same candidate."""
        return np.where(self.discrete, np.rint(genes).clip(self.low + 0.5, self.high - 0.5), genes) + 0.0

    def at_bounds(self, genes: np.ndarray) -> list[Any]:
        """The names or indices of the variables at a bound. Choices have none, nor have whole numbers of two values."""
        reach = np.where(self.discrete, np.where(self.width > 2, 1, -1), AT_BOUND * self.width)
        near = self._free[np.minimum(genes - self.low, self.high - genes) <= reach].tolist()
        return [self.names[i] if self.names else i for i in near if not isinstance(self.variables[i], Choice)]

    def describe(self) -> Any:
        """The bounds as plain data, which `Space.restore` reads."""
        entries = [entry for variable, count in self._runs for entry in [_describe(variable)] * count]
        return dict(zip(self.labels, entries, strict=True)) if self.names else entries

    @staticmethod
    def restore(description: Any, exact: bool = False) -> Any:
        """Bounds from `describe`. A choice that is no Python literal stays as printed, or with `exact` is refused."""
        if isinstance(description, dict):
            return dict(zip(description, Space.restore(list(description.values()), exact), strict=True))
        return [_restored(entry, exact) for entry in description]

    def _filled(self, genes: np.ndarray) -> np.ndarray:
        """A row a variable, the fixed ones included."""
        full = self._lowest[:, None].repeat(len(genes), axis=1)
        full[self._free] = genes.T
        return full

    def _decoded(self, full: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The indices and values of the variables that are not their genes. Those that are alike go together."""
        for variable, indices in self._coded:
            values = variable.decode(genes := full[indices])
            for row, index in enumerate(indices.tolist() if self._exact else ()):
                for gene, value in self._exact.get(index, {}).items():
                    values[row, genes[row] == gene] = value
            yield indices, values

    def _encode(self, point: Any) -> np.ndarray:
        if self.names:
            if not isinstance(point, Mapping):
                raise InputError(f"x0 must be a dict, as the space is, not {point!r}")
            for name in point:
                check_name("variable in x0", str(name), self.labels)
            if missing := [name for name in self.names if name not in point]:
                raise InputError(f"x0 has no value for {missing[0]!r}")
            point = [point[name] for name in self.names]
        point = [point] if np.isscalar(point) else point
        if not hasattr(point, "__len__") or len(point) != len(self.variables):
            raise InputError(f"x0 must hold {len(self.variables)} values, one a variable, not {point!r}")
        genes = np.empty(len(point))
        for index, (variable, value) in enumerate(zip(self.variables, point, strict=True)):
            with self._blaming("x0", index):
                genes[index] = variable.encode(value)
            if isinstance(variable, Real) and variable.log:  # exp(log(x)) need not be x.
                self._exact.setdefault(index, {})[genes[index]] = float(value)
        return genes[self._free]

    @contextlib.contextmanager
    def _blaming(self, argument: str, index: int) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            variable = repr(self.names[index]) if self.names else f"{index} (x[{index}])"
            raise InputError(f"{argument}: variable {variable}: {error}") from None


def _entries(bounds: Any) -> list[Any]:
    if hasattr(bounds, "lb"):
        bounds = zip(*np.broadcast_arrays(np.atleast_1d(bounds.lb), bounds.ub), strict=True)
    if isinstance(bounds, Iterable) and not isinstance(bounds, str):
        entries = list(bounds.values() if isinstance(bounds, Mapping) else bounds)
        if len(entries) == 2 and not isinstance(bounds, Mapping):
            _check_not_corners(bounds, *entries)
        if entries:
            return entries
    raise InputError(f"bounds must be [(low, high), ...] or {{name: variable, ...}}, not {bounds!r}")


def _check_not_corners(bounds: Any, first: Any, second: Any) -> None:
    """Refuse (all the lows, all the highs), as some libraries take bounds, where it could mean another box."""
    try:
        rows = np.array([first, second])
    except (ValueError, TypeError):
        return
    if rows.ndim != 2 or rows.dtype.kind not in "iuf" or not (np.all(rows[0] <= rows[1]) and np.any(rows[0] < rows[1])):
        return
    if rows.shape[1] != 2:
        raise InputError("bounds take a (low, high) for each variable, not (lows, highs): give list(zip(lows, highs))")
    if isinstance(bounds, tuple) and not isinstance(first, tuple) and rows[0, 1] != rows[1, 0]:
        pairs, corners = (list(map(tuple, each.tolist())) for each in (rows, rows.T))
        raise InputError(
            f"bounds as a tuple of two arrays are ambiguous: write {corners} if they are the lows and the highs, "
            f"or {pairs} if each is one variable's range"
        )


def _variable(entry: Any, named: bool) -> Variable:
    if isinstance(entry, Mapping):
        entry = parts.build("kind of variable", entry, KINDS)
    if isinstance(entry, Choice) and not named and not all(isinstance(v, int | float) for v in entry.values):
        raise InputError("a Choice of anything but numbers needs a named space: give bounds as a dict")
    if isinstance(entry, Variable):
        return entry
    if isinstance(entry, str) or np.ndim(np.array(entry, dtype=object)) != 1 or len(entry) != 2:
        raise InputError(f"expected (low, high), Real, Integer or Choice, not {entry!r}")
    if any(isinstance(bound, str) for bound in entry):
        raise InputError(f"expected two numbers, or a Choice of these values, not {entry!r}")
    return Real(*entry)


def _likeness(variable: Variable) -> Any:
    return id(variable) if isinstance(variable, Choice) else (type(variable), float(variable.low), float(variable.high))


def _points(x0: Any) -> list[Any]:
    """One starting point or several, as a list."""
    if x0 is None:
        return []
    several = isinstance(x0, list | tuple | np.ndarray) and np.ndim(np.array(x0, dtype=object)) and len(x0)
    return list(x0) if several and isinstance(x0[0], Mapping | list | tuple | np.ndarray) else [x0]


def _describe(variable: Variable) -> Any:
    if isinstance(variable, Choice):
        return {"name": "Choice", "printed": [re.sub(r" at 0x\w+", "", repr(value)) for value in variable.values]}
    kind = float if isinstance(variable, Real) else int
    plain = dataclasses.replace(variable, low=kind(variable.low), high=kind(variable.high))  # type: ignore[arg-type]
    return [plain.low, plain.high] if isinstance(plain, Real) and not plain.log else parts.describe(plain)


def _restored(entry: Any, exact: bool) -> Any:
    """Only our own kinds are taken from a stored run: any other name would be a file to run."""
    if not isinstance(entry, dict):
        return entry
    check_name("kind of variable", entry.get("name"), KINDS)
    printed = entry.get("printed")
    return Choice([_literal(each, exact) for each in printed]) if isinstance(printed, list) else entry


def _literal(printed: str, exact: bool) -> Any:
    try:
        return ast.literal_eval(printed)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        if exact:
            raise InputError(f"the choice {printed} is not stored with the run: pass bounds= again") from None
        return printed
