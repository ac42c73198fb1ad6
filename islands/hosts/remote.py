"""Islands on Ray.

With a quick objective, workers step the islands and only migrants travel. With a slow one, uneven work, a timeout or
an input that kills, the islands step here and their candidates fan out: every CPU works, and no value is lost.
An island is the same wherever it steps, so the choice follows the clock, and may change during a run.
"""

import contextlib
import dataclasses
import enum
from collections.abc import Callable, Iterator, Sequence
from time import monotonic
from typing import Any

import numpy as np

import cluster
from islands.archipelago.island import Island
from islands.archipelago.messages import Orders, Report
from islands.archipelago.pooled import Call, Pooled
from islands.errors import InputError
from islands.evaluation.batch import Batch
from islands.evaluation.objective import Objective
from islands.hosts.busy import Busy
from islands.hosts.evaluations_on_workers import SHORTEST_CALL, EvaluationsOnWorkers, Job
from islands.hosts.islands_on_workers import IslandsOnWorkers, deal
from islands.hosts.local import LocalHost
from islands.hosts.pace import Pace
from islands.hosts.pooled import PooledHost
from islands.hosts.rounds import host_for
from islands.hosts.worker import Worker
from islands.problems import Problem
from islands.problems.bbob import let_ioh_travel
from islands.settings import Settings

SLOW = 0.03  # Seconds an evaluation. Beyond this, round trips cost next to nothing, and every value is worth keeping.
ROUND_TRIPS = 0.004  # Seconds that fanning out adds to a generation.
LAST_WAIT = 2.0  # Seconds that workers get, at the end, to hand their islands back.


class State(enum.Enum):
    FANNING_OUT = "islands step here, and workers evaluate"
    DRAINING = "the last evaluations are coming in, before the islands go to the workers"
    ON_WORKERS = "islands step on the workers"
    RECALLING = "islands are coming back: to be dealt anew, or to stay"


@contextlib.contextmanager
def _refusing() -> Iterator[None]:
    """Turn a failure to pickle into an error that says what to do."""
    try:
        yield
    except cluster.Unsendable as error:
        raise InputError(
            f"the objective or what goes with it cannot be sent to Ray workers: {error}. "
            "Make such things in setup=, which runs in each worker, or use workers=0"
        ) from error


class RayHost:
    """`here` holds the islands while they step in the driver, and `away` while they step on workers."""

    def __init__(
        self, islands: list[Island], objective: Objective, settings: Settings, say: Callable[[str], None]
    ) -> None:
        self.plan, self.objective, self.say = islands[0].plan, objective, say
        workers = settings.worker_count
        if workers < 0 and isinstance(objective.function, Problem) and not settings.address:
            workers = min(cluster.cpu_count(), self.plan.n_islands)  # It is too quick to gain from more.
        # Only the coordinator reads the graph, which may be large or hold the user's objects.
        worker = Worker(dataclasses.replace(self.plan, topology=None), objective, settings.timeout)
        let_ioh_travel()
        with _refusing():
            self.pool = cluster.Pool(worker, workers, settings.address, settings.resources, say)
        self.pace, self.state = Pace(), State.FANNING_OUT
        self.here, self.runs_ahead = host_for(islands), not self.plan.shares_evaluations
        self.away: IslandsOnWorkers | None = None
        self.evaluations = EvaluationsOnWorkers(self.pool, objective, settings.timeout, self.pace, say)
        self._jobs: dict[int, Job] = {}
        self._reports: list[Report] = []
        self._busy_shares: dict[int, float] = {}
        self._newest = max((order.epoch for island in islands for order in island.orders), default=-1)
        self._last_death = self._here_through = -1  # Epochs, as `_newest` is.
        self.settings, self._busy = settings, Busy(self.pool)

    @property
    def busy_share(self) -> float | None:
        return self._busy.share

    @property
    def advice(self) -> str | None:
        return self._busy.advice(self.settings, self.pace.seconds)

    def send(self, orders: Sequence[Orders]) -> None:
        self._newest = max([self._newest, *(each.epoch for each in orders)])
        (self.away or self.here).send(orders)

    def work(self, deadline: float) -> list[Report]:
        while True:
            if not self.away:
                self._step_here()
            if self.pool.assembled:
                with self._timing():
                    self._rearrange()
            if self._reports or monotonic() > deadline:
                return self._hand_over()
            self._listen(deadline)

    def gather(self, last: bool) -> tuple[list[Report], list[Island]]:
        if last:
            self._recall()
        deadline = monotonic() + (LAST_WAIT if self.away else LAST_WAIT / 4)
        while last and self._has_calls_out and monotonic() < deadline:
            with contextlib.suppress(Exception):  # The run is over, and only keeps what has come in.
                self._listen(deadline)
        return self._hand_over(), self.away.islands() if self.away else self.here.gather(last)[1]

    def progress(self) -> list[tuple[float, float]]:
        return self.away.progress.copy() if self.away else self.here.progress()

    def score(self, batch: Batch) -> None:
        job = self.evaluations.add(0, batch, np.arange(len(batch)))
        while job.left:
            self.evaluations.dispatch()
            self._listen(monotonic() + 0.1)

    def close(self) -> None:
        deadline = monotonic() + 0.05  # Calls that were sent ahead end at once, and then their workers stay warm.
        with contextlib.suppress(Exception):
            while self._has_calls_out and monotonic() < deadline:
                self.pool.wait(deadline - monotonic())
        self.pool.close()

    @property
    def _has_calls_out(self) -> bool:
        return any(worker.calls for worker in self.pool.ready)

    @contextlib.contextmanager
    def _timing(self) -> Iterator[None]:
        """Tell the measure of busy time if the code within sends calls."""
        out = self.evaluations.out
        yield
        if self.evaluations.out > out:
            self._busy.note_start()

    def _step_here(self) -> None:
        """Take the islands as far as they go without values, and queue those that they want."""
        while self.here.busy:
            self._reports += self.here.work()
        for number in sorted(self.here.waiting.keys() - self._jobs.keys()):
            island: Any = self.here.waiting[number]
            self._jobs[number] = self.evaluations.add(number, island.batch, island.wanted())

    def _rearrange(self) -> None:
        """Make the changes of state that are due, and hand out work."""
        if self.away and self.state is State.ON_WORKERS:
            more_workers = self.away.n_workers < min(len(self.pool.ready), self.plan.n_islands)
            if more_workers or not self._suits_workers(margin=2):
                self._recall()
            else:
                self.away.dispatch()
        if self.away and self.state is State.RECALLING and not self._has_calls_out:
            self.here, self.away = LocalHost(self.away.islands()), None
            self._step_here()
        if not self.away:
            self.state = State.DRAINING if self._suits_workers(margin=1) else State.FANNING_OUT
        if self.state is State.FANNING_OUT:
            self.evaluations.dispatch()
        elif self.state is State.DRAINING and not self._has_calls_out:
            self.evaluations.clear()
            self._jobs.clear()
            self.away = IslandsOnWorkers(self.pool, self.pace, self.here.gather(False)[1], self._last_death)
            self.state = State.ON_WORKERS
            self.away.dispatch()

    def _recall(self) -> None:
        if self.away and self.state is State.ON_WORKERS:
            self.state = State.RECALLING
            self.away.recall()

    def _suits_workers(self, margin: float) -> bool:
        """Whether the islands had better step on the workers. A `margin` above 1 favours that."""
        pace = self.pace.seconds
        if not self.pool.ready or (pace is None and not self.objective.compilable):
            return False
        if self.plan.shares_evaluations or self.evaluations.timeout or self.evaluations.found_fatal_input:
            return False
        if not self.away and self._here_through >= 0:
            oldest = min((island.orders[0].epoch for island in self.here.waiting.values()), default=-1)
            if oldest <= self._here_through:
                return False
        generation = (pace or 0) * sum(self.plan.sizes) / self.plan.n_islands
        return (pace or 0) < margin * SLOW and self._busy_share() >= generation / (generation + margin * ROUND_TRIPS)

    def _busy_share(self) -> float:
        """How busy this many workers are when they step the islands: as measured, or else as their shares allow."""
        workers = len(self.pool.ready)
        if self.away and (measured := self.away.busy_share):
            self._busy_shares[self.away.n_workers] = measured
        if workers not in self._busy_shares:
            loads = np.bincount(deal(self.plan.weights, workers), self.plan.weights)
            self._busy_shares[workers] = loads.sum() / (workers * loads.max())
        return self._busy_shares[workers]

    def _listen(self, deadline: float) -> None:
        with _refusing():
            replies = self.pool.wait(deadline - monotonic())
        for reply in replies:
            if reply.lost is not None:
                self._note_death()
            elif reply.value:
                self._busy.note_answer(reply.value.seconds)
            if not self.away:
                self._finish(self.evaluations.collect(reply))
            elif reply.lost is None:
                self.away.collect(reply, self._reports)
            else:
                self.say(f"Replacing a worker, and replaying its islands. {reply.error}")
                self.away.living.pop(reply.worker, None)
                self._recall()
        for job in self.evaluations.kill_overdue():
            self._finish(job)

    def _note_death(self) -> None:
        """After a second death in the same epochs, islands step in the driver until they are past those."""
        if not self.away or self.away.first_unreported <= self._last_death:
            self._here_through = max(self._here_through, self._newest)
        self._last_death = self._newest

    def _finish(self, job: Job | None) -> None:
        if job and not job.left and self._jobs.get(job.island) is job:
            del self._jobs[job.island]
            self.here.wake(job.island)

    def _hand_over(self) -> list[Report]:
        reports, self._reports = self._reports, []
        return reports


class PooledRayHost(RayHost):
    """The islands stay here, and the coordinator issues a call for each worker that is free, or a round of calls."""

    def __init__(self, pooled: Pooled, objective: Objective, settings: Settings, say: Callable[[str], None]) -> None:
        super().__init__(pooled.islands, objective, settings, say)
        self.here = self.issuer = PooledHost(pooled)
        self._sent: set[Call] = set()

    def work(self, deadline: float) -> list[Report]:
        is_ready = self.pool.assembled
        if is_ready:
            self._sent &= {*self.issuer.calls}
            self._send([call for call in self.issuer.calls if call not in self._sent])
            for call in self.issuer.issue(self._room()):  # Each starts while the next is being chosen.
                self._send([call])
        if not is_ready or self.evaluations.out or self.evaluations.queued or not self.pool.ready:
            self._listen(deadline)
        return self.here.work()

    def _send(self, calls: list[Call]) -> None:
        for call in calls:
            self._sent.add(call)
            if len(rows := np.flatnonzero(~call.batch.scored)):
                self.evaluations.add(call.island, call.batch, rows)
        with self._timing():
            self.evaluations.dispatch()

    def _room(self) -> int:
        """Candidates for the idle workers. Quick ones go several to a call."""
        idle, pace = sum(not worker.calls for worker in self.pool.ready), self.pace.seconds
        each = 1 if pace is None else min(max(1, int(SHORTEST_CALL / (pace + 1e-9))), max(self.plan.sizes))
        return idle * each - self.evaluations.queued
