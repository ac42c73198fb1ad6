"""Linear constraints, kept by moving each candidate to the nearest point that meets them before it is evaluated."""

import zlib
from collections.abc import Sequence

import numpy as np

from islands.algorithms.operators.quadratic import lengths_of, nearest, times
from islands.errors import InputError
from islands.evaluation.constraints import TOLERANCE, Constraint, Linear, margins_of
from islands.space.space import Space
from islands.space.variables import Boolean, Integer, Real

ROUNDING = 1e-14  # Of a row's terms. Repairs aim this far inside, and an equality holds within a few times this.
MOST_BOUNDS = 300  # Variables in an exact projection, whose cost is their cube.
MOST_KICKS = 20  # Steps of whole numbers that do not help, before a candidate is left as it is.


def linear_constraints(constraints: Sequence[Constraint], space: Space) -> "LinearConstraints | None":
    linear = [constraint for constraint in constraints if isinstance(constraint, Linear)]
    if not linear or space.is_conditional:
        return None
    for constraint in linear:
        if (columns := constraint.matrix.shape[1]) != len(space.variables):
            raise InputError(
                f"a LinearConstraint has {columns} columns, but there are {len(space.variables)} variables"
            )
    return LinearConstraints(np.vstack([c.matrix for c in linear]), np.vstack([c.limits for c in linear]), space)


class LinearConstraints:
    """Projects candidates on the linear constraints, with distances in shares of the variables' ranges.

    Choices, orders and whole numbers on a log scale never move.
    """

    is_shared = True  # A recipe's state may hold it, and a checkpoint leaves it out.

    def __init__(self, matrix: np.ndarray, limits: np.ndarray, space: Space) -> None:
        self.matrix, (self.low, self.high), self.space = matrix, limits.T, space
        self.is_equality, variables = self.low == self.high, [space.variables[slot] for slot in space.free]
        is_real = np.array([isinstance(variable, Real) for variable in variables])
        is_whole = space.discrete & [isinstance(variable, Integer | Boolean) for variable in variables]
        is_used = matrix[:, space.free].any(axis=0)
        self.reals, self.wholes = np.flatnonzero(is_real & is_used), np.flatnonzero(is_whole & is_used)
        self.is_log = is_real & [getattr(variable, "log", False) for variable in variables]
        self.first, self.last = space.canonical(np.array([space.low, space.high]))
        lowest, highest = self._values(np.array([self.first, self.last]))
        self.lowest, self.ranges = lowest[space.free], (highest - lowest)[space.free]
        self.normals = matrix[:, space.free] * self.ranges
        self.spreads = lengths_of(self.normals)
        """How much each row varies over the bounds."""
        self.rounding = ROUNDING * times(abs(matrix), np.maximum(abs(lowest), abs(highest)))
        self.tolerance = np.minimum(10 * self.rounding, TOLERANCE) * self.is_equality

    def repair(self, genes: np.ndarray) -> np.ndarray:
        """A copy in which the rows that broke a constraint are moved. One that cannot be mended stays as it is."""
        genes = genes.copy()
        for row, values in enumerate(self._values(genes) if len(genes) else ()):
            if self._excess(sums := times(self.matrix, values)).any():
                mended = self._projected(genes[row], sums, self.reals)
                mended = self._with_whole_steps(genes[row], sums) if mended is None and len(self.wholes) else mended
                genes[row] = genes[row] if mended is None else mended
        return genes

    def columns(self, genes: np.ndarray, margins: np.ndarray) -> np.ndarray:
        """For each of a batch's constraints, which of our rows it is, or -1."""
        sums, slack = self._sums(genes), TOLERANCE * self.is_equality
        own, known = margins_of(sums, self.low - slack, self.high + slack), ~np.isnan(margins).all(axis=(1, 2))
        rows = {own[known, row].tobytes(): row for row in range(len(self.low)) if known.any()}
        return np.array([rows.get(margins[known, column].tobytes(), -1) for column in range(margins.shape[1])])

    def limits(self, point: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The constraints as `normals @ step <= limits`, for a step in shares of the ranges of the genes `free`."""
        normals, limits = self._sides(self._slopes(point, free), self._sums(point[None])[0], 0.0)
        return normals / (lengths := lengths_of(normals))[:, None], limits / lengths

    def along(self, steps: np.ndarray, point: np.ndarray, free: np.ndarray) -> np.ndarray:
        """The parts of those steps that keep the equalities."""
        crossing: list[np.ndarray] = []
        for normal in self._slopes(point, free)[self.is_equality]:
            length = times(normal, normal)
            for earlier in 2 * crossing:
                normal = normal - times(normal, earlier) * earlier
            if times(normal, normal) > 1e-18 * length:
                crossing.append(normal := normal / np.sqrt(times(normal, normal)))
                steps = steps - np.outer(times(steps, normal), normal)
        return steps

    def _values(self, genes: np.ndarray) -> np.ndarray:
        try:
            return np.array(np.column_stack(self.space.columns(genes)), dtype=float, order="C")
        except (TypeError, ValueError):
            raise InputError("a LinearConstraint needs every variable to be a number: use a function") from None

    def _sums(self, genes: np.ndarray) -> np.ndarray:
        return np.array([times(self.matrix, values) for values in self._values(genes)])

    def _excess(self, sums: np.ndarray) -> np.ndarray:
        return np.maximum(np.maximum(self.low - sums, sums - self.high) - self.tolerance, 0)

    def _slopes(self, point: np.ndarray, free: np.ndarray) -> np.ndarray:
        growth = np.exp(point[free], where=self.is_log[free], out=np.ones(len(free)))
        return self.matrix[:, self.space.free[free]] * growth * self.space.width[free]

    def _sides(self, normals: np.ndarray, sums: np.ndarray, inside: float) -> tuple[np.ndarray, np.ndarray]:
        """A row for each finite side of each constraint, moved `inside` roundings inwards."""
        shift = np.where(self.is_equality, -0.1 * self.tolerance, inside * self.rounding * normals.any(axis=1))
        limits = np.concatenate([self.high - sums - shift, sums - self.low - shift])
        return np.vstack([normals, -normals])[limits < np.inf], limits[limits < np.inf]

    def _projected(self, point: np.ndarray, sums: np.ndarray, free: np.ndarray) -> np.ndarray | None:
        """Move the genes `free`, as if they were all real."""
        if not len(free):
            return None
        logs, first, last = self.is_log[free], self.first[free], self.last[free]
        shares = (point[free] - first) / (last - first)
        shares[logs] = (np.exp(point[free][logs]) - self.lowest[free][logs]) / self.ranges[free][logs]
        for inside in (1.0, 0.0):  # The feasible set may have no inside.
            if (step := _nearest_in_box(*self._sides(self.normals[:, free], sums, inside), shares)) is not None:
                moved = point[free] + step * (last - first)
                values = self.lowest[free] + (shares + step).clip(0, 1) * self.ranges[free]
                moved[logs] = np.log(values[logs])
                point = point.copy()
                point[free] = moved.clip(first, last)
                return point
        return None

    def _with_whole_steps(self, point: np.ndarray, sums: np.ndarray) -> np.ndarray | None:
        """Round the nearest real point, and then take random unit steps that help. The point itself is the seed."""
        generator, wholes = np.random.default_rng(zlib.crc32(point.tobytes())), self.wholes
        point, levels = self.space.canonical(point), (self.last - self.first)[wholes]
        if len(self.reals) or levels.max() > 1:
            if (relaxed := self._projected(point, sums, np.concatenate([self.reals, wholes]))) is None:
                return None
            point = self.space.canonical(relaxed)
        changes = (self.normals[:, wholes] / levels).T
        changes, sums, kicks = np.vstack([changes, -changes]), self._sums(point[None])[0], 0
        undoing: list[int] = []
        while (excess := (self._excess(sums) / self.spreads).sum()) > 0:
            if (mended := self._projected(point, sums, self.reals)) is not None:
                return mended
            possible = np.concatenate([point[wholes] < self.last[wholes], point[wholes] > self.first[wholes]])
            possible[undoing] &= possible.sum() == 1
            after = self._excess(sums + changes)
            helping = possible & ((after / self.spreads).sum(axis=1) < (1 - 1e-9) * excess)
            if not helping.any():  # Then one that helps some constraint, at the cost of others.
                helping, kicks = possible & (after < self._excess(sums)).any(axis=1), kicks + 1
            if kicks > MOST_KICKS:
                return None
            move = generator.choice(np.flatnonzero(helping if helping.any() else possible))
            undoing = [(move + len(wholes)) % len(changes)]
            point[wholes[move % len(wholes)]] += 1 if move < len(wholes) else -1
            sums = sums + changes[move]
        return point


def _nearest_in_box(normals: np.ndarray, limits: np.ndarray, start: np.ndarray) -> np.ndarray | None:
    """A short step from `start` with `normals @ step <= limits` that stays in the unit box.

    Variables that leave the box are held at its side, which is quick. If that is a dead end, it solves exactly.
    """
    step, loose = np.zeros(len(start)), np.ones(len(start), dtype=bool)
    while solved := nearest(normals[:, loose], limits - times(normals[:, ~loose], step[~loose])):
        step[loose] = solved[0]
        step, outside = step.clip(-start, 1 - start), (step < -start) | (step > 1 - start)
        if not outside.any():
            return step
        loose &= ~outside
    if loose.all() or len(start) > MOST_BOUNDS:
        return None
    axes = np.eye(len(start))
    solved = nearest(np.vstack([normals, axes, -axes]), np.concatenate([limits, 1 - start, start]))
    return solved and solved[0]
