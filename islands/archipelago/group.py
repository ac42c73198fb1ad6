"""Many islands stepped together, so that an epoch of them all costs a few kernel calls and no Python an island."""

from collections.abc import Sequence
from time import monotonic
from typing import Any

import numba
import numpy as np

from islands.algorithms.recipe import KernelRecipe
from islands.archipelago import mail, migrants
from islands.archipelago.compiled_loop import AT_LIMIT, generations, note_pause
from islands.archipelago.island import Island
from islands.archipelago.messages import Orders, Report
from islands.archipelago.statistics import EPOCH, IMPROVEMENT_COLUMNS, ISLAND, LOGGED, NFEV, halt_of
from islands.compiling.addresses import doubles_at
from islands.compiling.jit import kernel
from islands.evaluation.objective import Objective

SIZE, SEED, COSTS, POSITIONS = range(4)  # An island's row of `members`. From POSITIONS on come its gene arrays.
DONE, PAUSED, IRREGULAR = range(3)
SPARE_IMPROVEMENTS = 128


def can_group(islands: Sequence[Island], objective: Objective) -> bool:
    """Kernels must be able to do all of it: the objective, the recipes' steps, and the plain way of migrating."""
    first = islands[0]
    own_policy = first.population.migrants.own_choose or first.population.migrants.own_place
    if len(islands) < 2 or own_policy or first.plan.exchange or first.plan.keep_evaluations or not objective.compiled:
        return False
    methods = [
        (kind, name) for kind in {type(island.population.recipe) for island in islands} for name in PLAIN_METHODS
    ]
    return all(getattr(kind, name) is getattr(KernelRecipe, name) for kind, name in methods)


PLAIN_METHODS = ("ask", "tell", "members", "receive", "admission", "welcome", "finds")


class Group:
    """Steps a host's islands in shared kernel calls. If one halts or needs Python, they finish the epoch singly."""

    def __init__(self, islands: Sequence[Island], objective: Objective) -> None:
        self.islands, self.objective = islands, objective
        self.plan, self.policy = islands[0].plan, islands[0].population.migrants
        self.rows = np.array([island.statistics.row for island in islands])
        self.members = np.array([_members(island) for island in islands])
        room = max(len(island.population.state.candidates) for island in islands)
        self.improvements = np.empty((len(islands), room + SPARE_IMPROVEMENTS, IMPROVEMENT_COLUMNS))
        self.left = np.zeros(len(islands), dtype=np.int64)
        self.handles = np.array([steps.handle for island in islands if (steps := island.population.steps)])
        for place, island in enumerate(islands):
            island.statistics.row = self.rows[place]

    @property
    def is_ready(self) -> bool:
        """Whether every island is between generations, with no order in hand."""
        return not any(
            i.orders or i.batch is not None or i.population.finished or i.population.needs_python for i in self.islands
        )

    def run(self, orders: Orders, deadline: float) -> Report | None:
        """Carry out an order for each island. None if they must finish it singly."""
        rows, policy, arrivals = self.rows, self.policy, orders.arrivals.copy()
        limits = orders.max_generations, orders.max_evals, orders.target
        if not _arrive(rows, self.members, arrivals, orders.epoch, policy.replace, *limits):
            return None
        arrived = arrivals[:, : mail.HEADER].copy()
        if self._run(orders, deadline):
            moves = policy.width, policy.size, policy.select
            summaries, emigrants, improvements = _depart(rows, self.members, self.improvements, *moves, *limits)
            if len(summaries):
                return Report(summaries, emigrants, emigrants[:0], arrived, improvements, [], {})
        for island, improvements, left in zip(self.islands, self.improvements, self.left.tolist(), strict=True):
            island.statistics.improvements = improvements
            island.arrived = arrived[arrived[:, mail.TARGET] == island.number]
            if left > 0:
                island.take_unscored(left - 1)
        self.left[:] = 0
        return None

    def _run(self, orders: Orders, deadline: float) -> bool:
        objective, compiled = self.objective, self.objective.compiled
        assert compiled
        last = np.minimum(orders.until_generation, orders.max_generations)
        until = last, orders.until_evals, orders.max_evals, orders.target
        while True:
            began, arrays = monotonic(), (self.handles, self.rows, self.improvements, self.left)
            ending = _each(*arrays, compiled.address, compiled.data, self.plan.sign, *until, objective.stride)
            if ending != PAUSED or monotonic() > deadline:
                return ending == DONE
            note_pause(objective, began)


def _members(island: Island) -> list[int]:
    recipe: Any = island.population.recipe
    costs, arrays = recipe.members(island.population.state)[1], recipe.gene_arrays(island.population.state)
    return [
        len(costs),
        island.population.migrants.seed,
        costs.ctypes.data,
        arrays[0].ctypes.data,
        arrays[-1].ctypes.data,
    ]


@kernel(allocates=False)
def _each(
    handles: np.ndarray,
    rows: np.ndarray,
    improvements: np.ndarray,
    left: np.ndarray,
    address: int,
    data: np.ndarray,
    sign: float,
    until_generation: np.ndarray,
    until_evals: np.ndarray,
    max_evals: np.ndarray,
    target: float,
    stride: int,
) -> int:
    allowance = float(stride)
    for i in range(len(rows)):
        pause = rows[i, NFEV] + allowance
        limits = until_generation[i], min(until_evals[i], max_evals[i], pause), max_evals[i], target
        ending = generations(handles[i], rows[i], improvements[i], address, data, sign, *limits)
        if ending != AT_LIMIT:
            left[i] = max(ending + 1, 0)
            return IRREGULAR
        allowance = pause - rows[i, NFEV]
        if allowance <= 0:
            return PAUSED
    return DONE


@kernel(allocates=False)
def _any_halted(rows: np.ndarray, max_generations: float, max_evals: np.ndarray, target: float) -> bool:
    halted = False
    for i in range(len(rows)):
        halted |= halt_of(rows[i], max_generations, max_evals[i], target) > 0
    return halted


@kernel
def _arrive(
    rows: np.ndarray,
    members: np.ndarray,
    arrivals: np.ndarray,
    epoch: int,
    replace: int,
    max_generations: float,
    max_evals: np.ndarray,
    target: float,
) -> bool:
    """Open the epoch on every island, and take in its arrivals. False, with nothing done, if one cannot open it."""
    for i in range(len(rows)):
        if rows[i, EPOCH] >= epoch:
            return False
    if _any_halted(rows, max_generations, max_evals, target):
        return False
    end, dim = 0, arrivals.shape[1] - mail.HEADER
    for i in range(len(rows)):
        rows[i, EPOCH], rows[i, LOGGED], first = epoch, 0, end
        while end < len(arrivals) and arrivals[end, mail.TARGET] == rows[i, ISLAND]:
            arrivals[end, mail.EPOCH] = epoch
            end += 1
        size, seed = members[i, SIZE], members[i, SEED] + 2 * epoch + 1
        held = numba.carray(doubles_at(members[i, COSTS]), size)
        slots, genes, costs = migrants.place_and_accept(arrivals[first:end], held, replace, seed, np.inf, rows[i], dim)
        for column in range(POSITIONS, members.shape[1]):
            array = numba.carray(doubles_at(members[i, column]), (size, dim))
            for k in range(len(slots)):
                held[slots[k]] = costs[k]
                for j in range(dim):
                    array[slots[k], j] = genes[k, j]
    return True


@kernel
def _depart(
    rows: np.ndarray,
    members: np.ndarray,
    improvements: np.ndarray,
    width: np.ndarray,
    count: int,
    select: int,
    max_generations: float,
    max_evals: np.ndarray,
    target: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The summaries, emigrants and improvements of all islands, or of none if one has halted."""
    n, total = 0 if _any_halted(rows, max_generations, max_evals, target) else len(rows), 0
    for i in range(n):
        total += int(rows[i, LOGGED])
    summaries, logged = np.empty((n, rows.shape[1])), np.empty((total, IMPROVEMENT_COLUMNS))
    emigrants, left, total = np.empty((n * count, mail.HEADER + len(width))), 0, 0
    for i in range(n):
        _append(summaries, i, rows[i : i + 1])
        size, seed = members[i, SIZE], members[i, SEED] + 2 * int(rows[i, EPOCH])
        positions = numba.carray(doubles_at(members[i, POSITIONS]), (size, len(width)))
        costs = numba.carray(doubles_at(members[i, COSTS]), size)
        leaving = migrants.depart(summaries[i], positions, costs, width, count, select, seed, int(rows[i, ISLAND]), 0)
        left = _append(emigrants, left, leaving)
        total = _append(logged, total, improvements[i][: int(rows[i, LOGGED])])
        rows[i, LOGGED] = 0
    return summaries, emigrants[:left], logged


@kernel(allocates=False)
def _append(target: np.ndarray, used: int, rows: np.ndarray) -> int:
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            target[used + i, j] = rows[i, j]
    return used + len(rows)
